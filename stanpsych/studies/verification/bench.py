"""A model set up for testing. Each "person" stands for one set of parameter values, so one process tries many."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from stanpsych.fitting.trial_problem import TrialProblem
from stanpsych.model.file import Model
from stanpsych.model.specification import Specification, specify
from stanpsych.model.task_names import GAMBLING
from stanpsych.options import SimulateOptions
from stanpsych.stan.generate import Values
from stanpsych.stan.runner import Runner
from stanpsych.studies.blank_trials import blank_trials, counted_out, numbered, read_design, without_responses
from stanpsych.studies.responses import problem_without_responses
from stanpsych.tables.read import DataLike
from stanpsych.tasks.schedules import ScheduleLike

_DEFAULT_TRIALS = 200


@dataclass(frozen=True, kw_only=True)
class Bench:
    problem: TrialProblem
    """One person's trials, without responses."""
    schedule: ScheduleLike | None
    rng: np.random.Generator
    runner: Runner

    @classmethod
    def of(
        cls,
        model: Model,
        design: DataLike | None,
        schedule: ScheduleLike | None,
        options: SimulateOptions,
        runner: Runner,
    ) -> "Bench":
        rng = np.random.default_rng(options.seed)
        choice = model.response("choice")
        if choice and not (model.columns()[choice].options or schedule is not None or design is not None):
            options = options.model_copy(update={"choices": ("1,2",)})
        if design is None:
            trials = blank_trials(model, counted_out(["1"], options.trials or _DEFAULT_TRIALS), {}, options, schedule)
        else:
            trials = read_design(model, design, options, schedule, ())
        table = trials.table[trials.table["participant"] == trials.participants[0]]
        table = without_responses(model, table).drop(columns=[*model.columns("outcome"), "scored"], errors="ignore")
        problem = problem_without_responses(specify(model, options), trials, options).on(table)
        if model.kind == "learner" and schedule is None and model.header.task != GAMBLING:
            schedule = _made_up_payoffs(model, trials.options, len(table), rng)
        return cls(problem=problem, schedule=schedule, rng=rng, runner=runner)

    @property
    def model(self) -> Model:
        return self.problem.design.model

    @property
    def specification(self) -> Specification:
        return self.problem.specification

    def crowd(self, people: int, trials: int) -> TrialProblem:
        """Everybody gets the same first trials of a learner's task, or a random sample of a distribution's."""
        table = self.problem.trials.table
        if self.model.kind == "learner":
            rows = np.tile(np.arange(min(trials, len(table))), people)
        else:
            rows = self.rng.integers(len(table), size=people * trials)
        table = table.iloc[rows].assign(participant=np.repeat(numbered(people), len(rows) // people))
        return self.problem.on(table.reset_index(drop=True))

    def from_prior(self, draws: int, people: int, *, middle: float = 1) -> Values:
        """Values from this central share of each prior, with no contaminants."""
        values = {}
        for name, parameter in self.specification.free.items():
            assert parameter.prior
            quantiles = 0.5 + middle * self.rng.uniform(-0.5, 0.5, (draws, people))
            values[f"{name}_typical"] = parameter.prior.quantile(quantiles) * (not parameter.is_rate)
        return values

    def as_in_a_fit(self, values: Values) -> Values:
        """The same values, with a few contaminants."""
        rate = f"{self.specification.noise_rate}_typical"
        return values | ({rate: values[rate] + 0.02} if rate in values else {})

    def natural(self, values: Values, draw: int = 0) -> Values:
        """The file's own parameters for each person, fixed ones included, as its functions receive them."""
        people = next(iter(values.values())).shape[1]
        natural = {}
        for name in self.model.header.parameters:
            parameter = self.specification.parameters[name]
            if parameter.fixed is None:
                typical = values[f"{name}_typical"][draw]
                natural[name] = parameter.link.to_natural(typical) if parameter.prior_on_link else typical
            elif isinstance(parameter.fixed, str):
                natural[name] = natural[parameter.fixed]
            else:
                natural[name] = np.full(people, parameter.fixed)
        return natural


def spelt(values: Values, at: int) -> str:
    return ", ".join(f"{name} = {own[at]:.3g}" for name, own in values.items())


def _made_up_payoffs(model: Model, options: tuple[str, ...], trials: int, rng: np.random.Generator) -> pd.DataFrame:
    """Each option pays one unit with its own probability. The best and the worst change places every 50 trials."""
    trial, option = np.indices((trials, len(options))).reshape(2, -1)
    chance = np.linspace(0.8, 0.2, len(options))[np.where(trial // 50 % 2, -1 - option, option)]
    table = pd.DataFrame({"option": np.array(options)[option], "trial": trial + 1})
    for name, column in model.columns("outcome").items():
        good, unit = rng.random(len(table)) < chance, column.scale or 1
        if column.type == "choice":
            table[name] = rng.integers(len(options), size=trials)[trial] + 1
            continue
        low, high = {"loss": (-unit, 0), "net": (-unit, unit)}.get(column.type, (0, unit))
        lower, upper = (None if isinstance(end, str) else end for end in (column.lower, column.upper))
        if column.type in ("real", "count") and lower is not None:
            low, high = lower, lower + unit if upper is None else upper
        table[name] = np.where(good, high, low)
    return table
