"""Chains that can be stopped, retuned and continued from where they stand."""

import re
import shutil
from concurrent.futures import as_completed
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import cmdstanpy
import numpy as np

from stanpsych.stan.build import Program
from stanpsych.stan.generate import Values, draw_count
from stanpsych.stan.messages import explain_failure
from stanpsych.stan.meter import Meter
from stanpsych.stan.output import read_output, read_table
from stanpsych.stan.runner import Data, Runner, StanError

MAX_TREE_DEPTH = 10


@dataclass(frozen=True, kw_only=True)
class Stretch:
    """Some iterations of every chain. Arrays start with the axes chain and draw."""

    draws: Values
    coordinates: list[str]
    """The variable that each unconstrained coordinate belongs to."""
    positions: np.ndarray
    gradients: np.ndarray
    """Both unconstrained, and empty unless they were asked for."""

    @property
    def divergences(self) -> int:
        return int(self.draws["divergent__"].sum())


class _Binary(cmdstanpy.CmdStanModel):
    @cache  # noqa: B019  (binaries are few, and are cached anyway)
    def exe_info(self) -> dict[str, str]:
        """cmdstanpy would start a process to ask this before every run."""
        return super().exe_info()


@cache
def _binary(executable: Path) -> _Binary:
    return _Binary(exe_file=executable)


class Chains:
    def __init__(
        self,
        runner: Runner,
        meter: Meter,
        program: Program,
        data: Data,
        starts: list[Data],
        rng: np.random.Generator,
    ) -> None:
        self.runner, self._meter, self._program, self.rng = runner, meter, program, rng
        self.use_data(data)
        self.points = starts
        self.metric: np.ndarray | None = None
        self.step_size = 1.0
        self.gradient_count = 0
        self.restarts = 0
        """How often warm-up took a chain away from a place with no mass."""
        self.width = 1
        """How many values a chain writes in each iteration."""

    def use_data(self, data: Data) -> None:
        self.data, self._data_file = data, self.runner.write_json(data)

    def move_to(self, places: Values) -> None:
        """The first axis of each value is the chain."""
        names = [name for name in self._program.parameters if name in places]
        self.points = [{name: places[name][chain] for name in names} for chain in range(draw_count(places))]

    def tune(
        self, iterations: int, *, acceptance: float, depth: int = MAX_TREE_DEPTH, geometry: bool = True
    ) -> Stretch:
        """Adapt the step size alone. An empty window leaves the metric as it was given."""
        windows = {"adapt_init_phase": 0, "adapt_metric_window": 0, "adapt_step_size": iterations - 2}
        # cmdstanpy cannot read a run with under two draws after warm-up.
        settings = {
            "iter_warmup": iterations - 2,
            "iter_sampling": 2,
            "save_warmup": True,
            "adapt_delta": acceptance,
        }
        stretch = self._run(iterations, geometry, settings | windows | {"max_treedepth": depth})
        self.step_size = float(np.exp(np.median(np.log(stretch.draws["stepsize__"][:, -1]))))
        return stretch

    def draw(self, iterations: int, *, geometry: bool = False) -> Stretch:
        settings = {"iter_warmup": 0, "iter_sampling": iterations, "adapt_engaged": False}
        return self._run(iterations, geometry, settings | {"max_treedepth": MAX_TREE_DEPTH})

    def _run(self, iterations: int, geometry: bool, settings: dict[str, Any]) -> Stretch:
        settings = settings | {"seed": int(self.rng.integers(2**31)), "step_size": self.step_size}
        if self.metric is not None:
            metric_file = self.runner.write_json({"inv_metric": self.metric})
            settings |= {
                "inv_metric": str(metric_file),
                "metric": "dense_e" if self.metric.ndim == 2 else "diag_e",
            }
        futures = [
            self.runner.submit(self._run_one, number, point, iterations, geometry, settings)
            for number, point in enumerate(self.points, start=1)
        ]
        for finished in as_completed(futures):  # so that a failure is heard of at once
            finished.result()
        runs = [future.result() for future in futures]
        stretch = Stretch(
            draws={name: np.stack([run.draws[name] for run in runs]) for name in runs[0].draws},
            coordinates=runs[0].coordinates,
            positions=np.stack([run.positions for run in runs]),
            gradients=np.stack([run.gradients for run in runs]),
        )
        self.gradient_count += int(stretch.draws["n_leapfrog__"].sum())
        self.width = sum(values[0, 0].size for values in stretch.draws.values())
        self.move_to({name: values[:, -1].copy() for name, values in stretch.draws.items()})
        return stretch

    def _run_one(self, number: int, point: Data, iterations: int, geometry: bool, settings: dict[str, Any]) -> Stretch:
        folder = self.runner.new_folder()
        with self._meter.watching(folder, iterations):
            try:
                run = _binary(self._program.executable).sample(
                    str(self._data_file),
                    chains=1,
                    chain_ids=[number],
                    threads_per_chain=max(1, self.runner.cores // len(self.points)),
                    inits=str(self.runner.write_json(point)),
                    output_dir=folder,
                    save_diagnostics=geometry,
                    sig_figs=12,
                    refresh=iterations,
                    show_progress=False,
                    **settings,
                )
            except RuntimeError as error:
                console = "".join(path.read_text("utf-8", "backslashreplace") for path in folder.glob("*.txt"))
                killed = re.search(r"retcodes=\[-(\d+)", str(error).replace(" ", ""))
                cause = (
                    f"it was killed by signal {killed[1]}" if killed else explain_failure(console, self._program.source)
                )
                raise StanError(f"Chain {number} failed: {cause}") from error
        coordinates, positions, gradients = (
            _read_geometry(run.diagnostic_files[0], iterations)
            if geometry and run.diagnostic_files
            else ([], np.empty(0), np.empty(0))
        )
        stretch = Stretch(
            draws=read_output(run.csv_files[0], iterations),
            coordinates=coordinates,
            positions=positions,
            gradients=gradients,
        )
        shutil.rmtree(folder)
        return stretch


def _read_geometry(path: str, rows: int) -> tuple[list[str], np.ndarray, np.ndarray]:
    """After the sampler's own columns, a diagnostic file has positions, momenta and gradients."""
    header, table = read_table(path, rows)
    names = [name.split(".")[0] for name in header.strip().split(",") if not name.endswith("__")]
    positions, _, gradients = np.split(table[:, table.shape[1] - len(names) :], 3, axis=1)
    return names[: positions.shape[1]], positions, gradients
