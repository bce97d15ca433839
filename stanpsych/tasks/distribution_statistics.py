"""Choose the statistics that suit a distribution's responses."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from stanpsych.model.file import Model
from stanpsych.tables.lists import list_matrix
from stanpsych.tables.stimulus import STIMULUS
from stanpsych.tasks.count_statistics import measure_count
from stanpsych.tasks.quantity_statistics import bin_edges, measure_quantity
from stanpsych.tasks.slices import Measure, Measured, Responses, Slices

_MOST_SINGLE_COUNTS, _MOST_KINDS_OF_LIST = 200, 12


def right_responses(model: Model, table: pd.DataFrame, options: Sequence[str]) -> np.ndarray | None:
    """For a choice with a time: the option that the stimulus names, or else the second of two."""
    if not (model.response("choice") and model.response("response_time")):
        return None
    if STIMULUS in (given := model.columns("given")) and given[STIMULUS].type == "choice":
        return table[STIMULUS].to_numpy()
    return np.full(len(table), 2) if len(options) == 2 else None


def distribution_measure(
    model: Model, table: pd.DataFrame, options: Sequence[str], partitions: Sequence[Slices]
) -> Measure:
    columns = model.columns("response")
    right, choice = right_responses(model, table, options), model.response("choice")
    answered = table[~table["censored"]] if "censored" in table else table
    edges = {name: bin_edges(answered[name].to_numpy(float)) for name in columns}
    few = len(table) <= _MOST_SINGLE_COUNTS
    rows = Slices(pd.DataFrame({"participant": "", "cell": "", "row": table.index + 1})) if few else None
    positions = _serial_positions(model, table) if model.lists else None
    # With one right answer, a bias towards it is accuracy.
    can_be_biased = right is not None and np.ptp(right) > 0

    def measure(responses: Responses) -> Iterator[Measured]:
        censored = responses.get("censored", np.zeros((1, len(table)), bool))
        if "censored" in responses:
            yield from (Measured("share with no response", slices, slices.means(censored)) for slices in partitions)
        correct = responses[str(choice)] == right if right is not None else None
        for name, column in columns.items():
            values = responses[name].astype(float)
            if positions and column.type != "choice":
                yield Measured(f"{name}: mean", positions, positions.means(values))
            if column.type == "count":
                yield from measure_count(name, values, _span(model, table, name), partitions)
                if rows and not positions and column.upper is not None:
                    yield Measured(name, rows, values)
            elif column.type == "choice" and correct is not None:
                yield from (Measured("accuracy", slices, slices.means(correct, ~censored)) for slices in partitions)
                for slices in partitions if can_be_biased else ():
                    yield Measured(
                        f"share of {name} {options[-1]}", slices, slices.means(values == len(options), ~censored)
                    )
            elif column.type == "choice":
                for slices in partitions:
                    for number, option in enumerate(options, start=1):
                        yield Measured(f"share of {name} {option}", slices, slices.means(values == number, ~censored))
            elif correct is not None:
                for kind, own in (("correct", correct), ("error", ~correct)):
                    times = np.where(own & ~censored, values, np.nan)
                    yield from measure_quantity(f"{kind} {name}", times, edges[name], partitions, censored=False)
            else:
                yield from measure_quantity(name, values, edges[name], partitions, censored=censored)

    return measure


def _serial_positions(model: Model, table: pd.DataFrame) -> Slices:
    """By the place in a list, for each kind of list; or where those are many, for each length."""
    argument, name = next(iter(model.lists.items()))
    lists = list_matrix(table[argument])
    lengths = pd.Series((lists > 0).sum(axis=1))
    kinds = lengths.astype(str) + " items"
    if table[argument].nunique() <= _MOST_KINDS_OF_LIST:
        kinds += [f", {name} from {first:g}" for first in lists[:, 0]]
    position = abs(lists - table[[name]].to_numpy()).argmin(axis=1) + 1
    return Slices(pd.DataFrame({"participant": "", "cell": kinds, "position": position}))


def _span(model: Model, table: pd.DataFrame, name: str) -> tuple[int, int]:
    upper = model.columns()[name].upper
    if upper is None:
        return 0, int(1.5 * table[name].max()) + 3
    return 0, int(table[upper].max() if isinstance(upper, str) else upper)
