"""Any supported files, or a DataFrame, as one table of cells."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from stanpsych.errors import InputError, suggest
from stanpsych.options import ReadOptions
from stanpsych.tables import limits
from stanpsych.tables.cells import Cells, Origin, Source
from stanpsych.tables.delimited import read_delimited
from stanpsych.tables.labels import Floats, Labels, Mask, as_labels, join, listed, natural_key, tidy
from stanpsych.tables.layout import Grid, mostly_numbers
from stanpsych.tables.names import Wanted, candidates, key, nearest
from stanpsych.tables.numerals import spell
from stanpsych.tables.typed_files import read_frame, read_spss, read_workbook

type DataLike = pd.DataFrame | str | Path | Sequence[str | Path]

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
_UNIT = re.compile(r"[(\[]?(|-|%|[$€£]|m?s|m?sec|seconds|points|deg|px)[)\]]?")
_SUMMARY = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.IGNORECASE)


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
        return _recognise(read_frame(data, source.name), source, wanted, options)
    paths, notes = find_files(data)
    paths.sort(key=lambda path: natural_key(str(path)))
    parts = [read_file(path, label, wanted, options) for path, label in zip(paths, labels_of(paths), strict=True)]
    cells = stack(parts)
    return replace(cells, notes=notes + cells.notes)


def find_files(data: str | Path | Sequence[str | Path]) -> tuple[list[Path], list[str]]:
    """The files in the order given, with each folder opened, and a note on what was passed over."""
    given = [data] if isinstance(data, str | os.PathLike) else data
    if not isinstance(given, Sequence) or not given or not all(isinstance(path, str | os.PathLike) for path in given):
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
    return _recognise(grid, source, wanted, options)


def _recognise(grid: Grid, source: Source, wanted: Sequence[Wanted], options: ReadOptions) -> Cells:
    columns: dict[str, Labels | Floats] = {}
    for position, (header, column) in enumerate(zip(grid.headers, grid.columns, strict=True), start=1):
        if header or as_labels(column).where(bool).any():
            # The brackets keep a repeated header as plausible as its twin.
            columns[f"{header} ({position})" if header in columns else header or f"column_{position}"] = column
    found = candidates(wanted, list(columns), options.column)
    headers = {}
    for sought in wanted:
        if match := _choose(sought, found[sought.name], columns, source, options):
            headers[sought.name] = match
    named = {name: columns[header] for name, header in headers.items()}
    names = {column.name for column in wanted}
    for header, values in columns.items():
        if header not in headers.values():
            named[unused_name(header, [*columns, *named]) if header in names else header] = values
    cells = Cells(
        columns=named,
        sources=[replace(source, headers=headers)],
        origin=Origin(source=np.zeros(len(grid.rows), dtype=np.int32), row=grid.rows),
        decimal=options.decimal,
        notes=grid.notes,
    )
    return _without_furniture(cells)


def unused_name(header: str, taken: Sequence[str]) -> str:
    """A name for a column that would otherwise pass for a wanted one."""
    name = f"{header}_unused"
    return unused_name(name, taken) if name in taken else name


def _choose(
    column: Wanted,
    found: list[str],
    columns: dict[str, Labels | Floats],
    source: Source,
    options: ReadOptions,
) -> str | None:
    name = column.name
    if len(found) > 1:
        first, *others = (as_labels(columns[header]).to_array() for header in found)
        if not all(first.equals(other) for other in others):
            raise InputError(
                f"{source.name}: the columns {listed(found)} could each be '{name}'. "
                f"Say which with --column {name}=NAME."
            )
    if found:
        return found[0]
    if chosen := options.column.get(name):
        raise InputError(
            f"{source.name} has no column '{chosen}' to use as '{name}'. {nearest([chosen], list(columns))}"
        )
    if column.required:
        raise missing_column(column, source.name, list(columns))
    return None


def missing_column(column: Wanted, file: str, headers: list[str]) -> InputError:
    advice = f"Name it with --column {column.name}=NAME."
    if mostly_numbers(headers):
        advice = "The file seems to have no header: add a first row of column names."
    elif sum(bool(re.search(r"[0-9]$", header)) for header in headers) > max(9, len(headers) / 2):
        advice += " If a column is a trial of a gambling task, give the files of --wins and --losses."
    return InputError(
        f"{file} has no column '{column.name}'. {nearest([column.name, *column.aliases], headers)} {advice}"
    )


def _without_furniture(cells: Cells) -> Cells:
    """Remove empty rows, copies of the header, and rows of units and totals."""
    source = cells.sources[0]
    empty, repeated = np.ones(len(cells), dtype=bool), np.ones(len(cells), dtype=bool)
    for name, column in cells.columns.items():
        if empty.any():
            empty &= cells.blank(name)
        if name in source.headers and repeated.any():
            spellings = {source.headers[name], "\ufeff" + source.headers[name]}
            repeated &= isinstance(column, Labels) and column.where(spellings.__contains__)
    repeated &= bool(source.headers)
    if (empty | repeated).all():
        raise InputError(f"{source.name} has no rows under its header.")
    last = len(cells) - 1 - int(empty[::-1].argmin())
    totals = np.zeros(len(cells), dtype=bool)
    for column in cells.columns.values():
        if isinstance(column, Labels) and _SUMMARY.fullmatch(column.at(last)) and last > 1:
            # The word must stand alone, among numbers or beside gaps, or it could be a condition's name.
            alone = np.count_nonzero(column.codes == column.codes[last]) == 1
            among_numbers = column.where(str.isdigit).sum() > last / 2
            gaps = any(cells.blank(name)[last] and not cells.blank(name)[0] for name in cells.columns)
            totals[last] |= alone and (among_numbers or gaps or column is cells.columns.get("participant"))
    units = np.zeros(len(cells), dtype=bool)
    tops = [column.at(0) if isinstance(column, Labels) else spell(column[0]) for column in cells.columns.values()]
    units[0] = last > 0 and sum(map(bool, tops)) > 1 and all(map(_UNIT.fullmatch, tops))
    counts = {
        "empty rows": np.count_nonzero(empty[:last]),
        "copies of the header": np.count_nonzero(repeated),
        "a row of units": np.count_nonzero(units),
        "a row of totals": np.count_nonzero(totals),
    }
    left_out = {reason: int(count) for reason, count in counts.items() if count}
    return replace(_take(cells, ~(empty | repeated | units | totals)), left_out=left_out)


def _take(cells: Cells, rows: Mask) -> Cells:
    if rows.all():
        return cells
    origin = Origin(source=cells.origin.source[rows], row=cells.origin.row[rows])
    return replace(cells, columns={name: column[rows] for name, column in cells.columns.items()}, origin=origin)


def stack(parts: Sequence[Cells]) -> Cells:
    """One table under another. A column that a file lacks is blank in its rows."""
    if len(parts) == 1:
        return parts[0]
    spellings: dict[str, str] = {}
    tables = []
    for part in parts:
        keys = Counter(map(key, part.columns))
        tables.append(
            {
                spellings.setdefault(key(name), name) if keys[key(name)] == 1 else name: column
                for name, column in part.columns.items()
            }
        )
    names = list(dict.fromkeys(name for table in tables for name in table))
    limits.check_shape(sum(map(len, parts)), len(names), f"The {len(parts):,} files")
    firsts = np.cumsum([0, *(len(part.sources) for part in parts)])

    def joined(origins: list[Origin]) -> Origin:
        headers = [origin.header for origin in origins if origin.header is not None]
        return Origin(
            source=np.concatenate([origin.source + first for origin, first in zip(origins, firsts, strict=False)]),
            row=np.concatenate([origin.row for origin in origins]),
            header=Labels.joined(headers) if headers else None,
        )

    gaps = [np.full(len(part), np.nan) for part in parts]
    return Cells(
        columns={name: join([table.get(name, gap) for table, gap in zip(tables, gaps, strict=True)]) for name in names},
        sources=[source for part in parts for source in part.sources],
        origin=joined([part.origin for part in parts]),
        origins={name: joined([part.origins[name] for part in parts]) for name in parts[0].origins},
        decimal=parts[0].decimal,
        notes=list(dict.fromkeys(note for part in parts for note in part.notes)),
        left_out=dict(sum((Counter(part.left_out) for part in parts), Counter[str]())),
    )
