"""Call Stan functions from Python. However many evaluations a call holds, it is one process."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, Protocol

import numpy as np

from stanpsych.codegen.harness import Entry, entries, render_harness
from stanpsych.errors import InputError, suggest
from stanpsych.model.signatures import Argument, Signature, find_signatures
from stanpsych.model.source import Source
from stanpsych.stan.build import build
from stanpsych.stan.generate import generate, joined
from stanpsych.stan.runner import Runner

_LARGEST_INT = 2**31 - 1


class Function(Protocol):
    def __call__(self, *arguments: Any, **named: Any) -> Any: ...


class Functions:
    """A file's functions, as attributes.

    Arguments go by position or by name. Their last axes make up the Stan type, and any axes before those
    broadcast as in NumPy. A number given for a vector is repeated to the length of the other vectors.
    An `_rng` also takes `size` and `seed`.
    """

    def __init__(self, source: Source) -> None:
        self._entries = entries(source)
        self._defined = find_signatures(source)
        self._program = build(render_harness(source), optimise=False)

    def __dir__(self) -> list[str]:
        return list(dict.fromkeys(entry.signature.name for entry in self._entries))

    def __repr__(self) -> str:
        return "\n".join(_spelt(entry.signature) for entry in self._entries)

    def __getattr__(self, name: str) -> Function:
        if name.startswith("_"):
            raise AttributeError(name)
        overloads = [entry for entry in self._entries if entry.signature.name == name]
        if overloads:
            return partial(self._call, overloads)
        if any(signature.name == name for signature in self._defined):
            raise AttributeError(
                f"{name} cannot be called from Python: it must take and return numbers, vectors, matrices or "
                "arrays, and change neither the target nor the Jacobian."
            )
        raise AttributeError(f"There is no function called '{name}'. {suggest(name, dir(self))}")

    def _call(self, overloads: list[Entry], /, *positional: Any, **named: Any) -> Any:
        own = {argument.name for entry in overloads for argument in entry.signature.arguments}
        extra = {"size", "seed"} - own if overloads[0].signature.name.endswith("_rng") else set()
        settings = {key: named.pop(key) for key in extra & named.keys()}
        entry, values = _choose(overloads, positional, named)
        values, shape = _broadcast(entry, values, settings.get("size"))
        if 0 in shape:
            raise InputError(f"{entry.signature.name} was given an empty array of cases.")
        data: dict[str, Any] = {}
        for other in self._entries:
            data[f"{other.key}_count"] = 0
            for name, kind in other.arguments.items():
                data |= {name: [], f"{name}_sizes": [0] * kind.rank}
        data[f"{entry.key}_count"] = math.prod(shape)
        for name, value in zip(entry.arguments, values, strict=True):
            data |= {name: value if value.size else [], f"{name}_sizes": list(value.shape[1:])}
        seed = int(np.random.default_rng(settings.get("seed")).integers(2**31))
        with Runner(1) as runner:
            unused = {"harness_unused": np.zeros(1)}
            output = joined(generate(runner, self._program, data, unused, seed=seed, values_per_draw=1, digits=17))
        result = output[f"{entry.key}_result"][0].astype(np.int64 if entry.returns.element == "int" else float)
        result = result.reshape(*shape, *result.shape[1:]) if shape else result[0]
        return result if result.ndim else result.item()


def _spelt(signature: Signature) -> str:
    arguments = ", ".join(f"{argument.type} {argument.name}" for argument in signature.arguments)
    return f"{signature.returns} {signature.name}({arguments})"


def _choose(overloads: list[Entry], positional: Sequence[Any], named: dict[str, Any]) -> tuple[Entry, list[np.ndarray]]:
    """Of the functions with one name, the one whose types fit the values most closely."""
    fitting = []
    for entry in overloads:
        arguments = entry.signature.arguments
        rest = [argument.name for argument in arguments[len(positional) :]]
        if len(positional) <= len(arguments) and set(rest) == named.keys():
            values = [_numbers(*pair) for pair in zip(arguments, [*positional, *map(named.get, rest)], strict=True)]
            pairs = list(zip(values, entry.arguments.values(), strict=True))
            misfit = (
                sum(value.ndim < kind.rank for value, kind in pairs),
                sum(value.ndim > kind.rank for value, kind in pairs),
                sum((value.dtype.kind == "f") == (kind.element == "int") for value, kind in pairs),
            )
            fitting.append((misfit, entry, values))
    if not fitting:
        raise InputError(f"These arguments do not fit {' or '.join(_spelt(entry.signature) for entry in overloads)}.")
    return min(fitting, key=lambda found: found[0])[1:]


def _numbers(argument: Argument, value: Any) -> np.ndarray:
    try:
        array = np.asarray(value)
        return array if array.dtype.kind in "iu" else array.astype(float, casting="same_kind")
    except (TypeError, ValueError):
        raise InputError(f"'{argument.name}' must be a number, or a rectangular array of numbers.") from None


def _broadcast(entry: Entry, values: list[np.ndarray], size: Any) -> tuple[list[np.ndarray], tuple[int, ...]]:
    """Each argument with one first axis of calls, and the shape that those calls had."""
    kinds, name = list(entry.arguments.values()), entry.signature.name
    lengths = {
        value.shape[-kind.rank] for value, kind in zip(values, kinds, strict=True) if 0 < kind.rank <= value.ndim
    }
    leading, whole = [], []
    for argument, kind, value in zip(entry.signature.arguments, kinds, values, strict=True):
        if kind.rank == 1 and value.ndim == 0 and len(lengths) <= 1:
            value = np.full(max(lengths, default=1), value)
        if value.ndim < kind.rank:
            raise InputError(f"{name}: '{argument.name}' is a {argument.type}, but was given the shape {value.shape}.")
        if kind.element == "int" and not ((abs(value) <= _LARGEST_INT).all() and (value % 1 == 0).all()):
            raise InputError(f"{name}: '{argument.name}' must hold whole numbers that fit in a Stan int.")
        leading.append(value.shape[: value.ndim - kind.rank])
        whole.append(value.astype(np.int64 if kind.element == "int" else float))
    try:
        shape = np.broadcast_shapes(*leading, () if size is None else size)
    except ValueError:
        shapes = ", ".join(map(str, [*leading, *[size] * (size is not None)]))
        raise InputError(f"{name}: the shapes {shapes} do not broadcast together.") from None
    cores = [value.shape[len(own) :] for value, own in zip(whole, leading, strict=True)]
    pairs = zip(whole, cores, strict=True)
    return [np.broadcast_to(value, shape + core).reshape(math.prod(shape), *core) for value, core in pairs], shape
