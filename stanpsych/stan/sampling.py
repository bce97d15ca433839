"""Draw until the fit has converged or the budget of iterations is spent."""

import time
from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np

from stanpsych.options import SamplerOptions
from stanpsych.stan.chains import MAX_TREE_DEPTH, Chains
from stanpsych.stan.generate import Values
from stanpsych.stan.meter import Meter
from stanpsych.stan.warmup import Jump, Recentre, search_length, stage_lengths, warm_up

MOST_DIVERGENT = 0.001
_FEWEST_KEPT = 1000
_MOST_SHRINKS = 6
_MOST_RETUNINGS = 2
# Programs with tens of thousands of latents are held to about this many values at a time.
_MOST_VALUES = 10_000_000


@dataclass(frozen=True, kw_only=True)
class Run:
    draws: Values
    """By chain and draw. A run that was extended is thinned evenly, so that memory stays bounded."""
    sparse: Values | None = None
    """Where `draws` lacks the unreported variables: every variable, for fewer draws."""
    iterations: int
    """All chains' iterations that the draws were taken from."""
    divergences: int
    discarded_iterations: int
    discarded_divergences: int
    """Sampling with too many divergences, or with a chain stuck, counts as warm-up."""
    at_tree_limit: int
    """Iterations whose trajectories were cut short."""
    e_bfmi: float
    """The lowest of the chains'."""
    restarts: int
    gradients: int
    step_size: float
    metric: str
    warmup_share: float
    """Of its time."""


def planned_iterations(options: SamplerOptions) -> int:
    return options.chains * (sum(stage_lengths(options.warmup)) + options.draws)


def evenly_spaced(count: int, among: int) -> np.ndarray:
    return np.arange(count) * among // count


class _Collected:
    """Every `stride`-th iteration so far."""

    def __init__(self, most: int, unreported: Collection[str] = ()) -> None:
        self.most, self.stride, self.length, self.divergences = most, 1, 0, 0
        self.at_tree_limit = 0
        self._energies: list[np.ndarray] = []
        self._draws: Values = {}
        self._unreported = unreported
        self.sparse: _Collected | None = None

    def add(self, draws: Values) -> None:
        if self._unreported:
            affordable = _MOST_VALUES // sum(values[:, 0].size for values in draws.values())
            self.sparse = self.sparse or _Collected(min(_FEWEST_KEPT // len(draws["lp__"]), max(affordable, 25)))
            self.sparse.add(draws)
            draws = {name: values for name, values in draws.items() if name not in self._unreported}
        first = -self.length % self.stride
        self.length += draws["lp__"].shape[1]
        self.divergences += int(draws["divergent__"].sum())
        self.at_tree_limit += int((draws["treedepth__"] >= MAX_TREE_DEPTH).sum())
        self._energies.append(draws["energy__"])
        for name, values in draws.items():
            new = values[:, first :: self.stride]
            self._draws[name] = np.concatenate([self._draws[name], new], axis=1) if name in self._draws else new
        if self._draws["lp__"].shape[1] >= 2 * self.most:
            self.stride *= 2
            self._draws = {name: values[:, ::2].copy() for name, values in self._draws.items()}

    @property
    def e_bfmi(self) -> float:
        """From every iteration, since thinning would raise it. A program with no parameters has no energy."""
        from arviz_stats.base import array_stats

        energy = np.concatenate(self._energies, axis=1)
        return float(np.min(array_stats.bfmi(energy))) if np.ptp(energy, axis=1).all() else np.nan

    @property
    def draws(self) -> Values:
        held = self._draws["lp__"].shape[1]
        if held <= self.most:
            return self._draws
        return {name: values[:, evenly_spaced(self.most, held)] for name, values in self._draws.items()}


def sample(
    chains: Chains,
    meter: Meter,
    options: SamplerOptions,
    *,
    recentre: Recentre | None,
    jump: Jump | None,
    has_mixed: Callable[[Values], bool],
    unreported: Collection[str] = (),
) -> Run:
    began = time.perf_counter()
    meter.expect((len(chains.points) - options.chains) * search_length(options.warmup))
    warm_up(chains, options.chains, options.warmup, options.adapt_delta, recentre, jump)
    warm = time.perf_counter()
    meter.count_divergences(0)
    count, budget = options.chains, max(options.max_draws or 16 * options.draws, options.draws)
    collected, goal = _Collected(max(options.draws, _FEWEST_KEPT), unreported), options.draws
    discarded_length = discarded_divergences = shrinks = retunings = 0
    while True:
        # A short first stretch shows early whether the step is far too long.
        length = min(goal - collected.length, options.draws if collected.length else options.draws // 4)
        stretch = chains.draw(min(length, max(_MOST_VALUES // (count * chains.width), 20)))
        collected.add(stretch.draws)
        meter.count_divergences(stretch.divergences)
        allowed = MOST_DIVERGENT * count * collected.length
        left = budget - discarded_length - collected.length
        rough = collected.divergences > max(2.5 * allowed, 2) and shrinks < _MOST_SHRINKS
        stuck = not rough and collected.length == goal and retunings < _MOST_RETUNINGS and _apart(collected.draws)
        if (rough or stuck) and left >= options.draws:
            meter.expect(count * (options.draws - goal + collected.length + stuck * options.warmup))
            if rough:
                chains.step_size *= 0.45 if collected.divergences > 20 * allowed else 0.65
                shrinks += 1
            else:
                warm_up(chains, options.chains, options.warmup, options.adapt_delta, recentre, jump)
                shrinks, retunings = 0, retunings + 1
            discarded_length += collected.length
            discarded_divergences += collected.divergences
            collected, goal = _Collected(collected.most, unreported), options.draws
        elif collected.length == goal:
            if left <= 0 or (collected.divergences <= allowed and has_mixed(collected.draws)):
                break
            if collected.divergences > allowed and stretch.divergences and shrinks < _MOST_SHRINKS:
                chains.step_size *= 0.7
                shrinks += 1
            goal += min(goal // 2, left)
            meter.expect(count * (goal - collected.length))
    return Run(
        draws=collected.draws,
        sparse=collected.sparse.draws if collected.sparse else None,
        iterations=count * collected.length,
        divergences=collected.divergences,
        discarded_iterations=count * discarded_length,
        discarded_divergences=discarded_divergences,
        at_tree_limit=collected.at_tree_limit,
        e_bfmi=collected.e_bfmi,
        restarts=chains.restarts,
        gradients=chains.gradient_count,
        step_size=chains.step_size,
        metric="dense" if np.ndim(chains.metric) == 2 else "diagonal",  # type: ignore[arg-type]
        warmup_share=(warm - began) / (time.perf_counter() - began),
    )


def _apart(draws: Values) -> bool:
    """Whether some chain's mean is so far from the rest, for their spread, that more draws would not join them."""
    quantities = (values for name, values in draws.items() if not name.endswith("__"))
    return any(
        (one.mean(axis=1).var(axis=0, ddof=1) > one.var(axis=1).mean(axis=0) + 1e-20).any()
        for one in quantities
        if one.dtype.kind == "f" and np.isfinite(one).all()
    )
