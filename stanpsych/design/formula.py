"""Read a formula into its terms."""

import re
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

from stanpsych.errors import InputError, suggest

FUNCTIONS = ("C", "log", "sqrt", "square")
PARTICIPANT = ("participant",)
_NO_PARTICIPANT_TERM = re.compile(r"\(\s*0\s*\|\s*participant\s*\)")


@dataclass(frozen=True, order=True)
class Variable:
    column: str
    function: str = ""

    @property
    def label(self) -> str:
        return self.column if self.function in ("", "C") else f"{self.function}({self.column})"


type Term = tuple[Variable, ...]
"""A product of variables. The intercept is the empty product."""
INTERCEPT: Term = ()


def term_label(term: Term) -> str:
    return ":".join(variable.label for variable in term) or "1"


@dataclass(frozen=True, kw_only=True)
class Formula:
    parameter: str
    fixed: tuple[Term, ...] = ()
    """Besides the intercept, which is always there."""
    varying: dict[tuple[str, ...], tuple[Term, ...]] = field(default_factory=dict)
    """By the columns that name the group."""
    same_for_all: bool = False
    """It says `(0 | participant)`."""

    @property
    def is_plain(self) -> bool:
        """It says no more than the pooling does."""
        return not (self.fixed or self.same_for_all) and self.varying in ({}, {PARTICIPANT: (INTERCEPT,)})

    @property
    def variables(self) -> list[Variable]:
        terms = [*self.fixed, *(term for terms in self.varying.values() for term in terms)]
        return list(dict.fromkeys(variable for term in terms for variable in term))

    @property
    def columns(self) -> list[str]:
        grouping = [column for group in self.varying for column in group]
        return list(dict.fromkeys([*(variable.column for variable in self.variables), *grouping]))

    def __str__(self) -> str:
        varying = [
            f"({'' if INTERCEPT in terms else '0 + '}{' + '.join(map(term_label, terms))} | {':'.join(group)})"
            for group, terms in self.varying.items()
        ]
        return f"{self.parameter} ~ " + " + ".join(["1", *map(term_label, self.fixed), *varying])


def parse_formula(text: str) -> Formula:
    from formulae import model_description

    if "||" in text:
        raise InputError(f"The formula '{text}' has '||', which is not supported; use '|'.")
    try:
        description = model_description(_NO_PARTICIPANT_TERM.sub("1", text))
        parameter = str(description.response.term.name)
    except Exception as error:  # formulae raises many kinds, and AttributeError where there is no left side
        reason = error if "~" in text else "it has no '~'"
        raise InputError(f"Cannot read the formula '{text}' ({reason}). An example: v ~ condition") from None
    varying: dict[tuple[str, ...], list[Term]] = {}
    for grouped in description.group_terms:
        group = tuple(variable.column for variable in _term(grouped.factor, text))
        varying.setdefault(group, []).append(_term(grouped.expr, text))
    return Formula(
        parameter=parameter,
        fixed=tuple(filter(None, (_term(term, text) for term in description.common_terms))),
        varying={group: tuple(terms) for group, terms in varying.items()},
        same_for_all=bool(_NO_PARTICIPANT_TERM.search(text)),
    )


def _term(term: Any, text: str) -> Term:
    return tuple(_variable(component, text) for component in getattr(term, "components", ()))


def _variable(component: Any, text: str) -> Variable:
    call = getattr(component, "call", None)
    if call is None:
        return Variable(str(component.name))
    # Calls are never evaluated, so a formula in a saved fit cannot run code.
    if call.callee not in FUNCTIONS or len(call.args) != 1 or call.kwargs or not hasattr(call.args[0], "name"):
        raise InputError(
            f"The formula '{text}' has '{component.name}'. A function takes one column. "
            f"{suggest(call.callee, FUNCTIONS)} Covariates are centred and scaled for you."
        )
    return Variable(call.args[0].name, call.callee)


def with_margins(terms: tuple[Term, ...], factors: set[Variable]) -> tuple[Term, ...]:
    """Add the terms left when factors are struck out, so that contrasts span every cell: a:b becomes a + b + a:b."""
    found: dict[frozenset[Variable], Term] = {}
    for term in terms:
        present = [variable for variable in term if variable in factors]
        for count in range(len(present), -1, -1):
            for struck in reversed(list(combinations(present, count))):
                margin = tuple(variable for variable in term if variable not in struck)
                found.setdefault(frozenset(margin), margin)
    return tuple(sorted(found.values(), key=len))
