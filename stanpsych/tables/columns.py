"""A column of cells is numbers, or categorical text in which an empty cell is ''.

Work on text is done once for each distinct value, so it does not grow with the rows.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from stanpsych.tables.numerals import spell
from stanpsych.tables.words import natural_key

type Mask = NDArray[np.bool_]
type Floats = NDArray[np.float64]
type Integers = NDArray[np.integer[Any]]
type TextOrNumbers = pd.Categorical | Floats


def categorical(texts: Iterable[str], codes: Integers) -> pd.Categorical:
    """Each row's code is a position in `texts`, which may repeat."""
    moved, distinct = pd.factorize(np.array(list(texts), dtype=object))
    return pd.Categorical.from_codes(moved[codes], pd.Index(distinct, dtype=object), validate=False)


def as_categorical(column: TextOrNumbers) -> pd.Categorical:
    if isinstance(column, pd.Categorical):
        return column
    codes, distinct = pd.factorize(column)
    return categorical(["", *map(spell, distinct.tolist())], codes + 1)


def as_text(column: pd.Categorical) -> Any:
    """A pandas array of text, in which empty cells are missing."""
    return pd.array([text or None for text in column.categories], dtype="str").take(column.codes)


def join(columns: Sequence[TextOrNumbers]) -> TextOrNumbers:
    numbers = [column for column in columns if not isinstance(column, pd.Categorical)]
    if len(numbers) == len(columns):
        return np.concatenate(numbers)
    texts = list(map(as_categorical, columns))
    starts = np.cumsum([0, *(len(one.categories) for one in texts)])
    codes = np.concatenate([start + one.codes for start, one in zip(starts, texts, strict=False)])
    return categorical((text for one in texts for text in one.categories), codes)


def paired(first: pd.Categorical, second: pd.Categorical) -> pd.Categorical:
    """As first/second, and empty where either is."""
    codes, pairs = pd.factorize(first.codes.astype(np.int64) * len(second.categories) + second.codes)
    texts = (
        (first.categories[pair // len(second.categories)], second.categories[pair % len(second.categories)])
        for pair in pairs
    )
    return categorical((f"{one}/{other}" if one and other else "" for one, other in texts), codes)


def matching(column: pd.Categorical, test: Callable[[str], object]) -> Mask:
    passes = np.array([bool(test(text)) for text in column.categories], dtype=bool)
    return np.asarray(passes.take(column.codes))


def used_texts(column: pd.Categorical) -> list[str]:
    return list(column.categories[np.flatnonzero(np.bincount(column.codes))])


def natural_ranks(column: pd.Categorical) -> Integers:
    """Each row's place in natural order, where p2 comes before p10."""
    keys = list(map(natural_key, column.categories))
    return np.argsort(sorted(range(len(keys)), key=keys.__getitem__)).take(column.codes)
