"""Any supported files, or a DataFrame, as one table of cells."""

import hashlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pandas as pd

from stanpsych.errors import InputError, suggest
from stanpsych.options import ReadOptions
from stanpsych.tables import limits
from stanpsych.tables.cells import Cells, Source
from stanpsych.tables.delimited import read_delimited
from stanpsych.tables.finding import find_files, labels_of
from stanpsych.tables.furniture import without_furniture
from stanpsych.tables.labels import natural_key
from stanpsych.tables.names import Wanted
from stanpsych.tables.recognition import recognise
from stanpsych.tables.stacking import stack
from stanpsych.tables.typed_files import read_frame, read_spss, read_workbook

type DataLike = pd.DataFrame | str | Path | Sequence[str | Path]


def read_cells(data: DataLike, wanted: Sequence[Wanted], options: ReadOptions | None = None) -> Cells:
    """Read the tables in which the wanted columns appear, one under another.

    Of the options, this uses `column`, `sheet`, `decimal` and `encoding`.
    """
    options = options or ReadOptions()
    for name in options.column:
        if name not in (valid := [column.name for column in wanted]):
            raise InputError(f"--column {name}=...: no column '{name}' is needed. {suggest(name, valid)}")
    if isinstance(data, pd.DataFrame):
        source = Source(name="The DataFrame", label="1")
        return without_furniture(recognise(read_frame(data, source.name), source, wanted, options))
    paths, notes = find_files(data)
    paths.sort(key=lambda path: natural_key(str(path)))
    parts = [read_file(path, label, wanted, options) for path, label in zip(paths, labels_of(paths), strict=True)]
    cells = stack(parts)
    return replace(cells, notes=notes + cells.notes)


def read_file(path: Path, label: str, wanted: Sequence[Wanted], options: ReadOptions) -> Cells:
    try:
        with path.open("rb") as stream:
            # A pipe has no size to check beforehand.
            content = stream.read() if path.is_file() else stream.read(limits.MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    limits.refuse_above(limits.MAX_BYTES, len(content), "bytes", str(path))
    reader = read_delimited
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        reader = read_workbook
    elif content.startswith((b"$FL2", b"$FL3")):
        reader = read_spss
    with ThreadPoolExecutor(1) as pool:
        digest = pool.submit(hashlib.sha256, content)
        grid = reader(content, str(path), wanted, options)
    source = Source(name=str(path), label=label, sha256=digest.result().hexdigest(), separator=grid.separator)
    return without_furniture(recognise(grid, source, wanted, options))
