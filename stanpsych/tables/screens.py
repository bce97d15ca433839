"""Rows that are instructions, fixations and other screens, and not trials."""

import re
from collections import Counter
from collections.abc import Collection

import numpy as np
import pandas as pd

from stanpsych.tables.cells import Cells
from stanpsych.tables.columns import Mask, matching
from stanpsych.tables.doubts import Doubt, where_way
from stanpsych.tables.functions_of import combined
from stanpsych.tables.programs import KINDS, NO_TRIAL, PROGRAMS, present, program_of

_PSYCHOPY_TRIAL = re.compile(r"\.(?:started|thisN|thisTrialN)$")
_JSPSYCH_OWN = ("participant", "session", "file", "trial", "stimulus", "trial_type", "time_elapsed", "plugin_version")
_MOST_KINDS, _FEWEST_TAGGED, _FEWEST_OF_A_KIND = 12, 0.6, 5


def headers_of(cells: Cells) -> dict[str, str]:
    """Each column by its header in the file."""
    renamed = {name: header for source in cells.sources for name, header in source.headers.items() if name in cells}
    return {renamed.get(name, name): name for name in cells.columns}


def not_trials(cells: Cells, missed: Mask) -> Mask:
    """Those that the file itself shows to be something else."""
    headers, other = headers_of(cells), np.zeros(len(cells), dtype=bool)
    program = program_of(headers)
    if program and program.takes_answers:
        column, values = program.takes_answers
        other |= ~matching(cells.labels(headers[present([column], headers)[0]]), re.compile(values).fullmatch)
        other |= _other_screens_of_a_trial(cells, ~other, missed)
    if program is PROGRAMS["jsPsych"]:
        other |= _untagged(cells, ~missed)
    answered = ~missed & ~other
    if not missed.any() or not answered.any():
        return other
    for name in ("participant", "trial"):
        if name in cells:
            gap = cells.blank(name) if name == "participant" else cells.missing(name)
            # E-Prime's rows for a whole block have no trial number, and then the numbered rows are the others.
            other |= missed & (~gap if gap[answered].all() else gap)
    # PsychoPy stamps each part of a trial, answered or not.
    stamps = [cells.blank(name) for name in cells.columns if _PSYCHOPY_TRIAL.search(name)]
    if stamps := [blank for blank in stamps if blank[answered].mean() < 0.5]:
        other |= missed & (np.sum(stamps, axis=0) > len(stamps) / 2)
    shown = ["stimulus"] * (program is PROGRAMS["jsPsych"])
    for header in present([*(program.kinds if program else ()), *KINDS, *shown], headers):
        kinds = cells.labels(headers[header])
        # A rare condition or item may just have timed out each time.
        unanswerable = matching(kinds, NO_TRIAL.search) | (np.bincount(kinds.codes)[kinds.codes] >= _FEWEST_OF_A_KIND)
        unanswerable |= program is not None and header not in shown
        other |= unanswerable & ~np.isin(kinds.codes, kinds.codes[answered])
    return other


def _other_screens_of_a_trial(cells: Cells, rows: Mask, missed: Mask) -> Mask:
    """In Gorilla a fixation ends by a time limit too. A trial timed out only if none of its screens was answered."""
    if "trial" not in cells:
        return np.zeros(len(cells), dtype=bool)
    names = combined([cells.labels(name).codes for name in ("participant", "trial")], len(cells))
    trial = np.cumsum(np.diff(names, prepend=-1) != 0)
    is_first = ~pd.Series(np.where(rows, trial, -1)).duplicated().to_numpy()
    return np.asarray(rows & missed & (np.isin(trial, trial[rows & ~missed]) | ~is_first))


def _untagged(cells: Cells, answered: Mask) -> Mask:
    """jsPsych's trials carry the experimenter's tags. A screen with none, which nobody saw twice, is an instruction."""
    blanks = [cells.missing(name) for name in cells.columns if name not in _JSPSYCH_OWN]
    tags = [blank for blank in blanks if answered.any() and 0 < blank[answered].mean() <= 1 - _FEWEST_TAGGED]
    shown = next((name for name in ("stimulus", "stimulus_unused") if name in cells), None)
    if not tags or not shown:
        return np.zeros(len(cells), dtype=bool)
    screens = combined(
        [cells.labels(name).codes for name in ("participant", "session", shown) if name in cells], len(cells)
    )
    untagged = answered & np.all(tags, axis=0) & (np.bincount(screens)[screens] == 1)
    return np.asarray(untagged & matching(cells.labels(shown), lambda text: not text or " " in text))


def doubt_about_kinds(cells: Cells, rows: Mask, tested: Collection[str]) -> list[Doubt]:
    """`rows` are about to be taken as answered trials. A column that a filter has `tested` is settled."""
    headers = headers_of(cells)
    program = program_of(headers)
    own = present(program.kinds, headers) if program else []
    candidates = dict.fromkeys([*own, *present(KINDS, headers)])
    chosen = any(headers[header] in tested for header in candidates)
    for header in (header for header in candidates if headers[header] not in tested):
        counts = Counter(np.asarray(cells.labels(headers[header])[rows]))
        screens = [kind for kind in counts if NO_TRIAL.search(kind)]
        if not 1 < len(counts) <= _MOST_KINDS * (1 + 3 * bool(screens)) or not (
            screens or (header in own and not chosen)
        ):
            continue
        likely = [kind for kind, _ in counts.most_common() if kind not in screens]
        groups = [likely] * bool(screens and likely) + [[kind] for kind in likely] + [list(counts)]
        ways = [
            where_way(header, group, f"{sum(counts[kind] for kind in group):,} rows")
            for group in dict.fromkeys(map(tuple, groups))
        ]
        kinds = ", ".join(f"'{kind}' ({count:,})" for kind, count in counts.most_common(_MOST_KINDS))
        return [
            Doubt(f"The rows with a response are of several kinds, by '{header}': {kinds}. Which are trials?", ways)
        ]
    return []
