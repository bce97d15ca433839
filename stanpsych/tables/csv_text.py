"""Our own CSV files, in which a user's text stays text when a spreadsheet opens it.

Text that a spreadsheet would run as a formula gets an apostrophe in front. So does text that only looks
as if it had been given one, which makes the escape reversible.
"""

import csv
import io
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any, TextIO

import pandas as pd

_FORMULA = re.compile(r"'*(?:\s*[=+\-@]|[\t\r])")
_LABELS = ("participant", "session", "parameter", "level", "label", "fit", "model", "simulated", "fitted", "problem")
_SIGNED_NUMBER = re.compile(r"[+-][0-9]+(?:\.[0-9]+)?")


def escape(value: Any) -> Any:
    if isinstance(value, str) and _FORMULA.match(value) and not _SIGNED_NUMBER.fullmatch(value):
        return "'" + value
    return value


def unescape(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def write_csv(frame: pd.DataFrame, destination: str | Path | TextIO) -> None:
    """Write UTF-8 without the index, with every digit of each number."""
    safe = frame.rename(columns=escape)
    texts = list(safe.columns)
    for position, (_, column) in enumerate(frame.items()):
        if not pd.api.types.is_numeric_dtype(column):
            texts += (distinct := list(column.dropna().unique()))
            if any(escape(value) is not value for value in distinct):
                safe.isetitem(position, column.astype(object).map(escape).to_numpy())
    # Minimal quoting would leave a carriage return bare, where it starts a new row.
    quoting: Any = csv.QUOTE_NONNUMERIC if any("\r" in str(text) for text in texts) else csv.QUOTE_MINIMAL
    target: Any = destination
    if isinstance(destination, io.TextIOWrapper):  # Its own encoding is the locale's.
        destination.flush()
        target = destination.buffer
    safe.to_csv(target, index=False, lineterminator="\n", quoting=quoting)


def read_csv_back(path: str | Path | TextIO, text_columns: Collection[str] = ()) -> pd.DataFrame:
    """Read what `write_csv` wrote. Only an empty cell is missing, and `text_columns` are never numbers."""
    frame = pd.read_csv(
        path,
        dtype={escape(name): "str" for name in text_columns},
        keep_default_na=False,
        na_values=[""],
        skip_blank_lines=False,
        low_memory=False,
    ).rename(columns=unescape)
    for name, column in frame.items():
        if isinstance(column.dtype, pd.StringDtype):
            escaped = {text: unescape(text) for text in column.dropna().unique() if text.startswith("'")}
            frame[name] = column.replace(escaped)
    return frame


def read_results(path: Path) -> pd.DataFrame:
    """A table of a study or a comparison, in which an empty label is text too."""
    table = read_csv_back(path, _LABELS)
    return table.fillna({name: "" for name in _LABELS if name in table})
