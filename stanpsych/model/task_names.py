"""The tasks that a header can name."""

from difflib import get_close_matches

from stanpsych.errors import suggest
from stanpsych.model.header import Header

BELIEFS, GAMBLING = "beliefs", "gambling"
TASKS = (BELIEFS, GAMBLING, "response_times")
# Takes in a slip of a letter or two, and leaves out "sampling".
_SLIP_LIKENESS = 0.8


def task_problem(header: Header) -> str | None:
    """An author's own name for another task gets the general checks, but a slip of typing must not."""
    task = header.task or ""
    if task not in TASKS and get_close_matches(task.lower(), TASKS, cutoff=_SLIP_LIKENESS):
        return f"there is no task '{task}'. {suggest(task, TASKS)} For the general checks, leave `task` out."
    if task == BELIEFS and header.kind != "program":
        return f"the task '{BELIEFS}' is for whole programs, and this is a {header.kind}."
    return None
