"""Which files a user's paths mean, and short names for them."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from stanpsych.errors import InputError
from stanpsych.tables import limits
from stanpsych.tables.labels import listed, tidy

_EXTENSIONS = {
    ".csv",
    ".tsv",
    ".txt",
    ".dat",
    ".iqdat",
    ".xlsx",
    ".xlsm",
    ".xlsb",
    ".xls",
    ".ods",
    ".sav",
    ".zsav",
}


def find_files(data: str | Path | Sequence[str | Path]) -> tuple[list[Path], list[str]]:
    """The files in the order given, with each folder opened, and a note on what was passed over."""
    given = [data] if isinstance(data, str | os.PathLike) else data
    if isinstance(given, Sequence) and not given:
        raise InputError("No data were given. Name a file or a folder after the model.")
    if not isinstance(given, Sequence) or not all(isinstance(path, str | os.PathLike) for path in given):
        raise InputError("The data must be a pandas DataFrame, a file, a folder, or a list of files.")
    paths, notes = [], []
    for path in (Path(path).expanduser() for path in given):
        if path.is_dir():
            inside = sorted(entry for entry in path.iterdir() if not entry.name.startswith((".", "~$")))
            tables = [entry for entry in inside if entry.suffix.lower() in _EXTENSIONS and entry.is_file()]
            if not tables:
                raise InputError(f"The folder {path} holds no data files ({', '.join(sorted(_EXTENSIONS))}).")
            if others := [entry.name for entry in inside if entry not in set(tables)]:
                notes.append(f"Not read from {path}: {listed(others, 3)}.")
            paths += tables
        elif path.exists():
            paths.append(path)
        else:
            raise InputError(f"There is no file {path}.")
    limits.refuse_above(limits.MAX_BYTES, sum(path.stat().st_size for path in paths), "bytes", listed(given, 2, ""))
    for path, count in Counter(path.resolve() for path in paths).items():
        if count > 1:
            raise InputError(f"{path} is given twice.")
    return paths, notes


def labels_of(paths: Sequence[Path]) -> list[str]:
    """Names without extensions, with as many of their folders as it takes to tell them apart."""
    parts = [path.absolute().with_suffix("").parts for path in paths]
    depth = 1
    while len({each[-depth:] for each in parts}) < len(set(parts)):
        depth += 1
    labels = [tidy("/".join(each[-depth:])) for each in parts]
    for at, label in enumerate(labels if len(set(labels)) < len(labels) else ()):
        if label in labels[:at]:
            raise InputError(
                f"{paths[labels.index(label)]} and {paths[at]} look like copies of one file. Give only one."
            )
    return labels
