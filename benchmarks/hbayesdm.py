"""The gambling models under --preset hbayesdm, beside hBayesDM's own programs at its own settings."""

import contextlib
import hashlib
import re
import subprocess
import sys
import tarfile
from functools import partial
from typing import Any

import cmdstanpy
import numpy as np
import pandas as pd
from harness import SEEDS, Draws, dataset, ours, peer_folder, side_by_side, stan_peer, stock_program

import stanpsych

VERSION, SHA256 = "1.1.1", "e3d69b347d66b0d4630230fc42f4ef39496883af499ec893eac9ab3041c67f2a"
ITS_DEFAULTS = {"iter_warmup": 1000, "iter_sampling": 3000, "adapt_delta": 0.95}
GOALS = {"orl": 40, "pvl-delta": 10, "pvl-decay": 10, "vpp": 10}
PEOPLE = {"pvl-delta": 20, "pvl-decay": 20, "vpp": 12}
_PVL = {"A": "A", "alpha": "alpha", "c": "cons", "lambda": "lambda"}
# Its name for each of our parameters, in the order of its sds.
ITS_NAMES = {
    "orl": {"A_rew": "Arew", "A_pun": "Apun", "K": "K", "beta_f": "betaF", "beta_p": "betaP"},
    "pvl-delta": _PVL,
    "pvl-decay": _PVL,
    "vpp": _PVL | {"eps_pos": "epP", "eps_neg": "epN", "K": "K", "w": "w"},
}


def its_source(model: str) -> str:
    """From the source release, with array declarations in today's syntax."""
    archive = peer_folder("hbayesdm") / f"hbayesdm-{VERSION}.tar.gz"
    if not archive.exists():
        download = ["download", "--quiet", "--no-deps", "--no-binary=hbayesdm", f"--dest={archive.parent}"]
        subprocess.run([sys.executable, "-m", "pip", *download, f"hbayesdm=={VERSION}"], check=True)
    if hashlib.sha256(archive.read_bytes()).hexdigest() != SHA256:
        raise SystemExit(f"{archive} is not the release that this benchmark was written for.")
    with tarfile.open(archive) as release:
        file = release.extractfile(f"hbayesdm-{VERSION}/hbayesdm/common/stan_files/igt_{model.replace('-', '_')}.stan")
        assert file
        text = file.read().decode()
    text = re.sub(r"(?m)^#include .*", "", text)  # a comment that holds the licence
    return re.sub(r"(?m)^( *)((?:int|real)(?:<.*>)?) +(\w+)(\[.*?\]);", r"\1array\4 \2 \3;", text)


def its_data(table: pd.DataFrame) -> dict[str, Any]:
    wide = table.assign(net=table["win"] + table["loss"]).pivot(index="participant", columns="trial")
    net = wide["net"].to_numpy()
    people, trials = net.shape
    sizes = {"N": people, "T": trials, "Tsubj": [trials] * people}
    return sizes | {"choice": wide["deck"].to_numpy(), "outcome": net / 100, "sign_out": np.sign(net)}


def its_start(source: str, data: dict[str, Any], seed: int) -> dict[str, Any] | None:
    """It starts from a variational fit, or at random if that fails. This is left out of its time."""
    with cmdstanpy.disable_logging(), contextlib.suppress(RuntimeError):
        fit = stock_program(source).variational(data, seed=seed, require_converged=False)
        draws = fit.stan_variables()
        return {name: draws[name].mean(axis=0) for name in draws if name == "sigma" or name.endswith("_pr")}
    return None


def likelihood_gap(model: str, table: pd.DataFrame, variables: Draws) -> float:
    """The largest difference between the two sides' log-likelihoods of a person, at its last draw."""
    people = [str(person) for person in np.unique(table["participant"])]
    values = {name: dict(zip(people, variables[its][0, -1], strict=True)) for name, its in ITS_NAMES[model].items()}
    trials = stanpsych.loglik(model, table, set=values, pointwise=True, quiet=True)
    totals = trials.groupby("participant")["log_likelihood"].sum()[people].to_numpy()
    return float(abs(totals - variables["log_lik"][0, -1]).max())


def beside_hbayesdm(model: str, people: int | None = None) -> None:
    """`people` takes only the first so many, which keeps the whole suite within hours."""
    table = pd.read_csv(dataset("steingroever2015/maia.csv"))
    table = table[table["participant"].isin(np.unique(table["participant"])[:people])]
    source, data, seen = its_source(model), its_data(table), {}

    def group_level(variables: Draws) -> Draws:
        seen.update(variables)
        names = ITS_NAMES[model]
        sds = {f"{name}_sd": variables["sigma"][..., at] for at, name in enumerate(names)}
        return {f"{name}_group": variables[f"mu_{its}"] for name, its in names.items()} | sds

    start = partial(its_start, source, data, SEEDS[0])
    theirs = [stan_peer(source, data, group_level, seed=SEEDS[0], inits=start, **ITS_DEFAULTS)]
    own = [ours(model, table, seed=seed, preset="hbayesdm") for seed in SEEDS]
    title = f"{model} --preset hbayesdm, {f'the first {people} people of ' if people else ''}maia.csv"
    side_by_side(title, own, f"hBayesDM {VERSION}", theirs, goal=GOALS[model])
    print(f"  people's log-likelihoods differ by at most {likelihood_gap(model, table, seen):.1g}", flush=True)


BENCHMARKS = {model: partial(beside_hbayesdm, model, PEOPLE.get(model)) for model in GOALS}
