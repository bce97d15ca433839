"""What the template needs to know about a learner: above all, when to call each function."""

from dataclasses import dataclass

from stanpsych.codegen.adapter import adapt, call, one_row
from stanpsych.codegen.parameters import DesignView
from stanpsych.design.design import Design
from stanpsych.model.interface import LEARNER_CONSTANTS, learner_interface
from stanpsych.model.signatures import Argument, Signature


@dataclass(frozen=True, kw_only=True)
class Calls:
    """Stan statements for each moment of the task."""

    before_trials: list[str]
    before_choice: list[str]
    logits: str
    after_choice: list[str]
    updates: list[str]


class LearnerView(DesignView):
    template = "learner.stan.jinja"
    switches = ("want_totals", "want_log_lik", "want_replicates", "want_trace", "want_play", "want_outcomes")

    def __init__(self, design: Design) -> None:
        super().__init__(design)
        model = design.model
        self.functions = functions = learner_interface(model)
        self.states = model.header.states
        self.by_trial = design.by_trial
        self.columns, self.outcomes = list(model.columns()), list(model.columns("outcome"))
        self.response = str(model.response("choice"))
        self.after_choice = [self.response, *self.outcomes]
        self.adapters = [] if functions.batched else [adapt(model, function) for function in functions.functions]

        wide = "matrix" if functions.batched else "vector"
        self.wide = [*self.states, *(name for name, step in functions.steps.items() if step.returns == wide)]
        size = "cols" if functions.batched else "size"
        self.widths = {
            name: f"{size}({self._example(name)})"
            if name in functions.starts or name in functions.steps
            else "n_options"
            for name in self.wide
        }
        unchanging = {*LEARNER_CONSTANTS, *functions.steps, *set(self.parameter_names) - self.by_trial}
        self.hoisted = [name for name, step in functions.steps.items() if functions.needs(step) <= unchanging]
        traced = [*self.states, *(name for name in functions.steps if name not in self.hoisted + self.wide)]
        self.traced = {name: self._type(name) for name in traced}

        history = {name: f"{name}[this_step]" for name in ("chosen", *self.columns)} | {"completed": "this_step - 1"}
        self.on_history = self._calls(history)
        self.in_play = self._calls(history | {name: f"{name}_now" for name in ("chosen", *self.after_choice)})

    def _type(self, name: str) -> str:
        return f"matrix[n_rows, {name}_width]" if name in self.wide else "vector[n_rows]"

    def _call(self, function: Signature, values: dict[str, str], width: str) -> str:
        arguments = [values.get(argument.name, argument.name) for argument in function.arguments]
        if self.functions.batched:
            return call(function.name, arguments)
        return call(
            f"{function.name}_batched",
            ["n_rows", *([width] if function.returns == "vector" else []), *arguments],
        )

    def _calls(self, values: dict[str, str]) -> Calls:
        functions = self.functions

        def define(name: str, function: Signature, alias: str = "") -> str:
            return f"{self._type(name)} {alias or name} = {self._call(function, values, f'{name}_width')}"

        def parameter(name: str, step: str) -> str:
            return self.values(name, f"{name}_cell[{step}]" if name in self.by_trial else f"{name}_cell", "n_rows")

        starts_need = set().union(*map(functions.needs, functions.starts.values()))
        early = [name for name in functions.steps if name in self.hoisted or name in starts_need]
        before_trials = [f"vector[n_rows] {name} = {parameter(name, '1')}" for name in self.parameter_names]
        before_trials += [define(name, functions.steps[name]) for name in early]
        for state in self.states:
            zeros = f"{self._type(state)} {state} = rep_matrix(0, n_rows, n_options)"
            before_trials.append(define(state, functions.starts[state]) if state in functions.starts else zeros)

        def refresh(name: str) -> str:
            statement = define(name, functions.steps[name])
            return statement.removeprefix(f"{self._type(name)} ") if name in early else statement

        changing = [name for name in functions.steps if name not in self.hoisted]
        for_choice = functions.needs(functions.logits)
        if len(self.states) == 1:
            (state,) = self.states
            updates = [f"{state} = {self._call(functions.updates[state], values, f'{state}_width')}"]
        else:
            # Every update sees the states as they were before the trial.
            updates = [define(state, functions.updates[state], f"{state}_next") for state in self.states]
            updates += [f"{state} = {state}_next" for state in self.states]
        return Calls(
            before_trials=before_trials,
            before_choice=[
                f"{name} = {parameter(name, 'this_step')}" for name in self.parameter_names if name in self.by_trial
            ]
            + [refresh(name) for name in changing if name in for_choice],
            logits=self._call(functions.logits, values, "n_options"),
            after_choice=[refresh(name) for name in changing if name not in for_choice],
            updates=updates,
        )

    def _example(self, name: str) -> str:
        """An expression of the right size, from which to learn how wide a state or step is."""
        function = self.functions.starts.get(name) or self.functions.steps.get(name)
        if not function:
            return "rep_matrix(0, n_rows, n_options)" if self.functions.batched else "rep_vector(0, n_options)"
        return call(function.name, [self._example_argument(argument) for argument in function.arguments])

    def _example_argument(self, argument: Argument) -> str:
        name = argument.name
        if name in self.states or name in self.functions.steps:
            return self._example(name)
        if name in self.parameter_names:
            return "rep_vector(0.5, n_rows)" if self.functions.batched else "0.5"
        if name in self.columns or name == "chosen":
            return f"{name}[1]" if self.functions.batched else one_row(argument, f"{name}[1]", "1")
        return "0" if name == "completed" else name
