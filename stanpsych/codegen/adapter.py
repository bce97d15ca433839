"""The one adapter from plain functions to batched ones."""

from collections.abc import Sequence
from dataclasses import dataclass

from stanpsych.model.file import Model
from stanpsych.model.signatures import Argument, Signature

_DISTRIBUTION_ENDINGS = ("_lpdf", "_lpmf", "_lcdf", "_lccdf")
_BATCHED_TYPE = {"real": "vector", "int": "vector", "vector": "matrix"}


@dataclass(frozen=True, kw_only=True)
class Adapter:
    plain: str
    name: str
    returns: str
    declarations: list[str]
    locals: list[str]
    call: str


def call(function: str, arguments: Sequence[str]) -> str:
    if function.endswith(_DISTRIBUTION_ENDINGS) and len(arguments) > 1:
        return f"{function}({arguments[0]} | {', '.join(arguments[1:])})"
    return f"{function}({', '.join(arguments)})"


def one_row(argument: Argument, value: str, row: str) -> str:
    """A plain function's argument, taken from a batched value."""
    return {"int": f"to_int({value}[{row}])", "real": f"{value}[{row}]", "vector": f"{value}[{row}]'"}[argument.type]


def adapt(model: Model, plain: Signature, *, unless: str = "") -> Adapter:
    """`unless` is a condition under which the result is a log of zero and the function is not called."""
    declarations = ["int batch_size", *(["int batch_width"] if plain.returns == "vector" else [])]
    values, copies = [], []
    for argument in plain.arguments:
        is_data = argument.name in (*model.columns(), *model.lists, "chosen")
        if argument.type == "int" and not is_data:
            declarations.append(f"int {argument.name}")
            values.append(argument.name)
        else:
            declarations.append(f"{'data ' if is_data else ''}{_BATCHED_TYPE[argument.type]} {argument.name}")
            row = one_row(argument, argument.name, "batch_row")
            if not is_data:
                # stanc pastes an argument wherever the function uses it, and miscompiles an element inside `?:`.
                size = f"[cols({argument.name})]" * (argument.type == "vector")
                copies.append(f"{argument.type}{size} {argument.name}_here = {row}")
            values.append(row if is_data else f"{argument.name}_here")
    result = call(plain.name, values) + ("'" if plain.returns == "vector" else "")
    return Adapter(
        plain=plain.name,
        name=f"{plain.name}_batched",
        returns=_BATCHED_TYPE[plain.returns],
        declarations=declarations,
        locals=copies,
        call=f"{unless} ? negative_infinity() : {result}" if unless else result,
    )
