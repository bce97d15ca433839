"""What experiment programs call their columns, and which of their rows are trials."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from stanpsych.tables.names import Wanted, key


@dataclass(frozen=True, kw_only=True)
class Program:
    marks: tuple[str, ...]
    """Columns that its files always have."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """By type: its name for a column, where that name would mean something else in another file."""
    kinds: tuple[str, ...] = ()
    """Columns that tell its kinds of screen apart. It logs every screen, so trials are of one kind."""
    takes_answers: tuple[str, str] | None = None
    """A column, and the values that it has on the screens that take a response."""


PROGRAMS = {
    "jsPsych": Program(
        marks=("trial_type", "time_elapsed"), kinds=("task", "kind", "test_part", "phase", "trial_type")
    ),
    "Gorilla": Program(
        marks=("Event Index", "Zone Type"),
        kinds=("Task Name", "display", "Screen Name"),
        takes_answers=("Zone Type", r"response_.*|timelimit_.*"),
    ),
    "Gorilla's Task Builder 2": Program(
        marks=("Event Index", "Response Type"),
        kinds=("Task Name", "Display", "Screen"),
        takes_answers=("Response Type", r"response|timedOut"),
    ),
    "lab.js": Program(marks=("sender", "ended_on"), columns={"response_time": "duration"}, kinds=("sender",)),
    "Inquisit": Program(marks=("blockcode", "latency")),
    "E-Prime": Program(marks=("Procedure", "Subject", "Session"), kinds=("Procedure",)),
}
_FAST_DM = Program(marks=("RESPONSE", "TIME"), columns={"response_time": "TIME"})

# In any other file, columns that may name kinds of screen, and the kinds that are no trials.
KINDS = (
    "trial_type",
    "event",
    "event_type",
    "screen",
    "display",
    "trialcode",
    "blockcode",
    "Procedure[Trial]",
    "phase",
)
NO_TRIAL = re.compile(
    r"(?i)instr|intro|welcome|fixation|debrief|consent|goodbye|(?<![a-z])(?:break|pause|iti|rest)(?![a-z])"
)


def program_of(headers: Collection[str]) -> Program | None:
    # fast-dm insists on capitals, and elsewhere a `time` is the clock's.
    if set(_FAST_DM.marks) <= set(headers):
        return _FAST_DM
    keys = set(map(key, headers))
    return next((program for program in PROGRAMS.values() if set(map(key, program.marks)) <= keys), None)


def usual_columns(headers: Collection[str], wanted: Sequence[Wanted]) -> dict[str, str]:
    """The wanted columns for which the file's program has a name of its own."""
    program = program_of(headers)
    return {one.name: program.columns[one.type] for one in wanted if program and one.type in program.columns}


def present(names: Iterable[str], headers: Collection[str]) -> list[str]:
    """The headers that go by these names, in the names' order."""
    return [
        header
        for name in names
        for header in headers
        if header == name or ("[" not in header and key(header) == key(name))
    ]
