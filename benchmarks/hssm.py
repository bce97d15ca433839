"""The diffusion model beside HSSM, on the posterior that brms gets."""

import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from brms import DIFFUSION
from harness import BASELINES, SEEDS, Measurement, ours, peer_folder, remembered, side_by_side

from stanpsych.design.coding import design_matrix, named_effects
from stanpsych.design.design import Design
from stanpsych.fitting.posing import pose
from stanpsych.options import ProblemOptions

VERSION = "0.5.0"
# Its name for each of our parameters, and what to add on the link scale: its a is half of ours.
ITS = {"v": ("v", 0.0), "a": ("a", -math.log(2)), "ter": ("t", 0.0)}


def its_python() -> Path:
    python = peer_folder("hssm") / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", python.parents[1]], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", f"hssm=={VERSION}"], check=True)
    return python


def _parameter(design: Design, name: str, predictors: list[str]) -> dict[str, Any]:
    its, shift = ITS[name]
    parameter = design.specification.parameters[name]
    (centre, spread), (_, people) = parameter.prior.arguments, parameter.sd_prior.arguments
    priors = {column: {"name": "Normal", "mu": 0, "sigma": design.effect_sds[name]} for column in predictors}
    priors["Intercept"] = {"name": "Normal", "mu": centre + shift, "sigma": spread}
    priors["1|participant"] = {"name": "Normal", "mu": 0, "sigma": {"name": "HalfNormal", "sigma": people}}
    formula = " + ".join([f"{its} ~ 1", *predictors, "(1|participant)"])
    return {"name": its, "formula": formula, "prior": priors, "link": parameter.link.kind}


def _sample(table: pd.DataFrame, parameters: list[dict[str, Any]]) -> dict[str, np.ndarray]:
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(Path(folder, "trials.csv"), index=False)
        Path(folder, "parameters.json").write_text(json.dumps(parameters))
        subprocess.run([its_python(), BASELINES / "hssm_fit.py", folder], check=True)
        return dict(np.load(Path(folder, "draws.npz")))


def beside_hssm() -> None:
    problem = pose(DIFFUSION.model, DIFFUSION.data, ProblemOptions.of(**DIFFUSION.options))
    design, trials, terms = problem.design, problem.trials.table, problem.design.formulas["a"].fixed
    contrasts = pd.DataFrame(design_matrix(terms, design.codings, trials)).add_prefix("contrast")
    correct = np.where(trials["response"] == trials["stimulus"], 1, -1)
    table = trials[["participant", "rt"]].assign(response=correct).join(contrasts)
    parameters = [_parameter(design, name, list(contrasts) * (name == "a")) for name in ITS]
    found = remembered([VERSION, table.to_csv(), parameters], lambda: _sample(table, parameters))
    draws = {}
    for name, (its, shift) in ITS.items():
        draws[f"{name}_group"] = design.specification.parameters[name].link.to_natural(
            found[f"{its}_Intercept"] - shift
        )
        draws[f"{name}_sd"] = found[f"{its}_1|participant_sigma"]
    coefficients = np.stack([found[f"a_{column}"] for column in contrasts], axis=-1)
    for at, weights in enumerate(named_effects(terms, design.codings).values(), start=1):
        draws[f"a_effect{at}"] = coefficients @ weights
    theirs = Measurement(draws=draws, seconds=float(found["seconds"]), cores=2, divergences=found["diverging"].sum())
    own = [ours(DIFFUSION.model, DIFFUSION.data, seed=seed, **DIFFUSION.options) for seed in SEEDS]
    side_by_side(f"{DIFFUSION.title}, {len(table):,} trials", own, f"HSSM {VERSION}", [theirs], DIFFUSION.goal)


BENCHMARKS = {"hssm": beside_hssm}
