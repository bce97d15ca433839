"""Choose the payoffs that each session faces when a learner plays it afresh."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from stanpsych.errors import InputError
from stanpsych.model.file import RESERVED_COLUMNS, Model
from stanpsych.model.task_names import GAMBLING
from stanpsych.tables.functions_of import is_constant_within
from stanpsych.tables.hindsight import Answers
from stanpsych.tables.other_columns import whole_if_possible
from stanpsych.tasks.cues import payoffs_depend_on
from stanpsych.tasks.drift import payoffs_drift
from stanpsych.tasks.schedule_files import BUILT_IN, read_schedule
from stanpsych.tasks.schedules import Schedule, ScheduleLike

_RANDOM_DEALS, _MOST_CUES, _TRIALS_FOR_A_CUE = 200, 12, 6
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
    parts: dict[str, np.ndarray]
    """As `cards`: the wins and losses behind a net outcome, if they are known. Other models need them apart."""

    def one_each(self, rng: np.random.Generator) -> "Deals":
        """Choose each session's deal now, where otherwise the program would."""
        chosen = rng.integers(self.ranges[:, 0], self.ranges[:, 1], endpoint=True)
        return replace(self, ranges=np.column_stack([chosen, chosen]))

    def parts_of(self, choices: np.ndarray, *, row: np.ndarray, step: np.ndarray) -> dict[str, np.ndarray]:
        """For each trial, given its session's `row`, which has one deal. Choices count from 1."""
        own = self.ranges[row, 0] - 1
        taken = pd.Series(choices).groupby([row, choices]).cumcount().to_numpy()
        card = np.where(self.by_trial[own], step, taken)
        return {name: whole_if_possible(cards[own, choices - 1, card]) for name, cards in self.parts.items()}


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
    _refuse_cues(model, table, session, resampling=schedule is None)
    chosen = (
        [read_schedule(schedule, model, options)] * sessions
        if schedule is not None
        else _infer(model, table, session, options)
    )
    distinct = {id(one): one for one in chosen}
    uses = Counter(map(id, chosen))
    parts = list(chosen[0].parts) if all(one.parts for one in distinct.values()) else []
    piles, ranges = [], {}
    by_trial: list[int] = []
    for key, one in distinct.items():
        # With far more deals than sessions, two people seldom get the same luck.
        count = min(max(_RANDOM_DEALS // len(distinct), 4 * uses[key], 20), 2000) if one.is_random else 1
        values = np.column_stack([one.outcomes.to_numpy(float), *(one.parts[name] for name in parts)])
        piles.append(values[one.deal(count, length, rng)])
        ranges[key] = (len(by_trial) + 1, len(by_trial) + count)
        by_trial += [int(one.by_trial)] * count
    names = Counter(one.name for one in chosen)
    cards = dict(zip([*model.columns("outcome"), *parts], np.moveaxis(np.concatenate(piles), -1, 0), strict=True))
    return Deals(
        cards={name: cards[name] for name in model.columns("outcome")},
        parts={name: cards[name] for name in parts},
        by_trial=np.array(by_trial),
        ranges=np.array([ranges[id(one)] for one in chosen]),
        description="Payoffs: "
        + "; ".join(name if len(names) == 1 else f"{name} ({count} sessions)" for name, count in names.items())
        + ".",
    )


def _refuse_cues(model: Model, table: pd.DataFrame, session: np.ndarray, *, resampling: bool) -> None:
    """Dealt payoffs depend on the option and its position alone. Where the real ones did not, the task would differ."""
    response, givens = str(model.response("choice")), model.columns("given")
    payoffs = [name for name, column in model.columns("outcome").items() if column.type != "choice"]
    if not payoffs or not all(name in table for name in (response, *payoffs)):
        return
    answers, piles = Answers.of(model, table, ()), [session, table[response].to_numpy()]
    others = table.columns.difference([*RESERVED_COLUMNS, *model.columns("response", "outcome")])
    for name in (name for name in others if name in givens or (resampling and model.header.task != GAMBLING)):
        cue = table[name]
        # Each person may have had cues of their own.
        few = cue.groupby(session).nunique().max() <= max(
            _MOST_CUES, len(cue) / (session.max() + 1) / _TRIALS_FOR_A_CUE
        )
        if not few and (name not in givens or not pd.api.types.is_numeric_dtype(cue)):
            continue
        levels = (cue if few else pd.qcut(cue, 3, labels=False, duplicates="drop")).to_numpy()
        # What comes in blocks or follows the trial number is a matter of drift, or of the schedule.
        if name not in givens and (answers.comes_in_blocks(levels) or answers.hindsight(name)):
            continue
        if not resampling and "trial" in table and is_constant_within(levels, [table["trial"].to_numpy()]):
            continue
        # Few trials may hide what a cue does, and resampling must not guess.
        told = resampling and name in givens and givens[name].discrete and not is_constant_within(levels, [session])
        if told or payoffs_depend_on(levels, table[payoffs], piles):
            raise InputError(
                f"The payoffs {'may ' * told}depend on '{name}' as well as on the choice. Simulated ones cannot, "
                "so the model would play another task."
                + f" If '{name}' has no effect on them, give --schedule FILE."
                * (told or name not in givens)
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
    for number in set(range(1, len(options) + 1)) - set(choices):
        raise InputError(
            f"Nobody chose option {options[number - 1]}, so its payoffs are unknown: give --schedule FILE."
        )

    def resampled(own: np.ndarray) -> Schedule:
        # An option that these sessions never tried takes its outcomes from the others.
        pool = own | ~np.isin(choices, choices[own])
        return _schedule(_RESAMPLED, options, outcomes[pool], choices[pool] - 1, np.zeros(pool.sum(), int))

    if payoffs_drift(outcomes[unknown], session[unknown], choices[unknown]):
        raise InputError(
            "The payoffs change over trials, as in a reversal, so resampling them would give another task: "
            "give --schedule FILE."
        )
    # Decks are mostly the same for everybody, but in other tasks the good option is often counterbalanced.
    alike = model.header.task == GAMBLING and not payoffs_depend_on(
        session[unknown], outcomes[unknown], [choices[unknown]]
    )
    shared = resampled(unknown) if alike else None
    return [one or shared or resampled(session == number) for number, one in enumerate(found)]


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
