"""Sample a fit's posterior again, with one effect held in a window."""

import numpy as np

from stanpsych.analysis.density_at_zero import Sampler
from stanpsych.design.centring import with_raw_coordinates
from stanpsych.fitting.trial_problem import TrialProblem
from stanpsych.stan.chains import Chains, Stretch
from stanpsych.stan.generate import Values
from stanpsych.stan.meter import Meter
from stanpsych.stan.runner import Data, Runner
from stanpsych.stan.warmup import stage_lengths, warm_up

CHAINS = 2
_WARM_UP, _SETTLING, _ACCEPTANCE = 150, 25, 0.85
_DRAWS_FOR_EACH_GRADIENT = 8


class HeldChains:
    """`starts` are posterior draws, one for each chain, and `centring` is what the fit's warm-up learned."""

    def __init__(
        self,
        problem: TrialProblem,
        centring: Values,
        starts: Values,
        runner: Runner,
        meter: Meter,
        rng: np.random.Generator,
    ) -> None:
        self._problem, self._meter, self._data = problem, meter, problem.data | centring
        raw = with_raw_coordinates(problem.design, self._data, starts)
        points: list[Data] = [
            {name: raw[name][chain] for name in problem.program.parameters} for chain in range(CHAINS)
        ]
        self._chains = Chains(runner, meter, problem.program, self._data, points, rng)
        meter.expect(CHAINS * sum(stage_lengths(_WARM_UP)))
        warm_up(self._chains, CHAINS, _WARM_UP, _ACCEPTANCE, None, None)
        self._tuned = self._chains.points, self._chains.step_size

    def sampler(self, parameter: str, weights: np.ndarray) -> Sampler:
        """For the effect with these weights on the parameter's coefficients. Its first window starts from the bulk."""
        chains = self._chains
        chains.points, chains.step_size = self._tuned

        def sample(centre: float, width: float, count: int) -> tuple[np.ndarray, np.ndarray]:
            chains.use_data(
                self._data | {f"{parameter}_probe": weights / width, f"{parameter}_probe_at": centre / width}
            )
            self._meter.expect(CHAINS * (_SETTLING + count // CHAINS))
            chains.tune(_SETTLING, acceptance=_ACCEPTANCE, geometry=False)
            stretch = chains.draw(count // CHAINS, geometry=True)
            draws = stretch.draws[f"{parameter}_effects"].reshape(-1, len(weights)) @ weights
            return draws, self._steadied(draws, stretch, f"{parameter}_effects")

        return sample

    def _steadied(self, draws: np.ndarray, stretch: Stretch, effects: str) -> np.ndarray:
        """Gradients average to zero, so whatever they explain is noise. At a cut-off they do not."""
        names, most = np.array(stretch.coordinates), len(draws) // _DRAWS_FOR_EACH_GRADIENT
        choices = (np.full(len(names), True), ~np.char.endswith(names, "_raw"), names == effects)
        used = next((chosen for chosen in choices if chosen.sum() <= most), None)
        if used is None or any(parameter.truncated for parameter in self._problem.specification.free.values()):
            return draws
        gradients = stretch.gradients.reshape(len(draws), -1)[:, used]
        return np.asarray(draws - gradients @ np.linalg.lstsq(gradients - gradients.mean(axis=0), draws)[0])
