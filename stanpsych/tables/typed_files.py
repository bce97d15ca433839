"""Tables whose cells already have types: workbooks, SPSS files and DataFrames."""

import io
import re
import zipfile
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from stanpsych.errors import InputError, suggest
from stanpsych.options import ReadOptions
from stanpsych.tables import limits
from stanpsych.tables.labels import Floats, Labels, listed, tidy
from stanpsych.tables.layout import HEADER_ROWS, Grid, find_header
from stanpsych.tables.names import Wanted, candidates
from stanpsych.tables.numerals import spell


def _text(value: Any) -> str:
    return spell(value) if isinstance(value, float | np.floating) else tidy(str(value))  # type: ignore[arg-type]


def _column(values: pd.Series) -> Labels | Floats:
    if pd.api.types.is_float_dtype(values):
        return values.to_numpy(dtype=np.float64, na_value=np.nan)
    try:
        codes, distinct = pd.factorize(values)
    except TypeError:  # Lists cannot be hashed.
        codes, distinct = pd.factorize(values.map(str, na_action="ignore"))
    return Labels.of(["", *map(_text, distinct.tolist())], codes + 1)


def read_frame(frame: pd.DataFrame, name: str) -> Grid:
    limits.check_shape(*frame.shape, name)
    numbered = pd.api.types.is_integer_dtype(frame.index) and frame.index.name is None
    rows = frame.index.to_numpy() if numbered else np.arange(len(frame))
    if levels := [level for level in frame.index.names if level is not None and level not in frame.columns]:
        frame = frame.reset_index(levels)
    columns = [_column(values) for _, values in frame.items()]
    return Grid(headers=[_text(header) for header in frame.columns], columns=columns, rows=rows)


def read_spss(content: bytes, name: str, wanted: Sequence[Wanted], options: ReadOptions) -> Grid:
    import pyreadstat

    try:
        _, about = pyreadstat.read_sav(io.BytesIO(content), metadataonly=True, encoding=options.encoding)
        limits.check_shape(about.number_rows or 0, about.number_columns, name)
        frame, about = pyreadstat.read_sav(
            io.BytesIO(content), encoding=options.encoding, row_limit=limits.MAX_ROWS + 1
        )
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise InputError(f"{name} cannot be read as an SPSS file: {error}") from None
    # Labels make a factor of a column of codes. The model's own columns keep their numbers.
    own = {header for found in candidates(wanted, list(frame), options.column).values() for header in found}
    for header, labels in about.variable_value_labels.items():
        if header not in own and frame[header].dropna().isin(labels).all():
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
    names, *body = sheet.to_python()[header.position :]
    first_row = (sheet.start or (0, 0))[0] + header.position + 2
    return Grid(
        headers=list(map(_text, names)),
        columns=[_cells([row[at] for row in body]) for at in range(len(names))],
        rows=np.arange(len(body)) + first_row,
        notes=[f"The sheet is '{title}'."] * (len(titles) > 1),
    )


def _cells(values: list[Any]) -> Labels | Floats:
    if all(value == "" or type(value) in (int, float) for value in values):
        return np.array([np.nan if value == "" else value for value in values], dtype=np.float64)
    return Labels.of(map(_text, values), np.arange(len(values)))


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
                    limits.refuse_above(limits.MAX_WORKBOOK_CELLS, columns * int(corner[2]), "cells", name)
