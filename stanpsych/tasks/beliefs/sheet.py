"""One of a study's files, as it is being read."""

from typing import Any

import numpy as np
import pandas as pd

from stanpsych.errors import InputError
from stanpsych.options import ReadOptions
from stanpsych.tables.aliases import PARTICIPANT
from stanpsych.tables.cells import Cells
from stanpsych.tables.columns import Mask, matching, used_texts
from stanpsych.tables.files import read_cells
from stanpsych.tables.filters import Filter
from stanpsych.tables.names import Wanted
from stanpsych.tables.no_response import has_code
from stanpsych.tables.people import identify
from stanpsych.tables.recognition import missing_column
from stanpsych.tables.selection import Selection
from stanpsych.tasks.beliefs.study import ANSWER_COLUMNS, WHO


def _optional(name: str, aliases: str = "", fallbacks: str = "") -> Wanted:
    return Wanted(name=name, aliases=tuple(aliases.split()), fallbacks=tuple(fallbacks.split()), required=False)


_ITEM = Wanted(name="item", aliases=("item_id", "item_name"), fallbacks=("tag", "question", "stimulus", "scenario"))
_BIN = _optional("bin", "bin_num bin_nr bin_no bin_number bin_index", "chosen_bin")
WANTED = {
    "sliders": [PARTICIPANT, _ITEM, _BIN, _optional("rating", "ratings slider slider_value", "response value answer")],
    "numbers": [PARTICIPANT, _ITEM, _BIN, _optional("number", "estimate", "response value answer")],
    "comparisons": [
        PARTICIPANT,
        _ITEM,
        _optional("low_bin", "lower_bin", "low"),
        _optional("high_bin", "higher_bin upper_bin", "high"),
        _optional("chose_high", "chose_higher", "chosen_higher"),
        _optional("chosen_bin"),
        _optional("unchosen_bin", "other_bin"),
    ],
    "bins": [
        _ITEM,
        _BIN,
        _optional("label"),
        _optional("lower", "lower_edge", "min low from"),
        _optional("upper", "upper_edge", "max high to"),
        _optional("value", "midpoint"),
    ],
}


def _tasks_in(cells: Cells) -> list[str]:
    """What `read` and `simulate` print holds every task's answers, told apart by a column `task`."""
    named = used_texts(cells.labels("task")) if "task" in cells else []
    return named if set(named) <= ANSWER_COLUMNS.keys() else []


class Sheet:
    def __init__(self, name: str, data: Any, options: ReadOptions) -> None:
        self.name, self._codes = name, options.missing
        own = {column.name for column in WANTED[name]}
        chosen = {column: header for column, header in options.column.items() if column in own}
        # The file of bins is written by hand, so it goes by its own names.
        self.cells: Cells = read_cells(
            data, WANTED[name], options.model_copy(update={"column": {} if name == "bins" else chosen})
        )
        self.has_participants = "participant" in self.cells
        if name != "bins":
            self.cells = identify(self.cells, options.same_id)
        self.selection = Selection(self.cells)
        self.tasks = _tasks_in(self.cells)
        if name in self.tasks:
            self.selection.kept = matching(self.cells.labels("task"), name.__eq__)
        if self.tasks and name not in self.tasks:
            return
        if name != "bins" and options.drop:
            self.selection.leave_out(Filter("drop", options.drop, self.cells).holds(self.kept), "removed by --drop")
        if name != "bins" and options.where:
            wanted = Filter("where", options.where, self.cells).holds(self.kept)
            self.selection.leave_out(~wanted, "not selected by --where")

    @property
    def kept(self) -> Mask:
        return self.selection.kept

    def require(self, *names: str) -> None:
        for column in WANTED[self.name]:
            if column.name in names and column.name not in self.cells:
                raise missing_column(column, self.cells.title, list(self.cells.columns))

    def unanswered(self, column: str) -> Mask:
        return self.cells.missing(column) | has_code(self.cells, column, self._codes)

    def table(self, *numeric: str) -> pd.DataFrame:
        """The kept rows, indexed by their place in the cells."""
        texts = {name: self.cells.text(name, self.kept) for name in WHO if self.name != "bins" or name == "item"}
        return pd.DataFrame(texts | {name: self.cells.numbers(name, self.kept) for name in numeric})[self.kept]

    def refuse(self, column: str, bad: "pd.Series[bool]", problem: str) -> None:
        """`bad` has the index of `table`."""
        rows = np.zeros(len(self.cells), dtype=bool)
        rows[bad.index[bad]] = True
        self.cells.refuse(column, rows, problem)

    def fail(self, problem: str) -> InputError:
        return InputError(f"{self.cells.title}: {problem}")
