"""What each kind of experiment has: tables, schedules, statistics."""
