"""Columns that say whether a response was correct."""

import re

from stanpsych.tables.cells import Cells
from stanpsych.tables.columns import Mask, matching
from stanpsych.tables.names import key
from stanpsych.tables.words import loosely

_ACCURACY_NAMES = ("correct", "accuracy", "acc", "iscorrect", "corr", "hit", "accurate", "wascorrect", "correctness")
_ERROR_NAME = re.compile(r"(?:is|was)?(?:err(?:or)?|incorrect|wrong|mistake)s?(?:trial)?")
_YES, _NO = ("1", "true", "yes"), ("0", "false", "no")
RIGHT_WORDS, WRONG_WORDS = ("correct", "hit"), ("error", "incorrect", "wrong", "miss")


def names_errors(header: str) -> bool:
    return bool(_ERROR_NAME.fullmatch(key(header)))


def is_accuracy(header: str) -> bool:
    return key(header) in _ACCURACY_NAMES or header.lower().endswith((".corr", ".acc")) or names_errors(header)


def right_in(cells: Cells, name: str, header: str, rows: Mask) -> Mask | None:
    """Where a column says correct, if it says correct or wrong in all these rows."""
    yes, no = (_NO, _YES) if names_errors(header) else (_YES, _NO)
    right, wrong = (
        matching(cells.labels(name), lambda text, own=own: loosely(text) in own)  # type: ignore[misc]
        for own in (yes + RIGHT_WORDS, no + WRONG_WORDS)
    )
    return right if (right | wrong)[rows].all() else None
