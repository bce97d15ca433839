"""Which of a file's functions play which part, checked against its header."""

from collections.abc import Sequence
from dataclasses import dataclass

from stanpsych.errors import InputError, suggest
from stanpsych.model.file import Model
from stanpsych.model.signatures import Signature, find_signatures

# What a learner's functions may ask for besides states, steps, columns and parameters.
LEARNER_CONSTANTS = ("n_rows", "n_options")
EXEMPLAR_CONSTANTS = ("n_features", "n_exemplars", "exemplars", "has_exemplar")
LEARNER_PER_TRIAL = ("completed", "chosen")
# The prefix of steps in a file that several models include.
_SHARED_STEPS = "step"


class MissingFunctionError(InputError):
    """A syntax error can hide a function, so stanc may have a better explanation."""


@dataclass(frozen=True, kw_only=True)
class DistributionInterface:
    density: Signature
    batched: bool
    rng: Signature
    cdf: Signature | None
    survival: Signature | None


@dataclass(frozen=True, kw_only=True)
class LearnerInterface:
    logits: Signature
    batched: bool
    starts: dict[str, Signature]
    """By state. A state without one starts at zero for every option."""
    updates: dict[str, Signature]
    steps: dict[str, Signature]
    """Named quantities that the other functions take as arguments, each after those it needs."""

    @property
    def functions(self) -> list[Signature]:
        return [*self.steps.values(), *self.starts.values(), self.logits, *self.updates.values()]

    def needs(self, function: Signature) -> set[str]:
        """Every name that a function depends on, directly or through steps."""
        names = {argument.name for argument in function.arguments}
        return names.union(*(self.needs(self.steps[name]) for name in names & self.steps.keys()))


def interface(model: Model) -> DistributionInterface | LearnerInterface:
    return learner_interface(model) if model.kind == "learner" else distribution_interface(model)


def learner_constants(model: Model) -> tuple[str, ...]:
    return LEARNER_CONSTANTS + (EXEMPLAR_CONSTANTS if model.features else ())


def ordered_response(model: Model) -> str | None:
    """The response that CDFs, deadlines and windows refer to."""
    return next((name for name, column in model.columns("response").items() if column.type != "choice"), None)


def acts_before_response(model: Model, parameter: str) -> bool:
    """Whether a trial's value of it bears on that trial's response. A learning rate's bears only on later ones."""
    if model.kind != "learner":
        return True
    found = learner_interface(model)
    tied = [name for name, entry in model.header.parameters.items() if entry.fixed == parameter]
    early = set().union(*map(found.needs, [found.logits, *found.starts.values()]))
    return parameter in early or any(acts_before_response(model, name) for name in tied)


def _defined(model: Model, prefix: str = "") -> dict[str, Signature]:
    """The functions whose names start with a prefix, by default the model's, by the rest of the name."""
    prefix = f"{prefix or model.prefix}_"
    return {
        found.name.removeprefix(prefix): found
        for found in find_signatures(model.source)
        if found.name.startswith(prefix)
    }


def _missing(model: Model, what: str, *endings: str) -> InputError:
    wanted = " or ".join(f"{model.prefix}_{ending}" for ending in endings)
    found = ", ".join(signature.name for signature in find_signatures(model.source)) or "none"
    return MissingFunctionError(
        f"{model.path}: a {model.kind} needs {what}, a function called {wanted}. Functions found: {found}. "
        "Their names start with the file's name, or with the header's `prefix`."
    )


def distribution_interface(model: Model) -> DistributionInterface:
    defined = _defined(model)
    responses = list(model.columns("response"))
    others = [*model.columns("given"), *model.lists, *model.header.parameters]
    density = defined.get("log_densities") or defined.get("lpdf") or defined.get("lpmf")
    if not density:
        raise _missing(model, "a log density or mass", "lpdf", "lpmf", "log_densities")
    if "rng" not in defined:
        raise _missing(model, "a way to draw a response", "rng")
    batched = "log_densities" in defined
    _check_arguments(density, responses + others)
    _check_types(model, density, returns=("vector",) if batched else ("real",), batched=batched)
    _check_arguments(defined["rng"], others)
    _check_types(model, defined["rng"], returns=("real", "int") if len(responses) == 1 else ("vector",), batched=False)
    for tail in filter(None, (defined.get("lcdf"), defined.get("lccdf"))):
        _check_arguments(tail, [ordered_response(model) or responses[0], *others])
        _check_types(model, tail, returns=("real",), batched=False)
    return DistributionInterface(
        density=density,
        batched=batched,
        rng=defined["rng"],
        cdf=defined.get("lcdf"),
        survival=defined.get("lccdf"),
    )


def learner_interface(model: Model) -> LearnerInterface:
    defined, states = _defined(model), model.header.states
    if "logits" not in defined:
        raise _missing(model, "the logits of the choice", "logits")
    suffixes = {state: "" if len(states) == 1 else f"_{state}" for state in states}
    for state, suffix in suffixes.items():
        if f"learn{suffix}" not in defined:
            raise _missing(model, f"an update of '{state}'", f"learn{suffix}")
    supplied = [*states, *learner_constants(model), *LEARNER_PER_TRIAL, *model.columns(), *model.header.parameters]
    steps: dict[str, Signature] = {}
    available = _defined(model, _SHARED_STEPS) | defined

    def gather_steps(function: Signature, within: tuple[str, ...] = ()) -> None:
        for name in (argument.name for argument in function.arguments if argument.name not in supplied):
            if name in within:
                raise InputError(f"{function.place}: '{name}' is defined in terms of itself.")
            if name not in available:
                raise InputError(
                    f"{function.place}: {function.name} takes '{name}', which is not in the header, and no function "
                    f"{model.prefix}_{name} computes it. {suggest(name, supplied)}"
                )
            gather_steps(available[name], (*within, name))
            steps.setdefault(name, available[name])

    starts = {state: defined[f"start{end}"] for state, end in suffixes.items() if f"start{end}" in defined}
    updates = {state: defined[f"learn{end}"] for state, end in suffixes.items()}
    for function in (*starts.values(), defined["logits"], *updates.values()):
        gather_steps(function)
    batched = defined["logits"].returns == "matrix"
    found = LearnerInterface(logits=defined["logits"], batched=batched, starts=starts, updates=updates, steps=steps)
    _check_learner(model, found)
    return found


def _check_learner(model: Model, found: LearnerInterface) -> None:
    per_option, per_person = ("matrix", "vector") if found.batched else ("vector", "real")
    for function in found.functions:
        is_step = function in found.steps.values()
        _check_types(model, function, returns=(per_option, per_person)[: 1 + is_step], batched=found.batched)
        for names in (list(model.columns()), list(model.header.parameters)):
            taken = [argument.name for argument in function.arguments if argument.name in names]
            _check_order(function, taken, [name for name in names if name in taken])
    after_choice = {"chosen", *model.columns("response", "outcome")}
    for name in sorted(found.needs(found.logits) & after_choice):
        raise InputError(
            f"{found.logits.place}: the logits depend on '{name}', which is not known until after the choice. "
            'If it is known before, give its column role = "given".'
        )
    for start in found.starts.values():
        for name in sorted(found.needs(start) & {*LEARNER_PER_TRIAL, *model.columns(), *model.header.states}):
            raise InputError(f"{start.place}: a starting state cannot depend on '{name}'.")
    used = set().union(*map(found.needs, found.functions))
    for name in (name for name in model.header.parameters if name not in used):
        raise InputError(f"{model.path}: the header has the parameter '{name}', but no function takes it.")


def _check_arguments(function: Signature, expected: Sequence[str]) -> None:
    taken = [argument.name for argument in function.arguments]
    if sorted(taken) != sorted(expected):
        raise InputError(
            f"{function.place}: {function.name} takes ({', '.join(taken)}), "
            f"but the header calls for ({', '.join(expected)})."
        )
    _check_order(function, taken, expected)


def _check_order(function: Signature, taken: Sequence[str], expected: Sequence[str]) -> None:
    if list(taken) != list(expected):
        raise InputError(
            f"{function.place}: the arguments of {function.name} are swapped: it takes ({', '.join(taken)}), "
            f"but the header's order is ({', '.join(expected)})."
        )


def _check_types(model: Model, function: Signature, *, returns: tuple[str, ...], batched: bool) -> None:
    form = "batched" if batched else "plain"
    if function.returns not in returns:
        raise InputError(
            f"{function.place}: in the {form} form {function.name} must return {' or '.join(returns)}, "
            f"not {function.returns}."
        )
    columns = model.columns()
    for argument in function.arguments:
        if argument.name not in (*columns, *model.lists, *model.header.parameters):
            continue
        whole = argument.name in columns and columns[argument.name].discrete
        allowed: tuple[str, ...] = ("vector",) if batched else ("int", "real") if whole else ("real",)
        if argument.name in (model.features, *model.lists):
            allowed = ("matrix",) if batched else ("vector",)
        if batched and model.kind == "learner" and argument.name not in columns:
            allowed += ("matrix",)  # repeated for each option
        if argument.type not in allowed:
            raise InputError(
                f"{function.place}: in the {form} form the argument '{argument.name}' of {function.name} "
                f"must be {' or '.join(allowed)}, not {argument.type}."
            )
