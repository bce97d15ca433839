"""Columns of text. Each distinct text is held once, so work on it does not grow with the rows."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

type Mask = NDArray[np.bool_]
type Floats = NDArray[np.float64]
type Integers = NDArray[np.integer[Any]]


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
    def constant(cls, text: str, rows: int) -> Self:
        return cls(texts=[text], codes=np.zeros(rows, dtype=np.int8))

    @classmethod
    def joined(cls, parts: Sequence["Labels"]) -> Self:
        starts = np.cumsum([0, *(len(part.texts) for part in parts)])
        codes = np.concatenate([part.codes + start for part, start in zip(parts, starts, strict=False)])
        return cls.of((text for part in parts for text in part.texts), codes)

    def __getitem__(self, rows: Mask | Integers) -> "Labels":
        return Labels(texts=self.texts, codes=self.codes[rows])

    def at(self, row: int) -> str:
        return str(self.texts[self.codes[row]])

    def where(self, test: Callable[[str], object]) -> Mask:
        passed = np.array([bool(test(text)) for text in self.texts], dtype=bool)
        return passed[self.codes] if passed.any() else np.zeros(len(self.codes), dtype=bool)

    def used(self) -> list[str]:
        return [self.texts[code] for code in np.flatnonzero(np.bincount(self.codes))]

    def ranks(self) -> Integers:
        """Each row's place in natural order, where p2 comes before p10."""
        order = sorted(range(len(self.texts)), key=lambda code: natural_key(self.texts[code]))
        return np.argsort(order)[self.codes]

    def to_array(self) -> Any:
        """A pandas array of text, in which empty cells are missing."""
        return pd.array([text or None for text in self.texts], dtype="str").take(self.codes)


def natural_key(text: str) -> tuple[list[tuple[int, str]], str]:
    parts = re.split(r"([0-9]+)", text.casefold())
    digits = [part.lstrip("0") for part in parts]
    return [(len(digits[at]), digits[at]) if at % 2 else (0, part) for at, part in enumerate(parts)], text


def tidy(text: str) -> str:
    """Remove the differences that nobody can see."""
    return unicodedata.normalize("NFC", text.strip())


def loosely(text: str) -> str:
    """Remove the differences that are usually slips of typing."""
    return unicodedata.normalize("NFKC", text).casefold().rstrip(".") or text


def listed(items: Iterable[object], most: int = 6, quote: str = "'") -> str:
    texts = [str(item) for item in items]
    shown = ", ".join(
        f"{quote}{text if len(text) <= 60 else text[:57] + '...'}{quote}" for text in texts[:most]
    )
    return shown if len(texts) <= most else f"{shown} and {len(texts) - most:,} more"
