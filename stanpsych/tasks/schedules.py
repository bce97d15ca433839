"""Payoff schedules: what each option would pay, so that a learner can play the task."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from stanpsych.errors import InputError, suggest
from stanpsych.model.file import Model
from stanpsych.options import ReadOptions
from stanpsych.paths import DATA
from stanpsych.tables.aliases import BY_TYPE
from stanpsych.tables.cells import Cells
from stanpsych.tables.choices import read_choices
from stanpsych.tables.files import read_cells
from stanpsych.tables.names import Wanted
from stanpsych.tables.payoffs import net_parts
from stanpsych.tables.quantities import read_losses

type ScheduleLike = str | Path | pd.DataFrame

BUILT_IN = {
    path.stem.removeprefix("igt_"): path for path in sorted((DATA / "schedules").glob("igt_*.csv"), reverse=True)
}


@dataclass(frozen=True, kw_only=True)
class Schedule:
    name: str
    options: tuple[str, ...]
    outcomes: pd.DataFrame
    """The model's outcome columns, in the user's units. The arrays below have an element for each of its rows."""
    option: np.ndarray
    position: np.ndarray
    """Both from 0. Rows that share an option and a position are alternatives, drawn by `weight`."""
    weight: np.ndarray
    shuffle: np.ndarray
    """An option's cards that share a value other than 0 come in random order."""
    by_trial: bool
    """Positions are trials, and a row holds until the next. Otherwise they count an option's cards, and repeat."""
    parts: dict[str, np.ndarray] = field(default_factory=dict)
    """The win and loss behind a net outcome, where the table gives them."""

    @property
    def is_random(self) -> bool:
        return bool(self.shuffle.any()) or len(set(zip(self.option, self.position, strict=True))) < len(self.option)

    def deal(self, count: int, length: int, rng: np.random.Generator) -> np.ndarray:
        """Rows of `outcomes`, by deal, option and position."""
        return np.stack([self._pile(option, count, length, rng) for option in range(len(self.options))], axis=1)

    def _pile(self, option: int, count: int, length: int, rng: np.random.Generator) -> np.ndarray:
        rows = np.flatnonzero(self.option == option)
        listed, first = np.unique(self.position[rows], return_index=True)
        slots: np.ndarray
        if self.by_trial:
            slots = np.tile(np.searchsorted(listed, np.arange(length), side="right") - 1, (count, 1))
        else:
            slots = np.tile(np.arange(len(listed)), (count, -(-length // len(listed)), 1))
            blocks = self.shuffle[rows[first]]
            for block in np.unique(blocks[blocks != 0]):
                slots[..., blocks == block] = rng.permuted(slots[..., blocks == block], axis=-1)
            slots = slots.reshape(count, -1)[:, :length]
        pile = np.empty_like(slots)
        for slot, position in enumerate(listed):
            alternatives = rows[self.position[rows] == position]
            weights = self.weight[alternatives]
            pile[slots == slot] = rng.choice(alternatives, (slots == slot).sum(), p=weights / weights.sum())
        return pile

    def could_give(self, choices: np.ndarray, outcomes: np.ndarray) -> bool:
        """Whether one session's outcomes could have come from these piles. Choices count from 1."""
        values = self.outcomes.to_numpy(float)
        for option in range(len(self.options)):
            own = np.flatnonzero(self.option == option)
            pile = values[own[np.argsort(self.position[own])]]
            seen = outcomes[choices == option + 1]
            for start in range(0, len(seen), len(pile)):
                taken = seen[start : start + len(pile)]
                if self.shuffle[own].any():
                    kinds, counts = np.unique(taken, axis=0, return_counts=True)
                    if ((kinds[:, None] == pile).all(axis=2).sum(axis=1) < counts).any():
                        return False
                elif not np.array_equal(taken, pile[: len(taken)]):
                    return False
        return True


def read_schedule(schedule: ScheduleLike, model: Model, options: tuple[str, ...] = ()) -> Schedule:
    """A built-in IGT schedule by name, or a payoff table. `options` are the choices' names, where they are known."""
    name = "the table given" if isinstance(schedule, pd.DataFrame) else str(schedule)
    if isinstance(schedule, str) and not Path(schedule).exists():
        if schedule not in BUILT_IN:
            raise InputError(f"There is no payoff file or schedule called '{schedule}'. {suggest(schedule, BUILT_IN)}")
        schedule = BUILT_IN[schedule]
    cells = read_cells(schedule, _wanted(model))
    if "card" in cells and "trial" in cells:
        raise InputError(f"{cells.title} has both 'card' and 'trial'; payoffs can follow only one.")
    option, options = _choices(cells, "option", model, options)
    for number in set(range(len(options))) - set(option):
        raise InputError(f"{cells.title} gives no payoff for option {options[number]}.")
    counter = next((column for column in ("card", "trial") if column in cells), None)
    position = cells.numbers(counter) - 1 if counter else np.zeros(len(cells))
    weight = cells.numbers("probability") if "probability" in cells else np.ones(len(cells))
    if counter:
        cells.refuse(counter, (position < 0) | (position % 1 != 0), "{} is not a whole number from 1.")
        by_option = pd.Series(position).groupby(option)
        gaps = (
            by_option.transform("min")
            if counter == "trial"
            else by_option.transform("max") + 1 - by_option.transform("nunique")
        )
        cells.refuse(
            counter,
            gaps.to_numpy() != 0,
            "an option's trials must start at 1, and its cards count 1, 2, 3...",
        )
    if "probability" in cells:
        totals = pd.Series(weight).groupby([option, position]).transform("sum").to_numpy()
        cells.refuse(
            "probability",
            (weight < 0) | (abs(totals - 1) > 0.011),
            "an option's probabilities must add up to 1.",
        )
    return Schedule(
        name=name,
        options=options,
        outcomes=pd.DataFrame(
            {column: _outcome(cells, model, column, options) for column in model.columns("outcome")},
            index=range(len(cells)),
        ),
        option=option,
        position=position.astype(int),
        weight=weight,
        shuffle=cells.numbers("shuffle") if "shuffle" in cells else np.zeros(len(cells)),
        by_trial=counter == "trial",
        parts=next(filter(None, (_parts(cells, model, name) for name in model.columns("outcome"))), {}),
    )


def _wanted(model: Model) -> list[Wanted]:
    wanted = [Wanted(name="option", aliases=(str(model.response("choice")), "deck", "choice", "arm"))]
    wanted += [Wanted(name=name, required=False) for name in ("card", "trial", "probability", "shuffle")]
    columns = model.columns("outcome")
    wanted += [
        Wanted(
            name=name,
            aliases=(*column.aliases, *[column.type][: column.type in BY_TYPE]),
            required=column.type != "net",
        )
        for name, column in columns.items()
    ]
    types = [column.type for column in columns.values()]
    return wanted + [
        replace(BY_TYPE[part], fallbacks=()) for part in ("win", "loss") if "net" in types and part not in types
    ]


def _outcome(cells: Cells, model: Model, name: str, options: tuple[str, ...]) -> np.ndarray:
    kind = model.columns()[name].type
    if parts := _parts(cells, model, name):
        return np.asarray(parts["win"] + parts["loss"])
    if name not in cells:
        raise InputError(f"{cells.title} needs a column '{name}', or both 'win' and 'loss'.")
    if kind == "choice":
        return np.asarray(_choices(cells, name, model, options)[0] + 1)
    return read_losses(cells, name, np.ones(len(cells), bool), None)[0] if kind == "loss" else cells.numbers(name)


def _parts(cells: Cells, model: Model, name: str) -> dict[str, np.ndarray]:
    """A net outcome is made of a win and a loss by the same rules as in a data file."""
    columns = model.columns()[name].type == "net" and net_parts(model, name, cells.sources[0], ReadOptions())
    if not columns:
        return {}
    return {
        "win": cells.numbers(columns[0]),
        "loss": read_losses(cells, columns[1], np.ones(len(cells), bool), None)[0],
    }


def _choices(cells: Cells, name: str, model: Model, known: tuple[str, ...]) -> tuple[np.ndarray, tuple[str, ...]]:
    """A column that names options, counted from 0, and the options' names."""
    if known and set(texts := cells.text(name)) <= set(known):
        return np.asarray(pd.Index(known).get_indexer(pd.Index(texts))), known
    column = model.columns()[str(model.response("choice"))]
    declared = column.model_copy(update={"options": known or column.options})
    read, names, _ = read_choices(cells, {name: declared}, {name: np.ones(len(cells), bool)}, (), from_one=True)
    return np.asarray(read[name]) - 1, names
