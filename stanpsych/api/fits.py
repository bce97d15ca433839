"""Fit and load."""

from pathlib import Path
from typing import Any

from stanpsych.console import note, silenced
from stanpsych.fitting.folder import check_destination
from stanpsych.fitting.posing import pose
from stanpsych.fitting.recipe import fit_model
from stanpsych.fitting.result import Fit
from stanpsych.model.catalogue import ModelLike
from stanpsych.options import FitOptions, ProblemOptions
from stanpsych.tables.read import DataLike


def fit(
    model: ModelLike,
    data: DataLike,
    *,
    out: str | Path | None = None,
    overwrite: bool = False,
    quiet: bool = False,
    **options: Any,
) -> Fit:
    """Fit a model, given by name or path, to a DataFrame or to files, and save it in `out` if that is given.

    The options are those of `stanpsych fit --help`, as in `preset="wetzels2010"`, `fix={"c": 0}` or `seed=1`.
    A fit that has not converged is still returned: see `Fit.converged`.
    """
    checked = FitOptions.of(**options)
    if out is not None:
        check_destination(Path(out).expanduser(), overwrite=overwrite)
    with silenced(quiet):
        result = fit_model(model, data, checked)
        if out is not None:
            note(f"Saved in {result.save(out, overwrite=overwrite)}")
    with silenced(quiet and result.converged):
        note(result.diagnostics.describe())
    return result


def load(path: str | Path) -> Fit:
    """Open a saved fit."""
    return Fit.load(path)


def code(model: ModelLike, data: DataLike, **options: Any) -> str:
    """The Stan program that `fit` would compile."""
    return pose(model, data, ProblemOptions.of(**options)).source.text
