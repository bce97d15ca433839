"""The belief model against JAGS, on the data of Franke et al. (2016), by the worst element of Q."""

import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from harness import BASELINES, SEEDS, Measurement, conda_peer, dataset, disagreement, ours, side_by_side

import stanpsych
from stanpsych.fitting.posing import pose
from stanpsych.options import ProblemOptions

SCALARS = ("w", "kappa", "a", "b")
CHAINS = 2


def compared(fit: stanpsych.Fit) -> dict[str, np.ndarray]:
    crowd = np.moveaxis(fit.posterior["Q"].to_numpy(), -1, 0)
    scalars = {name: fit.posterior[name].to_numpy() for name in SCALARS}
    return scalars | {f"Q{at}": draws for at, draws in enumerate(crowd)}


def crowd_only(measurement: Measurement) -> Measurement:
    return replace(measurement, draws={name: one for name, one in measurement.draws.items() if name not in SCALARS})


def r_dump(values: Mapping[str, Any]) -> str:
    def spelled(value: Any) -> str:
        if isinstance(value, str):
            return f'"{value}"'
        flat = f"c({', '.join(map(repr, np.ravel(value, order='F').tolist()))})"
        return f"structure({flat}, .Dim = c{np.shape(value)})" if np.ndim(value) > 1 else flat

    return "".join(f'"{name}" <- {spelled(value)}\n' for name, value in values.items())


def in_jags(data: Mapping[str, Any], iterations: int) -> Measurement:
    """Every chain starts at the ratings, near the posterior, so a fifth as many iterations of adaptation suffice."""
    jags = shutil.which("jags") or conda_peer("jags") / "jags"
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
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        shutil.copy(BASELINES / "beliefs.bug", folder)
        (folder / "data.R").write_text(r_dump(given))
        running = []
        for chain in range(1, CHAINS + 1):
            seeded = start | {".RNG.name": "base::Mersenne-Twister", ".RNG.seed": chain}
            (folder / f"start{chain}.R").write_text(r_dump(seeded))
            # The times of two small files leave JAGS's compiling out.
            lines = ["model in beliefs.bug", "data in data.R", "compile", f"parameters in start{chain}.R", "initialize"]
            lines += [f"samplers to began{chain}", f"adapt {iterations // 5}"]
            lines += [*(f"monitor {name}" for name in (*SCALARS, "Q")), f"update {iterations}"]
            lines += [f"samplers to ended{chain}", f"coda *, stem(run{chain})", "exit\n"]
            (folder / f"script{chain}").write_text("\n".join(lines))
            running.append(subprocess.Popen([jags, f"script{chain}"], cwd=folder, stdout=subprocess.DEVNULL))
        if sum(abs(process.wait()) for process in running):
            raise SystemExit("JAGS failed.")
        seconds = max(
            (folder / f"ended{chain}").stat().st_mtime - (folder / f"began{chain}").stat().st_mtime
            for chain in range(1, CHAINS + 1)
        )
        names = [line.split()[0] for line in (folder / "run1index.txt").read_text().splitlines()]
        chains = [np.loadtxt(folder / f"run{chain}chain1.txt")[:, 1] for chain in range(1, CHAINS + 1)]
    by_name = dict(zip(names, np.reshape(chains, (CHAINS, len(names), -1)).swapaxes(0, 1), strict=True))
    cells = [f"Q[{one},{mode}]" for one in np.unique(item) for mode in modes]
    draws = {name: by_name[name] for name in SCALARS} | {f"Q{at}": by_name[name] for at, name in enumerate(cells)}
    return Measurement(draws=draws, seconds=seconds, cores=CHAINS)


def beside_jags(sharpness: float = 100, iterations: int = 2000) -> None:
    sliders = dataset("franke2016/slider.csv")
    options = {
        "numbers": dataset("franke2016/number.csv"),
        "comparisons": dataset("franke2016/lightning.csv"),
        "preset": "franke2016",
        "setting": {"sharpness": sharpness},
    }
    own = [ours("beliefs", sliders, seed=seed, compared=compared, cores=CHAINS, **options) for seed in SEEDS]
    theirs = in_jags(pose("beliefs", sliders, ProblemOptions.of(**options)).data, iterations)
    title = f"beliefs --preset franke2016, sharpness {sharpness:g}: the worst element of Q"
    side_by_side(title, [crowd_only(one) for one in own], "JAGS", [crowd_only(theirs)], goal=10)
    scalars = [replace(side, draws={name: side.draws[name] for name in SCALARS}) for side in (own[0], theirs)]
    for name in SCALARS:
        print(f"  {name}: mean {scalars[0].draws[name].mean():.3f}, and in JAGS {scalars[1].draws[name].mean():.3f}")
    print("  these differ by at most {:.1f} standard errors ({})".format(*disagreement(*scalars)))


BENCHMARKS = {"beliefs": beside_jags}
