"""Read a user's file and validate it against a model's columns."""
