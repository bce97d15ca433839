"""The commands that report effects, contrasts, predictions and contaminants."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

import stanpsych
from stanpsych.cli.arguments import DataFiles, FitFolder, Schedule, with_options
from stanpsych.cli.output import number, print_table, write_table

if TYPE_CHECKING:
    import pandas as pd

Cell = Annotated[str | None, Parameter(help='Levels of some factors, as "frequency=high,condition=speed".')]
AsCsv = Annotated[bool, Parameter(help="Print CSV, with every digit.")]


def _print(table: "pd.DataFrame", *, csv: bool) -> None:
    (write_table if csv else print_table)(table)


def effects(fit: FitFolder, /, *, csv: AsCsv = False) -> None:
    """List a fit's effects with their Bayes factors."""
    table = stanpsych.effects(fit)
    if not csv:
        bounds = table.pop("is_lower_bound").map({True: ">", False: ""})
        table["bayes_factor"] = bounds + table["bayes_factor"].map(number)
    _print(table, csv=csv)


def contrast(
    fit: FitFolder,
    parameter: Annotated[str | None, Parameter(help="Default: all that have a factor.")] = None,
    first: Cell = None,
    second: Cell = None,
    /,
    *,
    scale: Annotated[Literal["natural", "link"], Parameter(help="The scale of the difference.")] = "natural",
    csv: AsCsv = False,
) -> None:
    """Give one cell less another, or else every pair of levels."""
    _print(stanpsych.contrast(fit, parameter, first, second, scale=scale), csv=csv)


@with_options("ReadOptions")
def predict(
    fit: FitFolder,
    design: DataFiles,
    /,
    *,
    schedule: Schedule = None,
    seed: Annotated[int, Parameter(help="For new people and simulated responses.")] = 1,
    **options: Any,
) -> None:
    """Print, as CSV, the parameters and responses that a fit predicts for new trials or people."""
    _print(stanpsych.predict(fit, design, schedule=schedule, seed=seed, **options), csv=True)


def contaminants(fit: FitFolder, /) -> None:
    """Print the trials as CSV, each with its probability of being a contaminant or a lapse."""
    _print(stanpsych.contaminants(fit), csv=True)
