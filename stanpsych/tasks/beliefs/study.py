"""A study's validated tables, and the variables that a program for this task receives."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from stanpsych.tables.numerals import spell
from stanpsych.tables.trials import Reading
from stanpsych.tables.variables import Inputs
from stanpsych.tables.words import natural_key

WHO = ["participant", "item"]
ANSWER_COLUMNS = {
    "sliders": ["bin", "rating"],
    "numbers": ["bin"],
    "comparisons": ["low_bin", "high_bin", "chose_high"],
}
BIN_COLUMNS = ["item", "bin", "label", "value"]
TABLES = (*ANSWER_COLUMNS, "bins")


@dataclass(frozen=True, kw_only=True)
class Study:
    tables: dict[str, pd.DataFrame]
    """Those of `TABLES` that the study has. `bins` is always there, with an item, bin, label and value a row."""
    slider_range: tuple[float, float] = (0.0, 1.0)
    slider_step: float = 0.01
    reading: Reading = field(default_factory=Reading)

    @classmethod
    def of(cls, tables: dict[str, pd.DataFrame], facts: dict[str, Any], reading: Reading) -> Self:
        low, high = facts["slider_range"]
        return cls(tables=tables, slider_range=(low, high), slider_step=facts["slider_step"], reading=reading)

    def answers(self, task: str) -> pd.DataFrame:
        """Empty for a task that was not run."""
        return self.tables[task] if task in self.tables else pd.DataFrame(columns=WHO + ANSWER_COLUMNS[task])

    @cached_property
    def cells(self) -> pd.DataFrame:
        """The bins of all items in turn, each with its `position` in the item, from 1, and names for messages."""
        bins = self.tables["bins"]
        name = "bin " + bins["bin"].map(spell) if bins.duplicated(["item", "label"]).any() else bins["label"]
        return bins.assign(position=bins.groupby("item").cumcount() + 1, name=name, cell=bins["item"] + ", " + name)

    @cached_property
    def beliefs(self) -> pd.DataFrame:
        """Each participant and item with any answer."""
        pairs = pd.concat([self.tables[task][WHO] for task in ANSWER_COLUMNS if task in self.tables])
        return in_natural_order(pairs.drop_duplicates(), WHO)

    @cached_property
    def entries(self) -> pd.DataFrame:
        """Each bin of each belief in turn."""
        return self.beliefs.merge(self.cells, on="item", how="left")

    def belief_of(self, answers: pd.DataFrame) -> np.ndarray:
        return _rows_in(self.beliefs[WHO], answers[WHO])

    def cell_of(self, answers: pd.DataFrame, column: str = "bin") -> np.ndarray:
        return _rows_in(self.cells[["item", "bin"]], answers[["item", column]])

    def inputs(self) -> Inputs:
        sliders, numbers, comparisons = map(self.answers, ANSWER_COLUMNS)
        sizes, position = self.cells.groupby("item", sort=False).size(), self.cells["position"].to_numpy()
        low, high = self.slider_range
        variables = {
            "n_items": len(sizes),
            "n_bins": sizes.to_numpy(),
            "n_beliefs": len(self.beliefs),
            "belief_item": sizes.index.get_indexer(pd.Index(self.beliefs["item"])) + 1,
            "n_ratings": len(sliders),
            "rating_belief": self.belief_of(sliders) + 1,
            "rating_bin": position[self.cell_of(sliders)],
            # Rounding gives 0.07 and 7 of 100 the same bits, and so the same draws.
            "rating": ((sliders["rating"].to_numpy(float) - low) / (high - low)).round(14),
            "slider_step": round(self.slider_step / (high - low), 14),
            "n_numbers": len(numbers),
            "number_belief": self.belief_of(numbers) + 1,
            "number_bin": position[self.cell_of(numbers)],
            "n_comparisons": len(comparisons),
            "comparison_belief": self.belief_of(comparisons) + 1,
            "low_bin": position[self.cell_of(comparisons, "low_bin")],
            "high_bin": position[self.cell_of(comparisons, "high_bin")],
            "chose_high": comparisons["chose_high"].to_numpy(int),
        }
        labels = {
            "item": list(sizes.index),
            "item_bin": list(self.cells["item"] + ", " + self.cells["bin"].map(spell)),
            "belief": list(self.beliefs["participant"] + ", " + self.beliefs["item"]),
        }
        facts = {"slider_range": self.slider_range, "slider_step": self.slider_step}
        return Inputs(variables=variables, labels=labels, tables=self.tables, facts=facts, reading=self.reading)

    def as_one_table(self) -> pd.DataFrame:
        """The answers, with a column `task` if there are several."""
        tables = {task: self.tables[task] for task in ANSWER_COLUMNS if task in self.tables}
        if len(tables) == 1:
            return next(iter(tables.values()))
        whole = pd.concat([table.assign(task=task).convert_dtypes() for task, table in tables.items()])
        return whole[["task", *whole.columns.drop("task")]].reset_index(drop=True)


def in_natural_order(table: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    def ranks(column: pd.Series) -> pd.Series:
        if pd.api.types.is_numeric_dtype(column):
            return column
        return column.map({text: at for at, text in enumerate(sorted(column.unique(), key=natural_key))})

    return table.sort_values(columns, key=ranks, ignore_index=True)


def _rows_in(known: pd.DataFrame, sought: pd.DataFrame) -> np.ndarray:
    if sought.empty:
        return np.zeros(0, int)
    return np.asarray(pd.MultiIndex.from_frame(known).get_indexer(pd.MultiIndex.from_frame(sought)))
