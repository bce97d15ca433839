"""Read and check a table of payoffs, a user's or a built-in one."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from stanpsych.errors import InputError, suggest
from stanpsych.model.file import Model
from stanpsych.options import ReadOptions
from stanpsych.paths import DATA
from stanpsych.tables.aliases import BY_TYPE, is_named_as
from stanpsych.tables.cells import Cells
from stanpsych.tables.choices import read_choices
from stanpsych.tables.files import read_cells
from stanpsych.tables.functions_of import is_constant_within
from stanpsych.tables.names import Wanted
from stanpsych.tables.payoffs import net_parts
from stanpsych.tables.quantities import read_losses
from stanpsych.tasks.schedules import Schedule, ScheduleLike

BUILT_IN = {
    path.stem.removeprefix("igt_"): path for path in sorted((DATA / "schedules").glob("igt_*.csv"), reverse=True)
}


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
    _refuse_other_keys(cells, model, [option, position])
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


def _refuse_other_keys(cells: Cells, model: Model, slot: list[np.ndarray]) -> None:
    """Rows that another column tells apart would be taken for chance alternatives."""
    known = {column.name for column in _wanted(model)}
    for name in cells.columns:
        is_payoff = any(is_named_as(name, kind) for kind in ("win", "loss", "net"))
        if name not in known and not is_payoff and not is_constant_within(cells.labels(name).codes, slot):
            raise InputError(
                f"{cells.title}: an option's payoffs differ by '{name}', but a schedule's can depend only on the card "
                "or the trial. If the column is just a label, remove it."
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
