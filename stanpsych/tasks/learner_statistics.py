"""Statistics of a learner's choices: options by block, switching and, in the gambling task, the good decks."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from stanpsych.model.file import Model
from stanpsych.model.task_names import GAMBLING
from stanpsych.tasks.slices import Measure, Measured, Responses, Slices

GOOD_DECKS, ACCURACY = "share of good decks", "accuracy"
_GAMBLING_BLOCK, _MOST_BLOCKS = 20, 8


def blocks(model: Model, step: np.ndarray) -> pd.DataFrame:
    """The first and last trial of each trial's block. `step` counts a session's trials from 0."""
    length = int(step.max()) + 1
    unit = _GAMBLING_BLOCK if model.header.task == GAMBLING else 5
    size = unit * math.ceil(length / _MOST_BLOCKS / unit)
    first = step // size * size + 1
    return pd.DataFrame({"first_trial": first, "last_trial": np.minimum(first + size - 1, length)})


def learner_measure(
    model: Model,
    table: pd.DataFrame,
    options: Sequence[str],
    partitions: Sequence[Slices],
    step: np.ndarray,
    *,
    real_history: bool,
) -> Measure:
    """With `real_history`, a choice is a switch if it differs from what the person really chose before."""
    name = str(model.response("choice"))
    by_block = [one.split(blocks(model, step)) for one in partitions if not (one.has_people and one.has_cells)]
    outcomes = model.columns("outcome")
    answers = [table[key].to_numpy() for key, column in outcomes.items() if column.type == "choice"]
    moments = {"switch rate": step > 0}
    if real_history and outcomes and not answers:
        earned = np.roll(table[list(outcomes)].sum(axis=1).to_numpy(), 1)
        poor, word = (earned < 0, "a loss") if (earned < 0).any() else (earned == 0, "no reward")
        moments |= {
            f"switch rate after {word}": (step > 0) & poor,
            "switch rate after a gain": (step > 0) & (earned > 0),
        }

    def measure(responses: Responses) -> Iterator[Measured]:
        choices = responses[name]
        for slices in [*partitions, *by_block]:
            shares = slices.shares(choices - 1, len(options))
            # Of two options, one's share tells the other's.
            for at in range(len(options) == 2, len(options)):
                yield Measured(f"share of {name} {options[at]}", slices, shares[..., at])
            if model.header.task == GAMBLING and len(options) == 4:
                yield Measured(GOOD_DECKS, slices, shares[..., 2:].sum(axis=-1))
            if len(answers) == 1:
                yield Measured(ACCURACY, slices, slices.means(choices == answers[0]))
        switched = choices != np.roll(table[name].to_numpy() if real_history else choices, 1, axis=-1)
        for slices in partitions:
            for statistic, where in moments.items():
                yield Measured(statistic, slices, slices.means(switched, where))

    return measure
