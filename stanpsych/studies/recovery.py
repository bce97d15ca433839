"""Do fits find the values, and the model, that made their data?"""

import numpy as np
import pandas as pd

from stanpsych.fitting.diagnostics import KEYS
from stanpsych.studies.refitting import Refit


def estimates(refit: Refit) -> pd.DataFrame:
    found = refit.simulation.truth.merge(refit.fit.default_summary, on=KEYS)
    return found[[*KEYS, "value", "mean", "sd", "lower", "upper"]].rename(columns={"value": "true"})


def by_quantity(values: pd.DataFrame) -> list[tuple[tuple[str, ...], pd.DataFrame]]:
    """Each model, parameter, level and label, with everybody's estimates of a parameter together."""
    # A deviation's label is its group, its member and any term.
    terms = values["label"].str.replace(r"^([^,]*), [^,]*", r"\1", regex=True)
    labels = values["label"].mask(values["level"] == "participant", "").mask(values["level"] == "deviation", terms)
    pooled = values.assign(label=labels)
    return [(tuple(map(str, keys)), own) for keys, own in pooled.groupby(["model", *KEYS], sort=False)]


def summary(values: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for keys, own in by_quantity(values):
        error, varies = own["mean"] - own["true"], own["true"].nunique() > 1
        rows.append(
            dict(zip(["model", *KEYS], keys, strict=True))
            | {
                "estimates": len(own),
                "not_converged": (own["state"] != "converged").sum(),
                "correlation": own["true"].corr(own["mean"]) if varies else np.nan,
                "bias": error.mean(),
                "rmse": np.sqrt((error**2).mean()),
                "coverage": own["true"].between(own["lower"], own["upper"]).mean(),
            }
        )
    return pd.DataFrame(rows)


def confusion(fits: pd.DataFrame) -> pd.DataFrame:
    """For each model's data sets, how often each model predicts them best. A set with a failed fit has no winner."""
    rows = []
    for maker, own in fits.groupby("simulated", sort=False):
        sets = [one for _, one in own.groupby("set")]
        whole = [one for one in sets if (one["state"] != "failed").all()]
        winners = [one["fitted"].iloc[one["elpd"].argmax()] for one in whole]
        wins = {f"best: {name}": winners.count(name) for name in own["fitted"].unique()}
        unconverged = sum((one["state"] == "not converged").any() for one in sets)
        rows.append({"simulated": maker, **wins, "failed": len(sets) - len(whole), "not_converged": unconverged})
    return pd.DataFrame(rows)


def explanation(fits: pd.DataFrame) -> list[str]:
    lines = ["Estimates are posterior means. Coverage is the share of true values inside their 95% intervals."]
    if fits["fitted"].nunique() > 1:
        shaky = (fits["high_pareto_k"] > 0).sum()
        lines.append(
            "The best model has the highest leave-one-out elpd."
            + f" In {shaky:,} fits some trials have a high Pareto k, so a narrow win may be wrong." * bool(shaky)
        )
    return lines
