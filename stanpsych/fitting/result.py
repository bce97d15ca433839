"""A finished fit."""

import json
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import stanio
import xarray as xr

from stanpsych.errors import InputError
from stanpsych.fitting import folder
from stanpsych.fitting.diagnostics import KEYS, Diagnostics
from stanpsych.fitting.migration import from_format_1
from stanpsych.fitting.posing import pose_again
from stanpsych.fitting.problem import Problem
from stanpsych.fitting.record import Record
from stanpsych.fitting.saved_design import DESIGN, SavedDesign
from stanpsych.fitting.summary import LEVEL_ORDER, Interval, intervals, participant_table
from stanpsych.model.file import Model, model_from_text, self_contained_text
from stanpsych.options import FitOptions
from stanpsych.stan.generate import Values
from stanpsych.stan.runner import Data
from stanpsych.stan.sampling import evenly_spaced


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Fit:
    record: Record
    """Settings, seed, versions, timings and diagnostics."""
    tree: xr.DataTree
    """The draws, for ArviZ."""
    tables: dict[str, pd.DataFrame]
    """What was fitted."""
    files: dict[str, str]
    """The model file, the design, and the program, data and initial values with which CmdStan can rerun the fit."""
    default_summary: pd.DataFrame = field(repr=False)

    @classmethod
    def of(
        cls,
        problem: Problem,
        record: Record,
        tree: xr.DataTree,
        summary: pd.DataFrame,
        data: Data,
        points: list[Data],
    ) -> "Fit":
        model = problem.specification.model
        files = {
            f"source/{model.path.name}": self_contained_text(model),
            DESIGN: SavedDesign.of(problem).text(),
            "model.stan": problem.source.text,
            "data.json": stanio.dump_stan_json(data),
            **{f"inits_{chain}.json": stanio.dump_stan_json(point) for chain, point in enumerate(points, start=1)},
        }
        fit = cls(record=record, tree=tree, tables=problem.tables, files=files, default_summary=summary)
        vars(fit).update(problem=problem, model=model)
        return fit

    @classmethod
    def load(cls, path: str | Path) -> "Fit":
        record, tree, tables, files = folder.read(Path(path).expanduser())
        summary = tables.pop("summary").fillna({"label": ""})
        del tables["participants"]
        fit = cls(record=record, tree=tree, tables=tables, files=files, default_summary=summary)
        if record.format_version == 1:
            record, design = from_format_1(record, fit.model, tables, files["data.json"])
            return replace(fit, record=record, files=files | {DESIGN: design.text()})
        return fit

    @classmethod
    def open(cls, fit: "FitLike") -> "Fit":
        """A fit, given as itself or as its folder."""
        return fit if isinstance(fit, Fit) else cls.load(fit)

    def save(self, path: str | Path, *, overwrite: bool = False) -> Path:
        """Write the fit's folder, whole or not at all."""
        tables = self.tables | {"summary": self.default_summary, "participants": self.participants()}
        return folder.write(Path(path).expanduser(), self.record, self.tree, tables, self.files, overwrite=overwrite)

    @cached_property
    def model(self) -> Model:
        """The model file as it was when fitted."""
        name = next(name for name in self.files if name.startswith("source/"))
        return model_from_text(self.files[name], Path(name))

    @cached_property
    def problem(self) -> Problem:
        return pose_again(self.model, self.tables, self.record, self.files)

    @property
    def repeating_options(self) -> FitOptions:
        """The options with each formula written out, so that today's defaults add nothing to it."""
        structure = SavedDesign.from_text(self.files[DESIGN]).structure
        formulas = (
            [str(one) for one in structure.formulas.values() if not one.is_implied_by(structure.pooling)]
            if structure
            else []
        )
        return self.record.options.model_copy(update={"formula": tuple(formulas)})

    @property
    def diagnostics(self) -> Diagnostics:
        return self.record.diagnostics

    @property
    def converged(self) -> bool:
        return self.diagnostics.converged

    @property
    def posterior(self) -> xr.Dataset:
        return self.tree["posterior"].to_dataset()

    def summary(self, *, width: float = 0.95, interval: Interval = "central") -> pd.DataFrame:
        """A row for each estimate. `lower` and `upper` bound the central or highest-density interval."""
        if not 0 < width < 1 or interval not in ("central", "hdi"):
            raise InputError("The width is between 0 and 1, and the interval is 'central' or 'hdi'.")
        summary = self.default_summary.copy()
        if (width, interval) != (0.95, "central"):
            groups = [self.tree[name].to_dataset() for name in ("posterior", "latents") if name in self.tree]
            limits = pd.concat([intervals(group, width, interval) for group in groups if group])
            summary[["lower", "upper"]] = summary[KEYS].merge(limits, how="left")[["lower", "upper"]]
        return summary

    def headline(self) -> pd.DataFrame:
        """The summary without people, unless they are all there is."""
        summary = self.default_summary
        overall = summary[summary["level"].isin(LEVEL_ORDER)]
        return overall if (overall["level"] == "group").any() else summary

    def participants(self) -> pd.DataFrame:
        return participant_table(self.default_summary, self.tables)

    def coefficients(self, most: int | None = None) -> Values:
        """The program's own parameters for at most 1,000 draws, which are the first axis, chain by chain."""
        kept = self.tree["coefficients"].to_dataset()
        length = kept.sizes["draw"]
        each = min(length, max(1, most // kept.sizes["chain"])) if most else length
        chosen = evenly_spaced(each, length)
        return {str(name): values.to_numpy()[:, chosen].reshape(-1, *values.shape[2:]) for name, values in kept.items()}

    @cached_property
    def centring(self) -> Values:
        """The coordinates that warm-up learned for people and items."""
        data = json.loads(self.files["data.json"])
        names = [
            name.removesuffix("_deviations")
            for name in map(str, self.tree["coefficients"])
            if name.endswith("_deviations")
        ]
        return {key: np.array(data[key]) for name in names for key in (f"{name}_precision", f"{name}_pull")}

    def __repr__(self) -> str:
        table = self.headline().to_string(index=False, max_rows=40, float_format="{:.4g}".format)
        return f"Fit of {self.record.model}\n{self.diagnostics.describe()}\n{table}"

    def _repr_html_(self) -> str:
        from html import escape

        table = self.headline().to_html(index=False, max_rows=40, float_format="{:.4g}".format)
        return f"<p><b>{escape(self.record.model)}</b>: {escape(self.diagnostics.describe())}</p>{table}"


type FitLike = Fit | str | Path
