"""The commands that take a model and data."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import stanpsych
from stanpsych.cli.arguments import DataFiles, ModelName, Overwrite, with_options
from stanpsych.cli.output import STATUS, print_table, write_table

# A whole program may need none.
NO_FILES: list[Path] = []


@with_options("ReadOptions", "ModelOptions", "SamplerOptions")
def fit(
    model: ModelName,
    data: DataFiles = NO_FILES,
    /,
    *,
    out: Annotated[Path, Parameter(help="A new folder for the results.")],
    overwrite: Overwrite = False,
    no_report: Annotated[bool, Parameter(help="Skip checks.csv and report.html.")] = False,
    **options: Any,
) -> int:
    """Fit a model to data. `stanpsych fit MODEL --help` describes the model."""
    result = stanpsych.fit(model, data, out=out, overwrite=overwrite, report=not no_report, **options)
    print_table(result.headline())
    return STATUS["done" if result.converged else "not converged"]


@with_options("ReadOptions")
def read(model: ModelName, data: DataFiles = NO_FILES, /, **options: Any) -> None:
    """Print the trials as CSV, under the model's column names."""
    write_table(stanpsych.read(model, data, **options))


@with_options("ReadOptions", "ModelOptions")
def code(model: ModelName, data: DataFiles = NO_FILES, /, **options: Any) -> None:
    """Print the Stan program that a fit would compile."""
    print(stanpsych.code(model, data, **options), end="")
