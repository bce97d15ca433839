"""Text files: separated by commas, semicolons, tabs or bars, or aligned with spaces."""

import csv
import io
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from stanpsych.errors import InputError
from stanpsych.options import ReadOptions
from stanpsych.tables import limits
from stanpsych.tables.columns import TextOrNumbers, categorical, matching
from stanpsych.tables.csv_text import unescape
from stanpsych.tables.layout import HEADER_ROWS, ROW_NAMES, Grid, find_header, given_names
from stanpsych.tables.names import Wanted
from stanpsych.tables.numerals import readings
from stanpsych.tables.words import listed, tidy

_SEPARATORS = ",;\t| "
_SAMPLE_ROWS = 1000
_SAMPLE_CHARACTERS = 250_000
_MEASUREMENT = re.compile(r"-?(?:0|[1-9][0-9]{0,11})(?:\.[0-9]+)?(?:e-?[0-9]+)?")
_GAPS = ["", "NA", "NaN", "nan", "null", "None"]

type _Layout = tuple[str, list[str], int, int]
"""The separator, the columns' names, and where the body starts: in characters, and as a row's number."""


def read_delimited(text: str, name: str, wanted: Sequence[Wanted], options: ReadOptions) -> Grid:
    start = text[:_SAMPLE_CHARACTERS]
    separator, headers, end, first_row = (_by_names if options.names else _by_header)(start, name, wanted, options)
    if len(headers) == 1:
        separator = "\t"  # A comma in a lone column is a decimal mark.
    sample = [row for row, _ in _split(start[end:], separator, _SAMPLE_ROWS)]
    if not options.names and _has_row_names(headers, sample, separator, quoted=start[end:].startswith('"')):
        headers = [ROW_NAMES, *headers]
    width = max(map(len, [headers, *sample]))
    limits.check_shape(text.count("\n" if "\n" in start else "\r", end), width, name)
    try:
        columns = _parse(text[end:], separator, width)
    except pd.errors.ParserError as error:
        raise InputError(_explain(str(error), name, first_row)) from None
    numbers = np.arange(first_row, first_row + len(columns[0]), dtype=np.int32)
    _check_widths(columns, len(headers), numbers, name, aligned=separator == " ")
    headers = [tidy(unescape(header)) for header in headers]
    return Grid(headers=headers, columns=columns[: len(headers)], rows=numbers, separator=separator)


def _by_header(start: str, name: str, wanted: Sequence[Wanted], options: ReadOptions) -> _Layout:
    layouts = []
    for separator in (mark for mark in _SEPARATORS if mark in ", " or mark in start):
        rows = _split(start, separator, HEADER_ROWS + 12)
        if header := find_header([_uncommented(row) for row, _ in rows], wanted, options.column):
            names, end = rows[header.position]
            line = start[rows[header.position - 1][1] if header.position else 0 : end]
            if separator != " " or _is_aligned(line):
                below = rows[header.position + 1 :][:1]
                is_a_name = bool(below) and names[0] == "#" and len(below[0][0]) == len(names)
                layouts.append((header, separator, names if is_a_name else _uncommented(names), end))
    if not layouts:
        raise InputError(f"{name} is empty." if not start.strip() else f"{name} does not hold a table.")
    header, separator, headers, end = max(layouts, key=lambda layout: layout[0])
    return separator, headers, end, header.position + 2


def _uncommented(row: list[str]) -> list[str]:
    """fast-dm and NumPy write the header as a comment."""
    return row[1:] if row[:1] == ["#"] else [row[0].removeprefix("# "), *row[1:]] if row else row


def _by_names(start: str, name: str, wanted: Sequence[Wanted], options: ReadOptions) -> _Layout:
    """The separator is the one that gives as many columns as there are names."""
    end = len(comments := re.match(r"(?:#.*\n)*", start)[0])  # type: ignore[index]
    firsts = {mark: next((row for row, _ in _split(start[end:], mark, 20) if any(row)), []) for mark in _SEPARATORS}
    names = given_names(options)
    for separator, row in firsts.items():
        if len(row) == len(names) or (len(row) > len(names) and not any(row[len(names) :])):
            return separator, names, end, comments.count("\n") + 1
    raise InputError(f"{name} has {max(map(len, firsts.values()))} columns, and --names gives {len(names)}.")


def _split(text: str, separator: str, count: int) -> list[tuple[list[str], int]]:
    """The first rows, each with the position at which it ends."""
    stream = io.StringIO(text, newline="")
    lines = (line.replace("\t", " ").strip() + "\n" for line in stream) if separator == " " else stream
    rows = []
    try:
        for row in islice(csv.reader(lines, delimiter=separator, skipinitialspace=True), count):
            rows.append((row, stream.tell()))
    except csv.Error:
        pass  # A quotation that never closes: the rows before it still show the layout.
    return rows


def _is_aligned(header: str) -> bool:
    """Beside any other separator, a space is part of a name."""
    return not re.search(r"[,;|]", header) and not ("\t" in header and re.search(r"\S \S", header))


def _has_row_names(headers: list[str], sample: list[list[str]], separator: str, *, quoted: bool) -> bool:
    """R writes no header above its row names."""
    rows = [row for row in sample[:-1] or sample if any(row)]
    if not rows or any(len(row) != len(headers) + 1 for row in rows) or not any(row[-1].strip() for row in rows):
        return False
    names = [row[0] for row in rows]
    # Otherwise the extra field could as well come from a decimal comma or a space inside a value.
    counted = separator != "," and all(name.isdigit() for name in names)
    labelled = separator != " " and all(np.isnan(readings(name)[0]) for name in names)
    return len(set(names)) == len(names) and (quoted or counted or labelled)


def _parse(body: str, separator: str, width: int) -> list[TextOrNumbers]:
    # A full row in front fixes the width.
    frame = pd.read_csv(
        io.StringIO(separator.join("-" * width) + "\n" + body),
        sep=r"\s+" if separator == " " else separator,
        header=None,
        dtype=object,
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace='"' in body,
    )
    return [_column(cells.to_numpy()[1:], separator) for _, cells in frame.items()]


def _column(cells: np.ndarray, separator: str) -> TextOrNumbers:
    """Cells stay as typed, so that 007 does. Only a long column of plain measurements is read as numbers at once."""
    sample = set(cells[:_SAMPLE_ROWS]).difference(_GAPS)
    measured = len(sample) > 0.9 * _SAMPLE_ROWS and all(map(_MEASUREMENT.fullmatch, sample))
    # Beside semicolons, 1.250 may be over a thousand.
    if measured and (separator == "," or any(len(text.partition(".")[2]) > 3 for text in sample)):
        with suppress(ValueError):
            return np.where(pd.Series(cells, dtype=object).isin(_GAPS), "nan", cells).astype(np.float64)
    codes, texts = pd.factorize(cells)
    return categorical(["", *(tidy(unescape(text.lstrip(" "))) for text in texts)], codes + 1)


def _explain(message: str, name: str, first_row: int) -> str:
    if line := re.search(r"in line (\d+)", message):
        return _too_wide(name, [int(line[1]) - 2 + first_row])
    if line := re.search(r"string starting at row (\d+)", message):
        return f"{name}, row {int(line[1]) - 1 + first_row}: a quotation mark opens and never closes."
    return f"{name} does not hold a table: {message}"


def _too_wide(name: str, rows: Any) -> str:
    return (
        f"{name}, row {listed(rows, quote='')}: more values than the header has names. "
        "A value that holds the separator needs quotation marks."
    )


def _check_widths(columns: list[TextOrNumbers], width: int, rows: Any, name: str, *, aligned: bool) -> None:
    def filled(column: TextOrNumbers) -> Any:
        return matching(column, bool) if isinstance(column, pd.Categorical) else ~np.isnan(column)

    for column in columns[width:]:
        if filled(column).any():
            raise InputError(_too_wide(name, rows[filled(column)]))
    if aligned and (short := filled(columns[0]) & ~filled(columns[width - 1])).any():
        raise InputError(
            f"{name}, row {listed(rows[short], quote='')}: fewer values than the header has names. "
            "Where spaces separate the columns, write NA in each gap."
        )
