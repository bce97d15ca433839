"""Which rows are trials to fit, and why the others are not."""

import numpy as np

from stanpsych.errors import InputError
from stanpsych.tables.cells import Cells
from stanpsych.tables.columns import Mask
from stanpsych.tables.numerals import TRUTH

_FLAGS = TRUTH | {"1": 1.0, "1.0": 1.0, "0": 0.0, "0.0": 0.0}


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


def read_flags(cells: Cells, name: str, rows: Mask) -> Mask:
    flags = cells.worded(name, _FLAGS)
    cells.refuse(name, np.isnan(flags), f"{{}} is not true or false. To ignore the column, give --column {name}=", rows)
    return np.asarray(flags == 1)
