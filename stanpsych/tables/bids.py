"""BIDS: folders and file names that say whose trials a file holds, and of which session, task and run."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from stanpsych.errors import InputError, suggest
from stanpsych.tables.doubts import Doubt, Way, stop_for

PARTICIPANTS = "participants.tsv"
_NAME = re.compile(r"sub-[A-Za-z0-9+]+(?:_[a-z]+-[A-Za-z0-9+]+)*_(?:events|beh)\.tsv(?:\.gz)?")


def entities(path: Path) -> dict[str, str]:
    """Empty unless the file has a BIDS name."""
    return dict(re.findall(r"([a-z]+)-([^_]+)_", path.name)) if _NAME.fullmatch(path.name) else {}


def files_in(folder: Path) -> list[Path]:
    """Of a data set or of one subject's folder. Derivatives and source data are copies, and are left alone."""
    subjects = [folder] if folder.absolute().name.startswith("sub-") else folder.glob("sub-*/")
    return sorted(path for subject in subjects for path in subject.rglob("sub-*.tsv*") if entities(path))


def participants_file(paths: Sequence[Path]) -> Path | None:
    roots = {root for path in filter(entities, paths) if (root := _root(path))}
    found = roots.pop() / PARTICIPANTS if len(roots) == 1 else None
    if not found or not found.is_file():
        return None
    # A fit records the name, so it is no longer than the user's own paths.
    return found if paths[0].is_absolute() else Path(os.path.relpath(found))


def of_one_task(paths: Sequence[Path], task: str | None) -> list[Path]:
    tasks = sorted({own["task"] for own in map(entities, paths) if "task" in own})
    if task is None:
        if len(tasks) > 1:
            stop_for("The BIDS files", [Doubt("Which task is it?", [Way(["--task", one]) for one in tasks])])
        return list(paths)
    if task not in tasks:
        raise InputError(f"--task: no BIDS file is of the task '{task}'. {suggest(task, tasks)}")
    return [path for path in paths if entities(path).get("task") == task]


def columns_of(path: Path) -> dict[str, str]:
    """The participant goes by the name that participants.tsv uses."""
    own = entities(path)
    if not own:
        return {}
    columns = {"participant": f"sub-{own['sub']}"} | ({"session": own["ses"]} if "ses" in own else {})
    # Runs are numbered within a session, and this must tell them all apart.
    run = [own[key] for key in ("acq", "ce", "dir", "run") if key in own]
    return columns | ({"run": "-".join([*([own["ses"]] if "ses" in own else []), *run])} if run else {})


def refuse_copies(paths: Sequence[Path]) -> None:
    """A run's events may be in both func/ and beh/."""
    seen: dict[tuple[str, ...], Path] = {}
    for path in filter(entities, paths):
        if (twin := seen.setdefault(tuple(columns_of(path).values()), path)) != path and _root(twin) == _root(path):
            raise InputError(f"{twin} and {path} are of the same run. Give only one kind of file, not the folder.")


def _root(path: Path) -> Path | None:
    return next((parent.parent for parent in path.resolve().parents if parent.name.startswith("sub-")), None)
