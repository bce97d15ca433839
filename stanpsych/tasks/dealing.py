"""Choose the payoffs that each session faces when a learner plays it afresh."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from stanpsych.errors import InputError
from stanpsych.model.file import Model
from stanpsych.tasks.schedules import BUILT_IN, Schedule, ScheduleLike, read_schedule

GAMBLING = "gambling"
_RANDOM_DEALS = 200
_RESAMPLED = "each option's observed outcomes, resampled"
_OWN = "each trial's observed outcome, whatever the choice"


@dataclass(frozen=True, kw_only=True)
class Deals:
    cards: dict[str, np.ndarray]
    """For each outcome column, in the user's units: by deal, option and position."""
    by_trial: np.ndarray
    ranges: np.ndarray
    """For each session: its first and last deal, from 1."""
    description: str


def deal(
    model: Model,
    table: pd.DataFrame,
    session: np.ndarray,
    options: tuple[str, ...],
    schedule: ScheduleLike | None,
    rng: np.random.Generator,
) -> Deals:
    """Use the schedule given. Failing that, recognise each session's from the data, or else resample outcomes.

    `session` numbers each trial's session from 0.
    """
    sessions, length = session.max() + 1, int(np.bincount(session).max())
    chosen = (
        [read_schedule(schedule, model, options)] * sessions
        if schedule is not None
        else _infer(model, table, session, options)
    )
    distinct = {id(one): one for one in chosen}
    uses = Counter(map(id, chosen))
    piles, ranges = [], {}
    by_trial: list[int] = []
    for key, one in distinct.items():
        # With far more deals than sessions, two people seldom get the same luck.
        count = min(max(_RANDOM_DEALS, 4 * uses[key]), 2000) if one.is_random else 1
        piles.append(one.outcomes.to_numpy(float)[one.deal(count, length, rng)])
        ranges[key] = (len(by_trial) + 1, len(by_trial) + count)
        by_trial += [int(one.by_trial)] * count
    names = Counter(one.name for one in chosen)
    return Deals(
        cards=dict(zip(model.columns("outcome"), np.moveaxis(np.concatenate(piles), -1, 0), strict=True)),
        by_trial=np.array(by_trial),
        ranges=np.array([ranges[id(one)] for one in chosen]),
        description="Payoffs: "
        + "; ".join(name if len(names) == 1 else f"{name} ({count} sessions)" for name, count in names.items())
        + ".",
    )


def _infer(model: Model, table: pd.DataFrame, session: np.ndarray, options: tuple[str, ...]) -> list[Schedule]:
    response, columns = str(model.response("choice")), model.columns("outcome")
    rows = list(pd.Series(session).groupby(session).indices.values())
    if not all(name in table for name in columns) or (
        response not in table and any(column.type != "choice" for column in columns.values())
    ):
        if model.header.task == GAMBLING:
            return [read_schedule("traditional", model, options)] * len(rows)
        raise InputError(f"{model.name} needs a payoff table to play the task: give --schedule FILE.")
    outcomes = table[list(columns)]
    if all(column.type == "choice" for column in columns.values()):
        return [_fixed_sequence(outcomes.iloc[own], options) for own in rows]
    choices, values = table[response].to_numpy(), outcomes.to_numpy(float)
    known = [read_schedule(name, model, options) for name in BUILT_IN] if model.header.task == GAMBLING else []
    found = [next((one for one in known if one.could_give(choices[own], values[own])), None) for own in rows]
    unknown = np.array([one is None for one in found])[session]
    if not unknown.any():
        return [one for one in found if one]
    # An option that these sessions never tried takes its outcomes from the others.
    pool = unknown | ~np.isin(choices, choices[unknown])
    for number in set(range(1, len(options) + 1)) - set(choices):
        raise InputError(
            f"Nobody chose option {options[number - 1]}, so its payoffs are unknown: give --schedule FILE."
        )
    resampled = _schedule(_RESAMPLED, options, outcomes[pool], choices[pool] - 1, np.zeros(pool.sum(), int))
    return [one or resampled for one in found]


def _fixed_sequence(outcomes: pd.DataFrame, options: tuple[str, ...]) -> Schedule:
    option, trial = np.indices((len(options), len(outcomes))).reshape(2, -1)
    return _schedule(_OWN, options, outcomes.iloc[trial], option, trial)


def _schedule(
    name: str, options: tuple[str, ...], outcomes: pd.DataFrame, option: np.ndarray, trial: np.ndarray
) -> Schedule:
    ones = np.ones(len(option))
    return Schedule(
        name=name,
        options=options,
        outcomes=outcomes,
        option=option,
        position=trial,
        weight=ones,
        shuffle=0 * ones,
        by_trial=True,
    )
