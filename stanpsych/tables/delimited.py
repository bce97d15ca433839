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
_PIECE_BYTES = 2_000_000
_TEXT, _SHORT, _NUMBER = "category", "S8", "float64"
_MEASUREMENT = re.compile(r"-?(?:0|[1-9][0-9]{0,11})(?:[.,][0-9]+)?(?:e-?[0-9]+)?")
_GAPS = ["", "NA", "NaN", "nan", "null", "None"]


def read_delimited(content: bytes, name: str, wanted: Sequence[Wanted], options: ReadOptions) -> Grid:
    text, notes = _decode(content, name, options.encoding)
    start = text[:_SAMPLE_CHARACTERS]
    layouts = []
    for separator in (mark for mark in _SEPARATORS if mark in ", " or mark in start):
        rows = _split(start, separator, HEADER_ROWS + 12)
        if header := find_header([row for row, _ in rows], wanted, options.column):
            names, end = rows[header.position]
            line = start[rows[header.position - 1][1] if header.position else 0 : end]
            if separator != " " or _is_aligned(line):
                layouts.append((header, separator, names, end))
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
    body = text.encode()
    pieces = _pieces(body, len(text[:end].encode()))
    line_end = ord("\n" if "\n" in start else "\r")
    lines = sum(np.count_nonzero(np.frombuffer(piece, dtype=np.uint8) == line_end) for piece in pieces)
    limits.check_shape(int(lines), width, name)
    mark = "," if separator != "," and re.search(r"[0-9],[0-9]{4}", start) else "."
    try:
        columns = _parse_in_parallel(pieces, separator, mark, _types(sample, separator, mark, width))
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
    if match is None or (text := str(match))[:200].count("\0") > 2:
        raise InputError(
            f"{name} is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}. Give its --encoding, "
            "or save it as CSV, an Excel workbook or an SPSS file."
        )
    windows = not encoding and match.encoding == "cp1252" and not text.isascii()
    return text.removeprefix("\ufeff").replace("\0", ""), ["Text is read as Windows-1252 (see --encoding)."] * windows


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


def _types(sample: list[list[str]], separator: str, mark: str, width: int) -> list[str]:
    """The quickest way to read each column of a long file that loses nothing of what was typed."""
    types = [_TEXT] * width
    if len(sample) < _SAMPLE_ROWS or separator == " ":
        return types
    for position, column in enumerate(zip(*filter(None, sample[:-1]), strict=False)):
        distinct = set(column).difference(_GAPS)
        measured = len(distinct) > 0.9 * _SAMPLE_ROWS and all(map(_MEASUREMENT.fullmatch, distinct))
        if measured and (separator == "," or any(len(text.partition(mark)[2]) > 3 for text in distinct)):
            types[position] = _NUMBER
        elif all(len(text) < 7 and text.isascii() for text in distinct):
            types[position] = _SHORT
    return types


def _pieces(body: bytes, start: int) -> list[memoryview]:
    """Runs of whole lines."""
    pieces: list[memoryview] = []
    while start < len(body) or not pieces:
        end = body.find(b"\n", start + _PIECE_BYTES) + 1 or len(body)
        pieces.append(memoryview(body)[start:end])
        start = end
    return pieces


def _parse_in_parallel(pieces: list[memoryview], separator: str, mark: str, types: list[str]) -> list[Labels | Floats]:
    if len(pieces) > 1:
        # A cut inside quotation marks, or a value unlike the sample, leaves it to the plain way below.
        with suppress(ValueError), ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
            parts = pool.map(lambda piece: _parse([piece], separator, mark, types), pieces)
            return [_tidy(join(columns)) for columns in zip(*parts, strict=True)]
    return list(map(_tidy, _parse(pieces, separator, mark, [_TEXT] * len(types))))


def _parse(pieces: list[memoryview], separator: str, mark: str, types: list[str]) -> list[Labels | Floats]:
    dtypes: Any = dict(enumerate(types))
    gaps: Any = {at: _GAPS for at, kind in enumerate(types) if kind == _NUMBER}
    # A full row in front fixes the width, and its text stops pandas from making a number of 007.
    ruler = separator.join("0" if kind == _NUMBER else "-" for kind in types).encode()
    content = b"".join([ruler, b"\n", *pieces])
    frame = pd.read_csv(
        io.BytesIO(content),
        sep=r"\s+" if separator == " " else separator,
        header=None,
        decimal=mark,
        dtype=dtypes,
        keep_default_na=False,
        na_values=gaps,
        na_filter=bool(gaps),
        skip_blank_lines=False,
        skipinitialspace=b'"' in content,
    )
    return [_column(frame[at], kind)[1:] for at, kind in enumerate(types)]


def _column(column: pd.Series, kind: str) -> Labels | Floats:
    if kind == _NUMBER:
        return column.to_numpy(dtype=np.float64)
    if kind == _SHORT:
        # Eight bytes are one integer, which is far quicker to look up than a text.
        places, distinct = pd.factorize(np.ascontiguousarray(column, dtype=_SHORT).view(np.uint64))
        texts = distinct.view(_SHORT).tolist()
        if max(map(len, texts)) == 8:
            raise ValueError("a text may have been cut short")
        return Labels(texts=[text.decode() for text in texts], codes=places.astype(np.min_scalar_type(-len(texts))))
    texts, codes = column.cat.categories.tolist(), column.cat.codes.to_numpy()
    return Labels.of(["", *texts], codes.astype(np.int32) + 1) if codes.min() < 0 else Labels(texts=texts, codes=codes)


def _tidy(column: Labels | Floats) -> Labels | Floats:
    if isinstance(column, Labels):
        return Labels.of((tidy(unescape(text.lstrip(" "))) for text in column.texts), column.codes)
    return column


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
