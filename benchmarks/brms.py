"""Distributions and formulas beside brms. Its own program runs on stock CmdStan, as under its cmdstanr back end."""

import json
import math
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from harness import BASELINES, SEEDS, Draws, conda_peer, dataset, ours, side_by_side, stan_peer, stock_program

from stanpsych.design.coding import design_matrix, named_effects
from stanpsych.design.design import Design
from stanpsych.fitting.posing import pose
from stanpsych.options import ProblemOptions

WORDS = "correct == 1 and stimulus_type == 'word'"
# brms would need hours for all twenty blocks.
SOME_WORDS = f"{WORDS} and block <= 3"

_WALD = """
family <- custom_family("wald", dpars = c("mu", "bs", "ndt", "rate"), links = c("log", "log", "log", "identity"),
                        lb = c(0, 0, 0, 0), ub = c(NA, NA, NA, 1), vars = "noise_scale")
stanvars <- stanvar(median(trials$rt), name = "noise_scale") + stanvar(block = "functions", scode = "
  real wald_lpdf(real y, real v, real a, real ter, real rate, real noise_scale) {
    real noise = log(2) + cauchy_lpdf(y | 0, noise_scale);
    if (y <= ter) return log(rate) + noise;
    real x = y - ter;
    return log_mix(rate, noise, log(a) - 0.5 * log(2 * pi()) - 1.5 * log(x) - square(a - v * x) / (2 * x));
  }")
priors <- priors + set_prior("beta(1, 30)", class = "rate")
"""
_SHIFT_PRIOR = {"ter": "lognormal(-1.2, 0.5)"}


@dataclass(frozen=True, kw_only=True)
class Case:
    title: str
    model: str
    file: str
    options: dict[str, Any]
    names: dict[str, str]
    """brms's name for each of our parameters."""
    family: str
    goal: float
    response: str = "rt"
    more: str = ""
    """Further arguments of its formula."""
    nonlinear: bool = False
    first_trials: int | None = None
    """Of each person, where brms would need too long for all."""

    @property
    def data(self) -> pd.DataFrame:
        table = pd.read_csv(dataset(self.file))
        return table.groupby("participant").head(self.first_trials or len(table))


def _link_prior(design: Design, name: str) -> str:
    """Our prior on the typical value, on the link scale."""
    parameter = design.specification.parameters[name]
    prior, kind = parameter.prior, parameter.link.kind
    assert prior
    if kind == "identity" or (prior.family, kind) == ("lognormal", "log"):
        return str(prior).replace("lognormal", "normal")
    raise ValueError(f"{prior} has no simple form on the {kind} scale")


def _translate(case: Case, design: Design, table: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """The same posterior in R. brms gets our contrast columns, so that the priors on effects are the same too."""
    formulas, priors = [], []
    for name, dpar in case.names.items():
        formula, parameter = design.formulas[name], design.specification.parameters[name]
        columns = design_matrix(formula.fixed, design.codings, design.with_names(table))
        table = table.assign(**{f"{dpar}{at}": column for at, column in enumerate(columns.T)})
        terms = ["0 + Intercept", *(f"{dpar}{at}" for at in range(columns.shape[1]))]
        terms += [f"(1 | {group})" for (group,) in formula.varying]
        formulas.append(f"{case.response if dpar == 'mu' else dpar} ~ {' + '.join(terms)}")
        of = f'{"nlpar" if case.nonlinear else "dpar"} = "{"" if dpar == "mu" else dpar}"'
        priors.append(f'set_prior("{_link_prior(design, name)}", coef = "Intercept", {of})')
        priors += [f'set_prior("normal(0, {design.effect_sds[name]})", class = "b", {of})'] * bool(formula.fixed)
        priors += [f'set_prior("{parameter.sd_prior}", class = "sd", {of})'] * bool(formula.varying)
    arguments = [case.more, *formulas] if case.nonlinear else filter(None, [*formulas, case.more])
    return table, f"formula <- bf({', '.join(arguments)})\npriors <- {' + '.join(priors)}\n{case.family}"


def _group_level(case: Case, design: Design, variables: Draws) -> Draws:
    """brms's draws under our names."""
    draws = {}
    for name, dpar in case.names.items():
        formula, suffix = design.formulas[name], "" if dpar == "mu" else f"_{dpar}"
        coefficients = variables[f"b{suffix}"]
        draws[f"{name}_group"] = design.specification.parameters[name].link.to_natural(coefficients[..., 0])
        for at, weights in enumerate(named_effects(formula.fixed, design.codings).values(), start=1):
            draws[f"{name}_effect{at}"] = coefficients[..., 1:] @ weights
    sds = [slot.sd for name in case.names for group in design.groups for slot in group.slots if slot.parameter == name]
    draws |= {ours_: variables[f"sd_{number}"][..., 0] for number, ours_ in enumerate(sds, start=1)}
    return draws | ({"contaminant_rate_group": variables["rate"]} if "rate" in variables else {})


def prepare(case: Case) -> tuple[Design, pd.DataFrame, str, dict[str, Any]]:
    problem = pose(case.model, case.data, ProblemOptions.of(**case.options))
    table, model = _translate(case, problem.design, problem.trials.table)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        table.assign(participant=problem.layout.person).to_csv(folder / "trials.csv", index=False)
        (folder / "model.R").write_text(model)
        subprocess.run([conda_peer("r-brms") / "Rscript", BASELINES / "brms_program.R", folder], check=True)
        source, data = (folder / "model.stan").read_text(), json.loads((folder / "data.json").read_text())
    stock_program(source)
    return problem.design, table, source, data


def _starts(case: Case, design: Design, table: pd.DataFrame, data: dict[str, Any]) -> dict[str, Any]:
    """From its random initial values brms cannot start, as the shift exceeds the times; its users write these."""
    starts: dict[str, Any] = {key.replace("M_", "sd_"): [0.05] for key in data if key.startswith("M_")}
    starts |= {
        key.replace("M_", "z_"): np.zeros((1, data[key.replace("M_", "N_")])) for key in data if key.startswith("M_")
    }
    for name, dpar in case.names.items():
        parameter, suffix = design.specification.parameters[name], "" if dpar == "mu" else f"_{dpar}"
        value = (
            math.log(table["rt"].min() / 2)
            if parameter.is_shift
            else parameter.link.to_link(parameter.prior.quantile(0.5))
        )
        starts[f"b{suffix}"] = [value] + [0] * (data[f"K{suffix}"] - 1)
    return starts | {"rate": 0.02}


def compare(case: Case) -> None:
    design, table, source, data = prepare(case)
    starts = _starts(case, design, table, data)
    theirs = stan_peer(source, data, lambda found: _group_level(case, design, found), seed=1, inits=lambda: starts)
    own = [ours(case.model, case.data, seed=seed, **case.options) for seed in SEEDS]
    side_by_side(f"{case.title}, {len(table):,} trials", own, "brms", [theirs], case.goal)


def _wald(title: str, items: str, goal: float) -> Case:
    return Case(
        title=f"shifted-wald, {title}",
        model="shifted-wald",
        file="wagenmakers2008/exp2.csv",
        options={
            "where": SOME_WORDS,
            "formula": [f"v ~ frequency + (1 | participant){items}", "a ~ condition + (1 | participant)"],
            "prior": _SHIFT_PRIOR,
        },
        names={"v": "mu", "a": "bs", "ter": "ndt"},
        family=_WALD,
        goal=goal,
    )


# brms's own families have no contaminants.
_PLAIN = {"file": "wagenmakers2008/tutorial_subset.csv", "options": {"contaminants": False}, "goal": 5}
_EX_GAUSSIAN_PRIORS = {"mu": "lognormal(-0.7, 0.4)", "sigma": "lognormal(-3, 0.5)", "tau": "lognormal(-2, 0.8)"}
DIFFUSION = Case(
    title="ddm, six people of forstmann.csv",
    model="ddm",
    file="forstmann2008/forstmann.csv",
    first_trials=200,
    options={
        "where": "participant <= 6",
        "formula": "a ~ condition + (1 | participant)",
        "prior": _SHIFT_PRIOR,
        "contaminants": False,
    },
    names={"v": "mu", "a": "bs", "ter": "ndt"},
    response="rt | dec(hit)",
    more="bias = 0.5",
    family='family <- wiener(link_bs = "log", link_ndt = "log")\n'
    "trials$hit <- as.integer(trials$response == trials$stimulus)",
    goal=5,
)
CASES = {
    "cells": _wald("cell-level predictors", "", 10),
    "items": _wald("crossed items", " + (1 | stimulus)", 3),
    "ex-gaussian": Case(
        title="ex-gaussian",
        model="ex-gaussian",
        # Its mu is the mean of the whole time.
        names={"mu": "lmu", "sigma": "lsigma", "tau": "ltau"},
        more="rt ~ exp(lmu) + exp(ltau), nlf(sigma ~ lsigma), nlf(beta ~ ltau), nl = TRUE",
        nonlinear=True,
        family="family <- exgaussian()",
        **_PLAIN | {"options": {"contaminants": False, "prior": _EX_GAUSSIAN_PRIORS}},
    ),
    "shifted-lognormal": Case(
        title="shifted-lognormal",
        model="shifted-lognormal",
        names={"mu": "mu", "sigma": "sigma", "ter": "ndt"},
        family='family <- shifted_lognormal(link_ndt = "log")',
        **_PLAIN | {"options": {"contaminants": False, "prior": _SHIFT_PRIOR}},
    ),
    "ddm": DIFFUSION,
}
BENCHMARKS = {f"brms-{name}": lambda case=case: compare(case) for name, case in CASES.items()}
