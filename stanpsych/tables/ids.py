"""Whether a file's columns leave it in doubt who is who."""

import re
from collections.abc import Collection, Mapping

import numpy as np

from stanpsych.tables.accuracy import is_accuracy
from stanpsych.tables.columns import TextOrNumbers, as_categorical, used_texts
from stanpsych.tables.doubts import Doubt, Way, column_way
from stanpsych.tables.functions_of import combined, is_constant_within
from stanpsych.tables.names import key
from stanpsych.tables.numerals import TRUTH
from stanpsych.tables.words import listed

_NAMED_LIKE_ONE = re.compile(
    r"(?i)su?b+j|^sub(?![a-z])|partic|person|worker|sona|prolific|respondent|patient|child|user|proband|teilnehmer"
    r"|(?<![a-z])(?:p?p?id|pp|vp|vpn|ss)(?![a-z])|(?-i:[a-z](?:ID|Id))$|^result_number$"
)
_VAGUE_NAMES = ("name", "code", "initials", "uuid")
_DESIGN = re.compile(
    r"(?i)block|cond|sess|run|phase|list|task|practi[cs]e|trial|loop|\.this|group|stim|item|set|type|level|onset"
)
_SAMPLES = ("group", "grp", "groupid", "cohort", "study", "experiment", "exp", "site", "lab", "diagnosis", "sample")
_FEWEST_TRIALS = 5

type Columns = Mapping[str, TextOrNumbers]


def doubt_about_ids(columns: Columns, headers: Mapping[str, str], used: Collection[str]) -> list[Doubt]:
    """`headers` are the recognised columns. The user's formulas have `used` some others, which are then no ids."""
    if (own := headers.get("participant")) is None:
        ways = _like_ids(columns, headers, used)
        question = "No column is known to name the participant, but one may."
        return [Doubt(question, [*ways, column_way("participant", "", "one person")])] if ways else []
    # An `id` may as well number the rows or the items.
    if key(own) == "id" and not _comes_in_runs(_codes(columns[own])) and (ways := _like_ids(columns, headers, used)):
        return [Doubt(f"Does '{own}' name the participant, or does another column?", [*ways, _way(columns, own)])]
    return _doubt_about_samples(columns, own)


def _codes(column: TextOrNumbers) -> np.ndarray:
    return np.asarray(as_categorical(column).codes)


def _way(columns: Columns, name: str) -> Way:
    values = list(filter(None, used_texts(as_categorical(columns[name]))))
    return column_way("participant", name, f"{len(values):,} people: {listed(values, 3)}")


def _like_ids(columns: Columns, headers: Mapping[str, str], used: Collection[str]) -> list[Way]:
    """The likeliest first."""
    # Online, a session's id is often all that there is of a person's.
    taken = [header for name, header in headers.items() if (name, key(header)) != ("session", "sessionid")]
    free = {name: as_categorical(one) for name, one in columns.items() if name not in (*taken, *used)}
    designs = [own for name in free if _DESIGN.search(name) and _comes_in_runs(own := _codes(free[name]))]
    designs += [_codes(columns[headers[name]]) for name in ("list", "session") if name in headers]
    trial = _codes(columns[headers["trial"]]) if "trial" in headers else None
    found = []
    for name, column in free.items():
        filled = np.asarray(column != "")
        own, values = _codes(column)[filled], used_texts(column[filled])
        is_flag = is_accuracy(name) or all(value.lower() in TRUTH for value in values)
        if is_flag or not 1 < len(values) <= len(own) / 2 or filled.mean() < 0.5:
            continue
        named = bool(_NAMED_LIKE_ONE.search(name)) and not re.search(r"(?i)stim|item|trial|node|screen|block", name)
        unexplained = key(name) in _VAGUE_NAMES or not (
            _DESIGN.search(name) or any(is_constant_within(_codes(column), [one]) for one in designs)
        )
        if named or (unexplained and (_comes_in_runs(own) or (trial is not None and _restarts(trial[filled], own)))):
            found.append((not named, -len(values), name))
    return [_way(columns, name) for *_, name in sorted(found)]


def _doubt_about_samples(columns: Columns, header: str) -> list[Doubt]:
    """Each group's people may be numbered from 1."""
    for name in (name for name in columns if key(name) in _SAMPLES):
        filled = np.asarray((as_categorical(columns[name]) != "") & (as_categorical(columns[header]) != ""))
        ids, samples = _codes(columns[header])[filled], _codes(columns[name])[filled]
        pairs = combined([ids, samples], len(ids))
        if len(ids) and not is_constant_within(samples, [ids]) and _comes_in_runs(pairs):
            apart = column_way("participant", f"{name}+{header}", f"{pairs.max() + 1:,} people")
            question = f"The same '{header}' is in more than one '{name}'. Is it one person?"
            return [Doubt(question, [apart, _way(columns, header)])]
    return []


def _comes_in_runs(codes: np.ndarray) -> bool:
    """Each value fills one stretch of rows."""
    edges = np.flatnonzero(np.diff(codes.astype(np.int64), prepend=-1, append=-1))
    long = np.diff(edges) >= _FEWEST_TRIALS
    return len(long) == len(np.unique(codes)) and bool(long.sum() >= max(2, len(long) / 2))


def _restarts(trial: np.ndarray, codes: np.ndarray) -> bool:
    """Trial numbers repeat, but never for one value."""
    counts = [combined(columns, len(trial)).max() + 1 for columns in ([trial], [trial, codes])]
    return bool(
        _FEWEST_TRIALS <= counts[0] <= len(trial) * 0.6
        and counts[1] == len(trial)
        and len(set(codes)) * counts[0] < 2 * len(trial)
    )
