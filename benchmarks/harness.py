"""Measure effective samples per second beside a peer, on the same posterior and the same cores."""

import hashlib
import json
import os
import pickle
import platform
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cmdstanpy
import numpy as np
from arviz_stats.base import array_stats

import stanpsych
from stanpsych.paths import available_cores, cache_folder
from stanpsych.stan.toolchain import install_packages, toolchain

BASELINES = Path(__file__).parent / "baselines"
SEEDS = (1, 2, 3)

type Draws = Mapping[str, np.ndarray]
"""The compared quantities, each by chain and draw."""


@dataclass(frozen=True, kw_only=True)
class Measurement:
    draws: Draws
    seconds: float
    """Warm-up included, compiling left out."""
    cores: int
    gradients: int | None = None
    divergences: int | None = None

    @property
    def ess(self) -> float:
        return min(float(array_stats.ess(values, method="bulk")) for values in self.draws.values())

    @property
    def rate(self) -> float:
        return self.ess / self.seconds

    def __str__(self) -> str:
        text = f"{self.rate:8.2f} ESS/s ({self.ess:.0f} in {self.seconds:.1f} s on {self.cores} cores"
        if self.gradients:
            text += f", {1e6 * self.seconds * self.cores / self.gradients:.0f} us a gradient"
        return text + (")" if self.divergences is None else f", {self.divergences} divergent)")


def dataset(name: str) -> Path:
    if "STANPSYCH_DATASETS" not in os.environ:
        raise SystemExit("Set STANPSYCH_DATASETS to the folder of published data.")
    return Path(os.environ["STANPSYCH_DATASETS"]) / name


def peer_folder(name: str) -> Path:
    folder = cache_folder() / "peers" / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def conda_peer(*packages: str) -> Path:
    """The bin folder of an environment with these packages from conda-forge, installed on first use."""
    prefix = peer_folder("-".join(packages))
    if not (prefix / ".complete").exists():
        install_packages(prefix, packages)
    return prefix / "bin"


def group_level(fit: stanpsych.Fit) -> Draws:
    draws = {}
    for name, variable in fit.posterior.items():
        if variable.attrs["level"] in ("group", "sd", "effect"):
            values = variable.to_numpy().reshape(*variable.shape[:2], -1)
            draws |= {f"{name}{at + 1 if variable.ndim > 2 else ''}": values[..., at] for at in range(values.shape[2])}
    return draws


def ours(
    model: str, data: Any, *, seed: int, compared: Callable[[stanpsych.Fit], Draws] = group_level, **options: Any
) -> Measurement:
    """Default settings. The time includes choosing initial values and judging convergence."""
    fit = stanpsych.fit(model, data, seed=seed, quiet=True, report=False, **options)
    return Measurement(
        draws=compared(fit),
        seconds=fit.record.timings["sampling"],
        cores=min(fit.record.options.cores or available_cores(), fit.record.options.chains),
        gradients=fit.record.sampler["gradients"],
        divergences=fit.diagnostics.divergences,
    )


def stock_program(source: str) -> cmdstanpy.CmdStanModel:
    """Compiled by the same CmdStan and compiler, with CmdStan's own flags."""
    tools = toolchain()
    file = peer_folder("stan") / f"m{hashlib.sha256(source.encode()).hexdigest()[:16]}.stan"
    if not file.exists():
        file.write_text(source)
    os.environ["CMDSTAN"] = str(tools.cmdstan)
    with cmdstanpy.disable_logging():
        return cmdstanpy.CmdStanModel(file, cpp_options={"CXX": tools.compiler, "CPPFLAGS": "-DNDEBUG"})


def remembered[Result](key: object, measure: Callable[[], Result]) -> Result:
    """With REUSE_PEERS set, a peer's last run on this hardware stands in for a new one. That is for tuning."""
    name = hashlib.sha256(json.dumps([key, hardware()], default=lambda array: array.tolist()).encode()).hexdigest()
    file = peer_folder("runs") / f"{name[:16]}.pickle"
    if os.environ.get("REUSE_PEERS") and file.exists():
        print(f"The peer's run is from {time.ctime(file.stat().st_mtime)}.")
    else:
        file.write_bytes(pickle.dumps(measure()))
    return pickle.loads(file.read_bytes())


def stan_peer(
    source: str,
    data: Mapping[str, Any],
    compared: Callable[[Draws], Draws],
    *,
    seed: int,
    inits: Callable[[], Mapping[str, Any] | None] = lambda: None,
    **settings: Any,
) -> Measurement:
    """A chain for each core (two at least, four at most), at CmdStan's defaults but for `settings`."""
    chains = min(max(available_cores(), 2), 4)

    def measure() -> Measurement:
        program, starts = stock_program(source), inits()
        began = time.perf_counter()
        with cmdstanpy.disable_logging():
            run = program.sample(
                data, chains=chains, seed=seed, inits=starts, save_warmup=True, show_progress=False, **settings
            )
        seconds = time.perf_counter() - began
        small = {name: values for name, values in run.stan_variables().items() if values[0].size < 1000}
        return Measurement(
            draws={name: values.reshape(chains, -1, *values.shape[1:]) for name, values in small.items()},
            seconds=seconds,
            cores=min(chains, available_cores()),
            gradients=int(run.draws(inc_warmup=True)[..., run.column_names.index("n_leapfrog__")].sum()),
            divergences=int(np.sum(run.divergences)),
        )

    measured = remembered([source, data, seed, settings], measure)
    return replace(measured, draws=compared(measured.draws))


def disagreement(one: Measurement, other: Measurement) -> tuple[float, str]:
    """The largest difference between the two sides' means, in Monte Carlo standard errors."""

    def distance(name: str) -> float:
        errors = [float(array_stats.mcse(side.draws[name], method="mean")) for side in (one, other)]
        return float(abs(one.draws[name].mean() - other.draws[name].mean()) / np.hypot(*errors))

    return max((distance(name), name) for name in one.draws)


def side_by_side(title: str, own: Sequence[Measurement], peer: str, theirs: Sequence[Measurement], goal: float) -> None:
    ratio = statistics.median(one.rate for one in own) / statistics.median(one.rate for one in theirs)
    errors, name = disagreement(own[0], theirs[0])
    print(title)
    for label, side in (("stanpsych", own), (peer, theirs)):
        print(*(f"  {label:<16}{one}" for one in side), sep="\n")
    print(f"  ratio {ratio:.1f}, goal {goal:g}: {'met' if ratio >= goal else 'MISSED'}")
    print(
        f"  the means differ by at most {errors:.1f} standard errors ({name}){'' if errors < 4 else ': DISAGREE'}",
        flush=True,
    )


def whole_command(*words: object) -> float:
    """The seconds that a user waits for a command."""
    began = time.perf_counter()
    done = subprocess.run([sys.executable, "-m", "stanpsych", *map(str, words)], capture_output=True, text=True)
    if done.returncode not in (0, 3):
        raise SystemExit(done.stderr)
    return time.perf_counter() - began


def hardware() -> str:
    info = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return f"{name[1] if name else platform.processor()}, {available_cores()} cores, CmdStan {toolchain().version_text}"
