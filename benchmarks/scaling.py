"""How time and memory grow with people and with trials."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

import stanpsych
from stanpsych.fitting.posing import pose
from stanpsych.options import ProblemOptions
from stanpsych.stan.runner import Runner

EV = {"w": 0.4, "a": 0.2, "c": 0.5}
WALD = {"v": 3.5, "a": 1.0, "ter": 0.3}
_STEPS = 200


def _gradient(model: str, values: dict[str, float], people: int, trials: int) -> str:
    """From the program alone, on a trajectory of a fixed length."""
    table = stanpsych.simulate(model, set=values, participants=people, trials=trials, seed=1, quiet=True)
    problem = pose(model, table, ProblemOptions())
    with Runner(1) as runner, tempfile.TemporaryDirectory() as folder:
        data, (start,) = problem.start(runner, problem.program, 1, np.random.default_rng(1))
        words = ["data", f"file={runner.write_json(data)}", f"init={runner.write_json(start)}", "output"]
        words += [f"file={Path(folder, 'out.csv')}", "sample", "num_warmup=0", "num_samples=1", "adapt", "engaged=0"]
        seconds = []
        for steps in (_STEPS, 2 * _STEPS):
            fixed = ["algorithm=hmc", "engine=static", f"int_time={steps * 1e-6}", "stepsize=1e-6"]
            process = subprocess.Popen([problem.program.executable, *words, *fixed], stdout=subprocess.PIPE)
            while b"Iteration" not in process.stdout.readline():
                began = time.perf_counter()
            peak = 0
            while process.poll() is None:
                peak = max(peak, _resident(process.pid))
                time.sleep(0.002)
            seconds.append(time.perf_counter() - began)
    each = (seconds[1] - seconds[0]) / _STEPS
    return f"{1e6 * each:,.0f} us a gradient, {1e9 * each / len(table):.0f} ns a trial, {peak / 1e6:.0f} MB a chain"


def _resident(pid: int) -> int:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def growth() -> None:
    for model, values in (("ev", EV), ("shifted-wald", WALD)):
        for people, trials in ((40, 100), (160, 100), (640, 100), (2560, 100), (40, 400), (40, 1600)):
            print(f"{model}, {people} people, {trials} trials: {_gradient(model, values, people, trials)}", flush=True)


def unpooled() -> None:
    for people in (40, 617):
        table = stanpsych.simulate("binomial", set={"theta": 0.6, "theta_sd": 1}, participants=people, trials=5, seed=1)
        before = os.times()
        stanpsych.fit("binomial", table, pooling="none", seed=1, quiet=True)
        *used, wall = np.subtract(os.times(), before)
        print(f"binomial without pooling, {people} people: {wall / people:.3f} s each, on {sum(used) / wall:.1f} cores")


BENCHMARKS = {"growth": growth, "unpooled": unpooled}
