"""A formula's terms."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import combinations

FUNCTIONS = ("C", "log", "sqrt", "square")
PARTICIPANT = ("participant",)


def _quoted(column: str) -> str:
    return column if re.fullmatch(r"[^\W\d_][\w.]*", column) else f"`{column}`"


@dataclass(frozen=True, order=True)
class Variable:
    column: str
    function: str = ""

    @property
    def label(self) -> str:
        return self.column if self.function in ("", "C") else f"{self.function}({self.column})"

    def __str__(self) -> str:
        return f"{self.function}({_quoted(self.column)})" if self.function else _quoted(self.column)


type Term = tuple[Variable, ...]
"""A product of variables. The intercept is the empty product."""
INTERCEPT: Term = ()


def term_label(term: Term) -> str:
    return ":".join(variable.label for variable in term) or "1"


def term_text(term: Term) -> str:
    """As a formula writes it."""
    return ":".join(map(str, term)) or "1"


def distinct(terms: Iterable[Term]) -> tuple[Term, ...]:
    """The first of each, where a:b is b:a."""
    found: dict[frozenset[Variable], Term] = {}
    for term in terms:
        found.setdefault(frozenset(term), term)
    return tuple(found.values())


def with_margins(terms: Iterable[Term], factors: Collection[Variable]) -> tuple[Term, ...]:
    """Add the terms left when factors are struck out, so that contrasts span every cell: a:b becomes a + b + a:b."""
    margins = []
    for term in terms:
        present = [variable for variable in term if variable in factors]
        for count in range(len(present), -1, -1):
            for struck in reversed(list(combinations(present, count))):
                margins.append(tuple(variable for variable in term if variable not in struck))
    return tuple(sorted(distinct(margins), key=len))


@dataclass(frozen=True, kw_only=True)
class Block:
    """One bracket of a formula: terms that vary between the members of a group, independently of other brackets."""

    group: tuple[str, ...]
    """The columns that name the group."""
    terms: tuple[Term, ...]
    correlated: bool = True

    def __str__(self) -> str:
        terms = ["0"] * (INTERCEPT not in self.terms) + [term_text(term) for term in self.terms]
        return f"({' + '.join(terms)} {'|' if self.correlated else '||'} {':'.join(map(_quoted, self.group))})"


PEOPLE_DIFFER = Block(group=PARTICIPANT, terms=(INTERCEPT,))
PEOPLE_ALIKE = Block(group=PARTICIPANT, terms=())


@dataclass(frozen=True, kw_only=True)
class Formula:
    parameter: str
    fixed: tuple[Term, ...] = ()
    """Besides the intercept."""
    blocks: tuple[Block, ...] = ()
    has_intercept: bool = True
    """Always true once the formula is expanded."""
    has_added_slopes: bool = False
    """The user did not write the slopes by person."""

    @property
    def varying(self) -> dict[tuple[str, ...], tuple[Term, ...]]:
        """Each group's terms."""
        groups = dict.fromkeys(block.group for block in self.blocks if block.terms)
        return {
            group: tuple(term for one in self.blocks if one.group == group for term in one.terms) for group in groups
        }

    def is_implied_by(self, pooling: str) -> bool:
        return not self.fixed and (not self.blocks or (pooling == "partial" and self.blocks == (PEOPLE_DIFFER,)))

    @property
    def variables(self) -> list[Variable]:
        terms = [*self.fixed, *(term for block in self.blocks for term in block.terms)]
        return list(dict.fromkeys(variable for term in terms for variable in term))

    @property
    def columns(self) -> list[str]:
        grouping = [column for group in self.varying for column in group]
        return list(dict.fromkeys([*(variable.column for variable in self.variables), *grouping]))

    def __str__(self) -> str:
        """Text that reads back as the same formula."""
        parts = ["1" if self.has_intercept else "0", *map(term_text, self.fixed), *map(str, self.blocks)]
        return f"{self.parameter} ~ {' + '.join(parts)}"
