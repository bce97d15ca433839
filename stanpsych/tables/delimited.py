"""Text files: separated by commas, semicolons, tabs or bars, or aligned with spaces."""

import csv
import io
import os
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from stanpsych.errors import InputError
from stanpsych.options import ReadOptions
from stanpsych.tables import limits
from stanpsych.tables.csv_text import unescape
from stanpsych.tables.labels import Floats, Labels, join, listed, tidy
from stanpsych.tables.layout import HEADER_ROWS, ROW_NAMES, Grid, find_header
from stanpsych.tables.names import Wanted
from stanpsych.tables.numerals import readings

_SEPARATORS = ",;\t| "
_SAMPLE_ROWS = 1000
_SAMPLE_CHARACTERS = 250_000
_PIECE_CHARACTERS = 2_000_000
_MEASUREMENT = re.compile(r"-?(?:0|[1-9][0-9]{0,11})(?:\.[0-9]+)?(?:e-?[0-9]+)?")
_GAPS = ["", "NA", "NaN", "nan", "null", "None"]


def read_delimited(content: bytes, name: str, wanted: Sequence[Wanted], options: ReadOptions) -> Grid:
    text, notes = _decode(content, name, options.encoding)
    start = text[:_SAMPLE_CHARACTERS]
    layouts = []
    for separator in (mark for mark in _SEPARATORS if mark == "," or mark in start):
        rows = _split(start, separator, HEADER_ROWS + 12)
        if header := find_header([row for row, _ in rows], wanted, options.column):
            layouts.append((header, separator, *rows[header.position]))
    if not layouts:
        raise InputError(f"{name} is empty." if not text.strip() else f"{name} does not hold a table.")
    header, separator, headers, end = max(layouts, key=lambda layout: layout[0])
    if len(headers) == 1:
        separator = "\t"  # A comma in a lone column is a decimal mark.
    first_row = header.position + 2
    sample = [row for row, _ in _split(start[end:], separator, _SAMPLE_ROWS)]
    if _has_row_names(headers, sample, separator, quoted=start[end:].startswith('"')):
        headers = [ROW_NAMES, *headers]
    width = max(map(len, [headers, *sample]))
    limits.refuse_above(limits.MAX_COLUMNS, width, "columns", name)
    pieces = _pieces(text, end)
    line_end = ord("\n" if "\n" in start else "\r")
    lines = sum(np.count_nonzero(np.frombuffer(piece, dtype=np.uint8) == line_end) for piece in pieces)
    limits.check_shape(int(lines), width, name)
    try:
        columns = _parse_in_parallel(pieces, separator, width, _measurements(sample, separator))
    except pd.errors.ParserError as error:
        raise InputError(_explain(str(error), name, first_row)) from None
    numbers = np.arange(first_row, first_row + len(columns[0]), dtype=np.int32)
    _check_widths(columns, len(headers), numbers, name, aligned=separator == " ")
    return Grid(
        headers=[tidy(unescape(header)) for header in headers],
        columns=columns[: len(headers)],
        rows=numbers,
        separator=separator,
        notes=notes,
    )


def _decode(content: bytes, name: str, encoding: str | None) -> tuple[str, list[str]]:
    from charset_normalizer import from_bytes

    try:
        decoded = from_bytes(
            content,
            cp_isolation=[encoding] if encoding else ["utf_8", "utf_16", "cp1252"],
            threshold=100,
            preemptive_behaviour=False,
            steps=1,
        )
    except (LookupError, ValueError):
        decoded = None
    # Text that is valid UTF-8 is UTF-8, however unlike a language it looks.
    match = min(decoded or [], key=lambda match: "utf_8" not in match.could_be_from_charset, default=None)
    if match is None or "\0" in (text := str(match))[:200]:
        raise InputError(
            f"{name} is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}. Give its --encoding, "
            "or save it as CSV, an Excel workbook or an SPSS file."
        )
    windows = not encoding and match.encoding == "cp1252" and not text.isascii()
    return text.removeprefix("\ufeff"), ["Text is read as Windows-1252 (see --encoding)."] * windows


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


def _has_row_names(headers: list[str], sample: list[list[str]], separator: str, *, quoted: bool) -> bool:
    """R writes no header above its row names."""
    rows = [row for row in sample[:-1] or sample if any(row)]
    if (
        not rows
        or any(len(row) != len(headers) + 1 for row in rows)
        or not any(row[-1].strip() for row in rows)
    ):
        return False
    names = [row[0] for row in rows]
    # Otherwise the extra field could as well come from a decimal comma or a space inside a value.
    counted = separator != "," and all(name.isdigit() for name in names)
    labelled = separator != " " and all(np.isnan(readings(name)[0]) for name in names)
    return len(set(names)) == len(names) and (quoted or counted or labelled)


def _measurements(sample: list[list[str]], separator: str) -> list[int]:
    """Columns of plain numbers that hardly repeat, which are much faster to read as numbers than as text."""
    if len(sample) < _SAMPLE_ROWS or separator == " ":
        return []
    found = []
    for position, column in enumerate(zip(*filter(None, sample[:-1]), strict=False)):
        distinct = set(column).difference(_GAPS)
        if len(distinct) > 0.9 * _SAMPLE_ROWS and all(map(_MEASUREMENT.fullmatch, distinct)):
            point_is_decimal = separator == "," or any(len(text.partition(".")[2]) > 3 for text in distinct)
            found += [position] * point_is_decimal
    return found


def _pieces(text: str, start: int) -> list[bytes]:
    """Runs of whole lines, about one for each core."""
    size = max(_PIECE_CHARACTERS, len(text) // min(os.cpu_count() or 1, 4))
    pieces: list[bytes] = []
    while start < len(text) or not pieces:
        end = text.find("\n", start + size) + 1 or len(text)
        pieces.append(text[start:end].encode())
        start = end
    return pieces


def _parse_in_parallel(
    pieces: list[bytes], separator: str, width: int, measurements: list[int]
) -> list[Labels | Floats]:
    if len(pieces) > 1 or measurements:
        # A cut inside quotation marks, or a word among measurements, leaves it to the plain way below.
        with suppress(ValueError), ThreadPoolExecutor(len(pieces)) as pool:
            parts = pool.map(lambda piece: _parse(piece, separator, width, measurements), pieces)
            return [join(columns) for columns in zip(*parts, strict=True)]
    return _parse(b"".join(pieces), separator, width, [])


def _parse(body: bytes, separator: str, width: int, measurements: list[int]) -> list[Labels | Floats]:
    types: Any = {at: "float64" if at in measurements else "category" for at in range(width)}
    gaps: Any = dict.fromkeys(measurements, _GAPS)
    # A full row in front fixes the width, and its text stops pandas from making a number of 007.
    ruler = separator.join("0" if at in measurements else "-" for at in range(width)).encode() + b"\n"
    frame = pd.read_csv(
        io.BytesIO(ruler + body),
        sep=r"\s+" if separator == " " else separator,
        header=None,
        dtype=types,
        keep_default_na=False,
        na_values=gaps,
        na_filter=bool(measurements),
        skip_blank_lines=False,
        skipinitialspace=True,
    ).iloc[1:]
    return [column.to_numpy() if at in measurements else _labels(column) for at, column in frame.items()]


def _labels(column: pd.Series) -> Labels:
    texts = [tidy(unescape(text)) for text in column.cat.categories.tolist()]
    codes = column.cat.codes.to_numpy()
    if len(codes) and codes.min() < 0:
        return Labels.of(["", *texts], codes.astype(np.int32) + 1)
    return Labels.of(texts, codes)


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


def _check_widths(columns: list[Labels | Floats], width: int, rows: Any, name: str, *, aligned: bool) -> None:
    def filled(column: Labels | Floats) -> Any:
        return column.where(bool) if isinstance(column, Labels) else ~np.isnan(column)

    for column in columns[width:]:
        if filled(column).any():
            raise InputError(_too_wide(name, rows[filled(column)]))
    if aligned and (short := filled(columns[0]) & ~filled(columns[width - 1])).any():
        raise InputError(
            f"{name}, row {listed(rows[short], quote='')}: fewer values than the header has names. "
            "Where spaces separate the columns, write NA in each gap."
        )
