"""Which rows are trials to fit, and why the others are not."""

import re
from collections.abc import Sequence

import numpy as np

from stanpsych.errors import InputError
from stanpsych.model.file import Model
from stanpsych.tables.cells import Cells
from stanpsych.tables.choices import NO_CHOICE
from stanpsych.tables.labels import Mask, loosely, tidy
from stanpsych.tables.numerals import TRUTH, readings

_FLAGS = TRUTH | {"1": 1.0, "1.0": 1.0, "0": 0.0, "0.0": 0.0}
_PSYCHOPY_TRIAL = re.compile(r"\.(?:started|thisN|thisTrialN)$")


class Selection:
    """The rows still in, with an account of the rest."""

    def __init__(self, cells: Cells) -> None:
        self.kept: Mask = np.ones(len(cells), dtype=bool)
        self.left_out = dict(cells.left_out)
        self._title = cells.title

    def leave_out(self, rows: Mask, reason: str) -> None:
        if count := int(np.count_nonzero(rows & self.kept)):
            self.kept = self.kept & ~rows
            self.left_out[reason] = count
        if not self.kept.any():
            reasons = "; ".join(f"{count:,}: {reason}" for reason, count in self.left_out.items())
            raise InputError(f"{self._title}: no trials are left. Left out {reasons}.")


def unanswered(model: Model, cells: Cells, responses: Sequence[str], codes: Sequence[str]) -> Mask:
    missed = np.zeros(len(cells), dtype=bool)
    for name in responses:
        column = model.columns()[name]
        missed |= cells.missing(name, NO_CHOICE) if column.type == "choice" else cells.missing(name)
        if codes:
            missed |= has_code(cells, name, codes)
        if column.type == "response_time":
            missed |= cells.parsed(name) == 0
        elif isinstance(column.options, tuple) and len(column.options) > 2:
            # Where there is a deck 4, a 0 is no deck.
            zero = cells.labels(name).where(lambda text: readings(text)[0] == 0)
            for _, span in cells.by_source if zero.any() else ():
                people = cells.labels("participant").codes[span]
                missed[span] |= _timeouts(cells.parsed(name)[span], people, len(column.options))
    return missed


def has_code(cells: Cells, name: str, codes: Sequence[str]) -> Mask:
    """Where a cell holds one of the codes of --missing."""
    words = {loosely(tidy(code)) for code in codes}
    numbers = [readings(word)[0] for word in words]
    found = np.isin(cells.parsed(name), numbers)
    return found | cells.labels(name).where(lambda text: loosely(text) in words) if np.isnan(numbers).any() else found


def _timeouts(values: np.ndarray, people: np.ndarray, options: int) -> Mask:
    """Zeros, if everyone who has one also chose the last option, and so counts from 1."""
    zero = values == 0
    return np.asarray(zero & np.isin(people[zero], people[values == options]).all())


def not_trials(cells: Cells, missed: Mask) -> Mask:
    """Rows without a response that the file shows to be instructions, pauses and the like."""
    other = np.zeros(len(cells), dtype=bool)
    if not missed.any():
        return other
    for name in ("participant", "trial"):
        if name in cells:
            other |= cells.blank(name) if name == "participant" else cells.missing(name)
    # PsychoPy stamps each part of a trial, answered or not.
    stamps = [cells.blank(name) for name in cells.columns if _PSYCHOPY_TRIAL.search(name)]
    if stamps := [blank for blank in stamps if np.count_nonzero(blank & ~missed) < np.count_nonzero(~missed) / 2]:
        other |= np.sum(stamps, axis=0) > len(stamps) / 2
    if "trial_type" in cells and "time_elapsed" in cells:  # jsPsych names each row's plugin.
        plugins = cells.labels("trial_type").codes
        other |= ~np.isin(plugins, plugins[~missed])
    return other & missed


def read_flags(cells: Cells, name: str, rows: Mask) -> Mask:
    flags = cells.worded(name, _FLAGS)
    cells.refuse(name, np.isnan(flags), f"{{}} is not true or false. To ignore the column, give --column {name}=", rows)
    return np.asarray(flags == 1)
