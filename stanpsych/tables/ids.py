"""Columns that behave like a participant's id, in a file that names none."""

import re
from collections.abc import Collection, Mapping

import numpy as np

from stanpsych.tables.accuracy import is_accuracy
from stanpsych.tables.columns import TextOrNumbers, as_categorical, used_texts
from stanpsych.tables.doubts import Doubt, column_way
from stanpsych.tables.functions_of import combined, is_constant_within
from stanpsych.tables.numerals import TRUTH
from stanpsych.tables.words import listed

_NAMED_LIKE_ONE = re.compile(
    r"(?i)su?b+j|^sub(?![a-z])|partic|person|worker|sona|prolific|respondent|patient|child|user|proband|teilnehmer"
    r"|(?<![a-z])(?:p?p?id|pp|vp|vpn|ss)(?![a-z])|(?-i:[a-z](?:ID|Id))$|^result_number$"
)
_DESIGN = re.compile(
    r"(?i)block|cond|sess|run|phase|list|task|practi[cs]e|trial|loop|\.this|group|stim|item|set|type|level|onset"
)
_FEWEST_TRIALS = 5


def doubt_about_ids(
    columns: Mapping[str, TextOrNumbers], headers: Mapping[str, str], used: Collection[str]
) -> list[Doubt]:
    """`headers` are the recognised columns. The user's formulas have `used` some others, which are then no ids."""
    if "participant" in headers:
        return []
    free = {name: as_categorical(one) for name, one in columns.items() if name not in (*headers.values(), *used)}
    codes = {name: np.asarray(one.codes) for name, one in free.items()}
    designs = [own for name, own in codes.items() if _DESIGN.search(name) and _comes_in_runs(own)]
    designs += [
        np.asarray(as_categorical(columns[headers[name]]).codes) for name in ("list", "session") if name in headers
    ]
    trial = np.asarray(as_categorical(columns[headers["trial"]]).codes) if "trial" in headers else None
    found = []
    for name, column in free.items():
        filled = np.asarray(column != "")
        own, values = codes[name][filled], used_texts(column[filled])
        is_flag = is_accuracy(name) or all(value.lower() in TRUTH for value in values)
        if is_flag or not 1 < len(values) <= len(own) / 2 or filled.mean() < 0.5:
            continue
        named = bool(_NAMED_LIKE_ONE.search(name)) and not re.search(r"(?i)stim|item|trial|node|screen|block", name)
        unexplained = not _DESIGN.search(name) and not any(is_constant_within(codes[name], [one]) for one in designs)
        if named or (unexplained and (_comes_in_runs(own) or (trial is not None and _restarts(trial[filled], own)))):
            found.append(
                (
                    not named,
                    -len(values),
                    column_way("participant", name, f"{len(values):,} people: {listed(values, 3)}"),
                )
            )
    if not found:
        return []
    ways = [way for *_, way in sorted(found, key=lambda one: one[:2])]
    return [
        Doubt(
            "No column is known to name the participant, but one may.",
            [*ways, column_way("participant", "", "one person")],
        )
    ]


def _comes_in_runs(codes: np.ndarray) -> bool:
    """Each value fills one stretch of rows."""
    edges = np.flatnonzero(np.diff(codes.astype(np.int64), prepend=-1, append=-1))
    return len(edges) - 1 == len(np.unique(codes)) > 1 and bool(np.median(np.diff(edges)) >= _FEWEST_TRIALS)


def _restarts(trial: np.ndarray, codes: np.ndarray) -> bool:
    """Trial numbers repeat, but never for one value."""
    counts = [combined(columns, len(trial)).max() + 1 for columns in ([trial], [trial, codes])]
    return bool(
        _FEWEST_TRIALS <= counts[0] <= len(trial) * 0.6
        and counts[1] == len(trial)
        and len(set(codes)) * counts[0] < 2 * len(trial)
    )
