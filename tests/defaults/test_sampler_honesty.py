"""Tuning may help chains that are stuck, but never hides that they disagree."""

import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats
from simulators import wald_people

import stanpsych
from stanpsych import InputError
from stanpsych.design.jumps import choose, offers
from stanpsych.fitting.diagnostics import Diagnostics
from stanpsych.fitting.predictions import replicates
from stanpsych.options import SamplerOptions
from stanpsych.stan import sampling
from stanpsych.stan.chains import Stretch
from stanpsych.stan.meter import Meter
from stanpsych.stan.runner import Runner
from stanpsych.stan.warmup import warm_up

WIDTH = 10


class ExactChains:
    """Stands in for Stan. A chain draws independently from the normal mode that it is in."""

    runner = data = metric = None

    def __init__(self, modes, starts, *, longest_safe_step=np.inf, energy_memory=0.0, depth=3):
        """A mode is its centre, its sd and the log of its mass."""
        self.modes, self.rng = np.array(modes, float), np.random.default_rng(0)
        self.points = [{"x": np.full(WIDTH, self.modes[at, 0])} for at in starts]
        self.step_size, self.restarts, self.gradient_count, self.width = 1.0, 0, 0, WIDTH
        self._safe, self._memory, self._depth = longest_safe_step, energy_memory, depth

    @property
    def places(self):
        return [int(abs(self.modes[:, 0] - point["x"].mean()).argmin()) for point in self.points]

    def move_to(self, places):
        self.points = [{"x": own} for own in places["x"]]

    def tune(self, iterations, **_):
        return self.draw(iterations)

    def draw(self, iterations):
        centre, sd, log_mass = self.modes[self.places].T[..., None, None]
        x = self.rng.normal(centre, sd, (len(self.points), iterations, WIDTH))
        shocks = self.rng.normal(size=(len(x), 200 + iterations))
        energy = signal.lfilter([1], [1, -self._memory], shocks)[:, 200:]
        draws = {
            "x": x,
            "lp__": stats.norm(centre, sd).logpdf(x).sum(axis=2) + log_mass[..., 0],
            "divergent__": self.rng.random(x.shape[:2]) < 0.05 * (self.step_size > self._safe),
            "treedepth__": np.full(x.shape[:2], self._depth),
            "energy__": energy,
        }
        self.move_to({"x": x[:, -1]})
        return Stretch(draws=draws, coordinates=["x"] * WIDTH, positions=x, gradients=(x - centre) / sd**2)


def run(chains, **options):
    options = SamplerOptions(chains=len(chains.points), **options)
    return sampling.sample(chains, Meter(0), options, recentre=None, jump=None, has_mixed=lambda draws: True)


@pytest.mark.parametrize("log_mass", [3, 0, -3, -8])
@pytest.mark.parametrize("sd", [1, 20, 1000])
def test_a_chain_in_a_mode_with_mass_is_never_moved_however_low_its_density(log_mass, sd):
    chains = ExactChains([(0, 1, 0), (1e5, sd, log_mass)], [0, 0, 0, 1])
    warm_up(chains, 4, 300, 0.8, None, None)
    assert (chains.places, chains.restarts) == ([0, 0, 0, 1], 0)


@pytest.mark.parametrize("sd", [0.5, 1, 3])
def test_a_chain_in_a_mode_with_no_mass_joins_the_others(sd):
    chains = ExactChains([(0, 1, 0), (1e5, sd, -60)], [1, 0, 1, 0])
    warm_up(chains, 4, 300, 0.8, None, None)
    assert (chains.places, chains.restarts) == ([0] * 4, 2)


def test_of_many_scouts_those_go_on_that_found_different_modes_with_mass():
    chains = ExactChains([(0, 1, 0), (100, 1, 0), (200, 1, -60)], [0] * 13 + [2, 1, 0])
    warm_up(chains, 2, 300, 0.8, None, None)
    assert chains.places == [0, 1]


def test_chains_that_stay_apart_are_tuned_again_twice_and_then_shown_as_they_are():
    found = run(ExactChains([(0, 1, 0), (100, 1, 0)], [0, 1]))
    assert (found.discarded_iterations, found.iterations, found.restarts) == (4000, 2000, 0)
    assert found.draws["x"].mean(axis=(1, 2)) == pytest.approx([0, 100], abs=0.1)


def test_draws_with_divergences_are_discarded_and_counted_and_the_step_shrinks():
    found = run(chains := ExactChains([(0, 1, 0)], [0] * 4, longest_safe_step=0.3))
    assert chains.step_size <= 0.3 and (found.divergences, found.iterations) == (0, 4000)
    assert found.discarded_iterations >= 2000
    assert found.discarded_divergences == pytest.approx(0.05 * found.discarded_iterations, rel=0.3)


def test_nothing_is_discarded_without_the_budget_to_replace_it():
    found = run(ExactChains([(0, 1, 0)], [0] * 4, longest_safe_step=0), max_draws=1000)
    assert (found.discarded_iterations, found.iterations) == (0, 4000)
    assert found.divergences == pytest.approx(200, rel=0.3)


@pytest.mark.parametrize(("memory", "depth"), [(0, 3), (0.95, 10)])
def test_tree_depth_and_energy_are_diagnosed(memory, depth):
    found = run(ExactChains([(0, 1, 0)], [0, 0], energy_memory=memory, depth=depth), draws=4000)
    # For an autoregressive energy, E-BFMI is twice one less the autocorrelation.
    assert found.e_bfmi == pytest.approx(2 * (1 - memory), rel=0.25)
    assert found.at_tree_limit == 8000 * (depth == 10)
    others = dict.fromkeys(("divergences", "discarded_iterations", "discarded_divergences"), 0)
    others |= {"problems": [], "advice": [], "max_r_hat": 1, "min_ess_bulk": 900, "min_ess_tail": 900}
    text = Diagnostics(iterations=8000, at_tree_limit=found.at_tree_limit, min_e_bfmi=found.e_bfmi, **others).describe()
    assert "E-BFMI at least" in text
    assert ("100% of draws reached the tree depth" in text, "E-BFMI is under" in text) == (bool(memory),) * 2


def test_people_jump_to_modes_in_proportion_to_their_mass_and_not_their_height(posed):
    people, rng = 600, np.random.default_rng(0)
    problem = posed("binomial", pd.DataFrame({"participant": range(people), "k": 1, "n": 2}))
    data = problem.data | {"participant_precision": np.full((1, 1, people), 1e4)}
    # Under the group's standard normal, a spike at 1 holds a tenth of the mass and a hill at -1 the rest.
    spike, hill = stats.norm(1, 1e-3), stats.norm(-1, 0.3)

    def log_likelihood(x):
        return np.logaddexp(np.log(0.1) + spike.logpdf(x), np.log(0.9) + hill.logpdf(x)) - stats.norm.logpdf(x)

    places = {"theta_typical": np.full(2, 0.5), "participant_root": np.ones((2, 1, 1))}
    places["participant_deviations"] = np.stack([part.rvs((people, 1), random_state=rng) for part in (spike, hill)])
    offered, log_ratios = offers(problem.design, data, places, rng)
    totals = log_likelihood(offered["participant_deviations"][..., 0])
    moved = choose(problem.design, data, offered, log_ratios, totals, rng)["participant_deviations"]
    assert (moved[1] > 0.9).mean() == pytest.approx(0.1, abs=0.04)


@pytest.mark.parametrize("seed", [3, 4, 5])
def test_two_modes_give_the_right_weights_or_no_convergence(cases, seed):
    fit = stanpsych.fit(cases / "two_modes.stan", chains=2, seed=seed, max_draws=3000, quiet=True)
    assert not fit.converged or (fit.posterior["x"] > 0).mean() == pytest.approx(0.05, abs=0.03)


def test_random_numbers_in_transformed_data_are_refused(tmp_path):
    lines = ["transformed data {", "  // normal_rng(0, 1)", "  real m = normal_rng(0, 1);", "}"]
    lines += [
        "parameters { real x; }",
        "model { x ~ normal(m, 1); }",
        "generated quantities { real y = normal_rng(x, 1); }",
    ]
    (path := tmp_path / "random.stan").write_text("\n".join(lines))
    with pytest.raises(InputError, match=r"random\.stan, line 3: normal_rng in `transformed data`"):
        stanpsych.fit(path)
    path.write_text("\n".join(lines).replace("m = normal_rng(0, 1)", "m = 0"))
    assert "real m = 0" in stanpsych.code(path)


def test_every_replicate_has_random_numbers_of_its_own_on_any_number_of_cores(posed):
    problem = posed("shifted-wald", wald_people(np.random.default_rng(0), 1, 36_000)[["rt"]])
    values = {"v": 4, "a": 1.2, "ter": 0.3, "contaminant_rate": 0.02}
    coefficients = {f"{name}_typical": np.full((200, 1), value) for name, value in values.items()}
    found = []
    for cores in (1, 2):
        with Runner(cores) as runner:
            pieces = replicates(problem, runner, coefficients, seed=1)
            found.append(np.concatenate([piece["rt"][:, :5] for piece in pieces]))
    assert len(np.unique(found[0], axis=0)) == 200 and np.array_equal(*found)
