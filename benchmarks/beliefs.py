"""The belief model against JAGS, on the data of Franke et al. (2016), by the worst element of Q."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from harness import SEEDS, Measurement, dataset, disagreement, ours, side_by_side
from jags import CHAINS, in_jags

import stanpsych
from stanpsych.fitting.posing import pose
from stanpsych.options import ProblemOptions

SCALARS = ("w", "kappa", "a", "b")


def compared(fit: stanpsych.Fit) -> dict[str, np.ndarray]:
    crowd = np.moveaxis(fit.posterior["Q"].to_numpy(), -1, 0)
    scalars = {name: fit.posterior[name].to_numpy() for name in SCALARS}
    return scalars | {f"Q{at}": draws for at, draws in enumerate(crowd)}


def crowd_only(measurement: Measurement) -> Measurement:
    return replace(measurement, draws={name: one for name, one in measurement.draws.items() if name not in SCALARS})


def beliefs_in_jags(data: Mapping[str, Any], iterations: int) -> Measurement:
    bins, item = data["n_bins"][0], data["belief_item"]
    ratings, modes = data["rating"].reshape(-1, bins), np.arange(1, bins + 1)
    shares = (1 - 2e-6) * ratings / ratings.sum(axis=1, keepdims=True) + 1e-6
    given = {name: data[name] for name in ("n_items", "n_beliefs", "n_comparisons", "chose_high", "sharpness")} | {
        "K": bins,
        "item": item,
        "sigma": data["sigma_fixed"],
        "logit_share": np.log(shares / (1 - shares)),
        "number": data["number_bin"],
        "belief": data["comparison_belief"],
        "leaning": np.sign(abs(modes - data["low_bin"][:, None]) - abs(modes - data["high_bin"][:, None])),
    }
    start = {"w": 15, "kappa": 1, "a": 25, "b": 1, "P_gamma": 15 * shares, "mode": shares.argmax(axis=1) + 1}
    start["Q_gamma"] = np.array([bins * shares[item == one].mean(axis=0) for one in np.unique(item)])
    run = in_jags("beliefs.bug", given, start, (*SCALARS, "Q"), iterations)
    cells = [f"Q[{one},{mode}]" for one in np.unique(item) for mode in modes]
    crowd = {f"Q{at}": run.draws[name] for at, name in enumerate(cells)}
    return replace(run, draws={name: run.draws[name] for name in SCALARS} | crowd)


def beside_jags(sharpness: float = 100, iterations: int = 2000) -> None:
    sliders = dataset("franke2016/slider.csv")
    options = {
        "numbers": dataset("franke2016/number.csv"),
        "comparisons": dataset("franke2016/lightning.csv"),
        "preset": "franke2016",
        "setting": {"sharpness": sharpness},
    }
    own = [ours("beliefs", sliders, seed=seed, compared=compared, cores=CHAINS, **options) for seed in SEEDS]
    theirs = beliefs_in_jags(pose("beliefs", sliders, ProblemOptions.of(**options)).data, iterations)
    title = f"beliefs --preset franke2016, sharpness {sharpness:g}: the worst element of Q"
    side_by_side(title, [crowd_only(one) for one in own], "JAGS", [crowd_only(theirs)], goal=30)
    scalars = [replace(side, draws={name: side.draws[name] for name in SCALARS}) for side in (own[0], theirs)]
    for name in SCALARS:
        print(f"  {name}: mean {scalars[0].draws[name].mean():.3f}, and in JAGS {scalars[1].draws[name].mean():.3f}")
    print("  these differ by at most {:.1f} standard errors ({})".format(*disagreement(*scalars)))


BENCHMARKS = {"beliefs": beside_jags}
