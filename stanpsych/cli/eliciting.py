"""The command that tabulates a fit of beliefs."""

import sys
from typing import Annotated, Literal

from cyclopts import Parameter

import stanpsych
from stanpsych.cli.arguments import FitFolder


def beliefs(
    fit: FitFolder,
    table: Annotated[
        Literal["crowd", "people", "amounts", "many"],
        Parameter(help='Beliefs by bin; each item\'s mean and quantiles; or the chance that an amount is "many".'),
    ] = "crowd",
    /,
    *,
    threshold: Annotated[float | None, Parameter(help='For many: the CDF above which an amount is "many".')] = None,
    participant: Annotated[str | None, Parameter(help="For amounts and many: this person, and not the crowd.")] = None,
) -> None:
    """Print a table of fitted beliefs, as CSV."""
    from stanpsych.tables.csv_text import write_csv

    if (table == "many") != (threshold is not None):
        raise stanpsych.InputError("The table many needs --threshold, as 0.7, and no other table takes it.")
    if participant is not None and table in ("crowd", "people"):
        raise stanpsych.InputError("--participant is for the tables amounts and many.")
    found = stanpsych.beliefs(fit)
    if threshold is not None:
        write_csv(found.many(threshold, participant), sys.stdout)
    elif table == "amounts":
        write_csv(found.amounts(participant=participant), sys.stdout)
    else:
        write_csv(found.crowd() if table == "crowd" else found.people(), sys.stdout)
