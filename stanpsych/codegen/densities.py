"""Let a program write `y ~ name(...)` for a distribution that has only its batched form."""

import re
from dataclasses import dataclass

from stanpsych.codegen.render import environment
from stanpsych.model.signatures import Signature, find_signatures
from stanpsych.model.source import Line, Source

_BATCHED = "_log_densities"


@dataclass(frozen=True, kw_only=True)
class Overload:
    name: str
    types: tuple[str, ...]
    declarations: list[str]
    call: str


def missing_densities(program: Source, functions_start: int) -> str:
    """Stan for each form of `_lpdf` or `_lpmf` that the program may need and does not define."""
    code = program.code()
    inside = " " * functions_start + code[functions_start:]
    defined = find_signatures(Source(tuple(Line(text, "", 0) for text in inside.split("\n"))))
    known = {(found.name, tuple(argument.type for argument in found.arguments)) for found in defined}
    returns = {found.name: found.returns for found in defined}
    overloads = []
    for batched in defined:
        name = batched.name.removesuffix(_BATCHED)
        if name == batched.name or {argument.type for argument in batched.arguments} != {"vector"}:
            continue
        if not re.search(rf"~\s*{name}\s*\(|(?<!real )\b{name}_lu?p[dm]f\s*\(", code):
            continue
        spelled = re.search(rf"\b{name}_lu?p([dm])f\b", code)
        discrete = spelled[1] == "m" if spelled else returns.get(f"{name}_rng") == "int"
        overloads += [one for one in _overloads(batched, name, discrete) if (one.name, one.types) not in known]
    return environment().get_template("program.stan.jinja").module.densities(overloads).rstrip()  # type: ignore[attr-defined,no-any-return]


def _overloads(batched: Signature, name: str, discrete: bool) -> list[Overload]:
    """One observation; or many, with a value for each in the first arguments and a shared value in the rest."""
    arguments = batched.arguments
    forms = {("int" if discrete else "real", *["real"] * (len(arguments) - 1)): None}
    for many in range(len(arguments)):
        for response in ["array[] int"] if discrete else ["vector", "array[] real"]:
            for column in ("vector", "array[] real"):
                leading = [column if argument.data else "vector" for argument in arguments[1 : many + 1]]
                forms[(response, *leading, *["real"] * (len(arguments) - 1 - many))] = None
    overloads = []
    for types in forms:
        size = "1" if types[0] in ("int", "real") else f"size({arguments[0].name})"
        spellings = {"vector": "{}", "real": f"rep_vector({{}}, {size})", "int": f"rep_vector({{}}, {size})"}
        pairs = list(zip(arguments, types, strict=True))
        values = [spellings.get(kind, "to_vector({})").format(argument.name) for argument, kind in pairs]
        overloads.append(
            Overload(
                name=f"{name}_{'lpmf' if discrete else 'lpdf'}",
                types=types,
                declarations=[f"{'data ' * argument.data}{kind} {argument.name}" for argument, kind in pairs],
                call=f"{batched.name}({', '.join(values)})",
            )
        )
    return overloads
