"""Tables whose cells already have types: DataFrames, workbooks, and the files of SPSS, Stata, R and Parquet."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from stanpsych.errors import InputError, suggest
from stanpsych.options import ReadOptions
from stanpsych.tables import limits
from stanpsych.tables.accuracy import RIGHT_WORDS, WRONG_WORDS
from stanpsych.tables.columns import TextOrNumbers, categorical
from stanpsych.tables.doubts import Doubt, Way, stop_for
from stanpsych.tables.layout import HEADER_ROWS, Grid, find_header, given_names
from stanpsych.tables.names import Wanted, candidates
from stanpsych.tables.numerals import spell
from stanpsych.tables.words import listed, loosely, tidy


def _text(value: Any) -> str:
    return spell(value) if isinstance(value, float | np.floating) else tidy(str(value))  # type: ignore[arg-type]


def _column(values: pd.Series) -> TextOrNumbers:
    if values.dtype == np.float32:
        # Stata's default type: 0.465 would otherwise become 0.4650000035762787.
        return np.asarray(values.to_numpy().astype(str), dtype=np.float64)
    if pd.api.types.is_float_dtype(values):
        return values.to_numpy(dtype=np.float64, na_value=np.nan)
    try:
        codes, distinct = pd.factorize(values)
    except TypeError:  # Lists cannot be hashed.
        codes, distinct = pd.factorize(values.map(str, na_action="ignore"))
    return categorical(["", *map(_text, distinct.tolist())], codes + 1)


def read_frame(frame: pd.DataFrame, name: str) -> Grid:
    limits.check_shape(*frame.shape, name)
    numbered = pd.api.types.is_integer_dtype(frame.index) and frame.index.name is None
    rows = frame.index.to_numpy() if numbered else np.arange(len(frame))
    if levels := [level for level in frame.index.names if level is not None and level not in frame.columns]:
        frame = frame.reset_index(levels)
    columns = [_column(values) for _, values in frame.items()]
    return Grid(headers=[_text(header) for header in frame.columns], columns=columns, rows=rows)


def read_records(records: Sequence[Mapping[str, Any]], name: str) -> Grid:
    """Rows are counted from 1."""
    limits.check_shape(len(records), len({key for record in records for key in record}), name)
    return read_frame(pd.DataFrame(list(records), range(1, len(records) + 1), dtype=object), name)


def choose_table(
    headers: Mapping[str, Sequence[str]], name: str, wanted: Sequence[Wanted], options: ReadOptions
) -> str:
    """Among a file's tables, which are given by their titles."""
    if not headers:
        raise InputError(f"{name} holds no table.")
    if options.sheet is not None and options.sheet not in headers:
        raise InputError(f"{name} has no table '{options.sheet}'. {suggest(options.sheet, headers)}")
    found = {title: candidates(wanted, own, options.column) for title, own in headers.items()}
    scores = {title: sum(bool(own[one.name]) for one in wanted if one.required) for title, own in found.items()}
    best = [options.sheet] if options.sheet else [title for title in scores if scores[title] == max(scores.values())]
    if len(best) > 1:
        stop_for(name, [Doubt("Which table holds the data?", [Way(["--sheet", title]) for title in best])])
    return best[0]


def read_one_of(tables: Mapping[str, pd.DataFrame], name: str, wanted: Sequence[Wanted], options: ReadOptions) -> Grid:
    title = choose_table({title: list(map(str, table)) for title, table in tables.items()}, name, wanted, options)
    grid = read_frame(tables[title].set_axis(range(1, len(tables[title]) + 1)), name)
    return replace(grid, notes=[f"The table is '{title}'."] * (len(tables) > 1))


@contextmanager
def reading_as(kind: str, name: str) -> Iterator[None]:
    """Libraries fail on a damaged file in any number of ways, and warn of details that do not matter to a table."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{name} cannot be read as {kind}: {str(error)[:200] or type(error).__name__}") from None


def read_r(content: bytes, name: str, wanted: Sequence[Wanted], options: ReadOptions) -> Grid:
    import rdata

    def limited(expand: Any, state: Any) -> Any:
        limits.refuse_above(limits.MAX_ROWS, int(state.value[0]), "rows", name)
        return expand(state)

    # R saves 1:n in a few bytes, however large n is.
    usual = rdata.parser.DEFAULT_ALTREP_MAP
    expanders = {kind: partial(limited, one) if kind.startswith(b"compact") else one for kind, one in usual.items()}
    with reading_as("an R file", name):
        extension = ".rda" if content.startswith(b"RD") else ".rds"
        parsed = rdata.parser.parse_data(content, altrep_constructor_dict=expanders, extension=extension)
        loaded = rdata.conversion.convert(parsed, default_encoding=options.encoding or "utf-8")
    if not (tables := dict(_data_frames(loaded, "data"))):
        raise InputError(f"{name} is an R file that holds no data frame. In R, make one and save it with write.csv().")
    return read_one_of(tables, name, wanted, options)


def _data_frames(value: Any, title: str) -> Iterator[tuple[str, pd.DataFrame]]:
    if isinstance(value, pd.DataFrame):
        yield title, value
    for key, inner in value.items() if isinstance(value, dict) else ():
        yield from _data_frames(inner, str(key) if title == "data" else f"{title}.{key}")


def read_parquet(content: bytes, name: str, wanted: Sequence[Wanted], options: ReadOptions) -> Grid:
    try:
        from pyarrow import parquet
    except ImportError:
        raise InputError(f"{name} is a Parquet file, which needs one more library: pip install pyarrow") from None

    with reading_as("a Parquet file", name):
        about = parquet.read_metadata(io.BytesIO(content))
        groups = list(map(about.row_group, range(about.num_row_groups)))
        limits.check_shape(max(about.num_rows, sum(group.num_rows for group in groups)), about.num_columns, name)
        limits.refuse_unpacked(sum(group.total_byte_size for group in groups), name)
        values = sum(group.column(at).num_values for group in groups for at in range(about.num_columns))
        limits.refuse_above(limits.MAX_CELLS, values, "cells", name)
        # As dictionaries, texts that repeat are held once.
        frame = parquet.ParquetFile(io.BytesIO(content), read_dictionary=about.schema.names).read().to_pandas()
    return read_frame(frame.set_axis(frame.index + 1) if isinstance(frame.index, pd.RangeIndex) else frame, name)


def read_stata(content: bytes, name: str, wanted: Sequence[Wanted], options: ReadOptions) -> Grid:
    import pyreadstat

    return _read_labelled(pyreadstat.read_dta, "a Stata file", content, name, wanted, options)


def read_spss(content: bytes, name: str, wanted: Sequence[Wanted], options: ReadOptions) -> Grid:
    import pyreadstat

    return _read_labelled(pyreadstat.read_sav, "an SPSS file", content, name, wanted, options)


def _read_labelled(
    read: Any, kind: str, content: bytes, name: str, wanted: Sequence[Wanted], options: ReadOptions
) -> Grid:
    with reading_as(kind, name):
        _, about = read(io.BytesIO(content), metadataonly=True, encoding=options.encoding)
        limits.check_shape(about.number_rows or 0, about.number_columns, name)
        frame, about = read(io.BytesIO(content), encoding=options.encoding, row_limit=limits.MAX_ROWS + 1)
    # Labels make a factor of a column of codes. The model's own keep their numbers, unless these code accuracy.
    own = {header for found in candidates(wanted, list(frame), options.column).values() for header in found}
    for header, labels in about.variable_value_labels.items():
        says_accuracy = all(loosely(str(label)) in RIGHT_WORDS + WRONG_WORDS for label in labels.values())
        if (header not in own or says_accuracy) and frame[header].dropna().isin(labels).all():
            frame[header] = frame[header].map(labels)
    frame.index += 1
    return read_frame(frame, name)


def read_workbook(content: bytes, name: str, wanted: Sequence[Wanted], options: ReadOptions) -> Grid:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

    try:
        _check_unpacked_size(content, name)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        titles = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        if options.sheet is not None and options.sheet not in titles:
            raise InputError(f"{name} has no sheet '{options.sheet}'. {suggest(options.sheet, titles)}")
        headers = {}
        for title in titles if options.sheet is None else [options.sheet]:
            sheet = book.get_sheet_by_name(title, load_merged_cells=False)
            limits.check_shape(sheet.height, sheet.width, name)
            top = [list(map(_text, row)) for row in sheet.to_python(nrows=HEADER_ROWS + 12)]
            if header := find_header(top, wanted, options.column):
                headers[title] = header, sheet
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"{name} cannot be read as a workbook: {error}") from None
    if not headers:
        raise InputError(f"{name} is empty.")
    title = max(headers, key=lambda title: headers[title][0])
    header, sheet = headers[title]
    rivals = [title for title, (other, _) in headers.items() if other.required == header.required and other.regular]
    if len(rivals) > 1 and (header.required or not header.optional):
        raise InputError(f"{name}: the sheets {listed(rivals)} could each hold the data. Choose one with --sheet.")
    rows: list[Any] = sheet.to_python()
    names, *body = [given_names(options), *rows] if options.names else rows[header.position :]
    first_row = (sheet.start or (0, 0))[0] + (1 if options.names else header.position + 2)
    if len(names) != sheet.width:
        raise InputError(f"{name} has {sheet.width} columns, and --names gives {len(names)}.")
    return Grid(
        headers=list(map(_text, names)),
        columns=[_cells([row[at] for row in body]) for at in range(len(names))],
        rows=np.arange(len(body)) + first_row,
        notes=[f"The sheet is '{title}'."] * (len(titles) > 1),
    )


def _cells(values: list[Any]) -> TextOrNumbers:
    if all(value == "" or type(value) in (int, float) for value in values):
        return np.array([np.nan if value == "" else value for value in values], dtype=np.float64)
    return categorical(map(_text, values), np.arange(len(values)))


def _check_unpacked_size(content: bytes, name: str) -> None:
    if not content.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        size = sum(part.file_size for part in archive.infolist())
        limits.refuse_above(limits.MAX_UNPACKED_BYTES, size, "unpacked bytes", name)
        # A sheet is loaded as a full rectangle, so one stray cell in a far corner would fill the memory.
        for part in archive.namelist():
            if re.search(r"worksheets/[^/]*\.xml$", part):
                with archive.open(part) as sheet:
                    corner = re.search(rb'<dimension ref="\w+:([A-Z]+)([0-9]+)"', sheet.read(4096))
                if corner:
                    columns = sum((letter - 64) * 26**place for place, letter in enumerate(corner[1][::-1]))
                    limits.refuse_above(limits.MAX_LOADED_CELLS, columns * int(corner[2]), "cells", name)
