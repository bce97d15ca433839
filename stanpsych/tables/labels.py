"""Columns of text. Each distinct text is held once, so work on it does not grow with the rows."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from stanpsych.tables.numerals import spell

type Mask = NDArray[np.bool_]
type Floats = NDArray[np.float64]
type Integers = NDArray[np.integer[Any]]
type Rows = Mask | Integers | slice


_DIGITS = re.compile(r"[0-9]+")


@dataclass(frozen=True, kw_only=True)
class Labels:
    texts: list[str]
    """Distinct. An empty cell is ''."""
    codes: Integers
    """For each row, a position in `texts`."""

    @classmethod
    def of(cls, texts: Iterable[str], codes: Integers) -> Self:
        """Like the constructor, but `texts` may repeat."""
        positions: dict[str, int] = {}
        moved = np.array([positions.setdefault(text, len(positions)) for text in texts], dtype=np.int32)
        return cls(texts=list(positions), codes=codes if len(positions) == len(moved) else moved[codes])

    @classmethod
    def joined(cls, parts: Sequence["Labels"]) -> Self:
        positions: dict[str, int] = {}
        moves = [[positions.setdefault(text, len(positions)) for text in part.texts] for part in parts]
        smallest = np.min_scalar_type(-len(positions) - 1)
        codes = [np.array(moved, dtype=smallest).take(part.codes) for part, moved in zip(parts, moves, strict=True)]
        return cls(texts=list(positions), codes=np.concatenate(codes))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Rows) -> "Labels":
        return Labels(texts=self.texts, codes=pick(self.codes, rows))

    def at(self, row: int) -> str:
        return str(self.texts[self.codes[row]])

    def where(self, test: Callable[[str], object]) -> Mask:
        passed = np.array([bool(test(text)) for text in self.texts], dtype=bool)
        return passed.take(self.codes) if passed.any() else np.zeros(len(self.codes), dtype=bool)

    def counts(self) -> Integers:
        return np.bincount(self.codes, minlength=len(self.texts))

    def used(self) -> list[str]:
        return [self.texts[code] for code in np.flatnonzero(self.counts()).tolist()]

    def ranks(self) -> Integers:
        """Each row's place in natural order, where p2 comes before p10."""
        keys = list(map(natural_key, self.texts))
        return np.argsort(sorted(range(len(keys)), key=keys.__getitem__)).take(self.codes)

    def to_array(self) -> Any:
        """A pandas array of text, in which empty cells are missing."""
        return pd.array([text or None for text in self.texts], dtype="str").take(self.codes)


def pick[T: np.generic](values: NDArray[T], rows: Rows) -> NDArray[T]:
    """`values[rows]`, by the quicker way where `rows` are positions."""
    return values[rows] if isinstance(rows, slice) or rows.dtype == bool else values.take(rows)


def as_labels(column: Labels | Floats) -> Labels:
    if isinstance(column, Labels):
        return column
    codes, distinct = pd.factorize(column)
    return Labels.of(["", *map(spell, distinct.tolist())], codes + 1)


def join(columns: Sequence[Labels | Floats]) -> Labels | Floats:
    numbers = [column for column in columns if not isinstance(column, Labels)]
    return np.concatenate(numbers) if len(numbers) == len(columns) else Labels.joined(list(map(as_labels, columns)))


def natural_key(text: str) -> tuple[str, str]:
    return _DIGITS.sub(lambda digits: digits[0].zfill(30), text.casefold()), text


def tidy(text: str) -> str:
    """Remove the differences that nobody can see."""
    return unicodedata.normalize("NFC", text.strip())


def loosely(text: str) -> str:
    """Remove the differences that are usually slips of typing."""
    return unicodedata.normalize("NFKC", text).casefold().removesuffix(".0").rstrip(".") or text


def listed(items: Iterable[object], most: int = 6, quote: str = "'") -> str:
    texts = [str(item) for item in items]
    shown = ", ".join(f"{quote}{text if len(text) <= 60 else text[:57] + '...'}{quote}" for text in texts[:most])
    return shown if len(texts) <= most else f"{shown} and {len(texts) - most:,} more"
