"""Find the columns that are known only once a trial's response is: a filter or a predictor must not use them.

Names say little, so this goes by what the columns hold.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from stanpsych.model.file import RESERVED_COLUMNS, Model
from stanpsych.tables.aliases import is_named_as
from stanpsych.tables.functions_of import (
    as_numbers,
    combined,
    entropy,
    is_constant_within,
    is_function_of,
    rows_following,
)
from stanpsych.tables.labels import Mask
from stanpsych.tables.stimulus import is_accuracy

_MOST_LEVELS = 12
_SHORTEST_BLOCK = 5
# Conditions can differ so much that their responses never overlap. A cut leaves no such gap.
_NATURAL_GAP, _SMALLEST_CONDITION = 0.1, 0.1


@dataclass(frozen=True, kw_only=True)
class Hindsight:
    source: str
    """What the column is a function of, in words."""
    cut: Mask | None = None
    """If that is a response time or another amount: the trials that the column tells apart by it."""


def doubt_settled_by(column: str) -> str:
    return f"If '{column}' was in fact set before the response, give --by-design {column}."


class Answers:
    """Trials that have a response, in the order in which they happened."""

    def __init__(self, model: Model, columns: Mapping[str, np.ndarray], by_design: Collection[str]) -> None:
        self._model, self._columns, self._by_design = model, columns, by_design
        self._sessions = [columns[name] for name in ("participant", "session") if name in columns]
        responses = {name: column for name, column in model.columns("response").items() if name in columns}
        self._choices = [name for name, column in responses.items() if column.type == "choice"]
        self._amounts = [name for name in responses if name not in self._choices]
        # An outcome that names the right option does not depend on the choice.
        self._outcomes = [name for name, column in model.columns("outcome").items() if column.type != "choice"]
        self._fixed = [name for name in model.columns("given", "outcome") if name not in self._outcomes]

    @classmethod
    def of(cls, model: Model, table: pd.DataFrame, by_design: Collection[str]) -> "Answers":
        answered = table[~table["censored"]] if "censored" in table else table
        return cls(model, {str(name): column.to_numpy() for name, column in answered.items()}, by_design)

    def shifted(self) -> "Answers":
        """Each trial beside the response and outcome of the trial before it."""
        session = combined(self._sessions, len(self._sessions[0]))
        later = np.flatnonzero(session[1:] == session[:-1]) + 1
        earlier = {*self._model.columns(), *filter(is_accuracy, self._columns)}
        columns = {name: one[later - (name in earlier)] for name, one in self._columns.items()}
        return Answers(self._model, columns, self._by_design)

    def hindsight(self, name: str) -> Hindsight | None:
        if name in (*self._choices, *self._amounts):
            return Hindsight(source="response")
        if name in self._outcomes:
            return Hindsight(source="outcome")
        values = self._columns[name]
        if name in ("participant", "session", "trial", *self._fixed, *self._by_design):
            return None
        if not len(values) or is_constant_within(values, self._known):
            return None
        if name in self._accuracies:
            return Hindsight(source="accuracy")
        return None if self.comes_in_blocks(values) else next(self._sources(name, values), None)

    def _sources(self, name: str, values: np.ndarray) -> Iterator[Hindsight]:
        choices = [self._columns[one] for one in self._choices]
        outcomes = [self._columns[one] for one in self._payoffs]
        if name in self._payoffs:
            yield Hindsight(source="outcome")
        if choices and is_function_of(values, choices, given=self._sessions):
            yield Hindsight(source="response")
        if choices and self._tells_accuracy(name, values, choices):
            yield Hindsight(source="accuracy")
        if choices and is_function_of(values, choices, given=[*self._known, *(np.roll(one, 1) for one in choices)]):
            yield Hindsight(source="response")
        if outcomes and is_function_of(values, outcomes, given=self._known):
            yield Hindsight(source="outcome")
        for outcome in outcomes:
            if rows_following(as_numbers(values, outcome), outcome, given=self._sessions) is not None:
                yield Hindsight(source="outcome")
        for response in self._amounts:
            amount = self._columns[response].astype(float)
            numbers = as_numbers(values, amount)
            for strata in self._strata(name):
                if (cut := rows_following(numbers, amount, given=strata)) is not None and not _has_gap(values, amount):
                    yield Hindsight(source=f"'{response}'", cut=cut)

    def _tells_accuracy(self, name: str, values: np.ndarray, choices: list[np.ndarray]) -> bool:
        named = ([self._columns[one]] for one in self._accuracies)
        if any(is_function_of(values, keys, given=self._known) for keys in [choices, *named]):
            return True
        # A choice, the right answer and accuracy each follow from the other two. Accuracy is the most lopsided.
        return any(
            is_function_of(values, choices, given=[*self._sessions, answer])
            and entropy(values) < min(entropy(answer), entropy(choices[0]))
            for other, answer in self._factors.items()
            if other not in (name, *self._choices, *self._outcomes, *self._accuracies)
        )

    def _strata(self, name: str) -> Iterator[list[np.ndarray]]:
        """Limits may be everybody's or each person's, and may differ by condition or by accuracy."""
        for more in [[], *([one] for other, one in self._factors.items() if other not in (name, *self._amounts))]:
            yield more
            yield [*self._sessions, *more]

    @cached_property
    def _factors(self) -> dict[str, np.ndarray]:
        return {
            name: values
            for name, values in self._columns.items()
            if name not in RESERVED_COLUMNS and len(pd.unique(values[:1000])) <= _MOST_LEVELS
            if 1 < len(pd.unique(values)) <= _MOST_LEVELS
        }

    @cached_property
    def _known(self) -> list[np.ndarray]:
        return [*self._sessions, *(self._factors[name] for name in self._fixed if name in self._factors)]

    @cached_property
    def _payoffs(self) -> list[str]:
        """The outcomes, and the wins and losses behind a net one."""
        parts = (name for name in self._columns if any(is_named_as(name, kind) for kind in ("win", "loss", "net")))
        names = dict.fromkeys([*self._outcomes, *parts] if self._outcomes else [])
        known = (*self._fixed, *self._by_design)
        numeric = (name for name in names if name in self._columns and self._columns[name].dtype.kind in "fi")
        return [name for name in numeric if name not in known]

    @cached_property
    def _accuracies(self) -> list[str]:
        """A model of times alone does not model accuracy, so for it that is a column like any other."""
        named = [name for name in self._columns if is_accuracy(name) and name not in self._model.columns()]
        return [name for name in named if self._choices and len(pd.unique(self._columns[name])) <= 3]

    def comes_in_blocks(self, values: np.ndarray) -> bool:
        """Without trial numbers, the rows may have been sorted by anything."""
        kinds = combined([*self._sessions, values], len(values))
        edges = np.flatnonzero(np.diff(kinds, prepend=-1, append=-1))
        return "trial" in self._columns and bool(np.diff(edges).min() >= _SHORTEST_BLOCK)


def _has_gap(values: np.ndarray, amount: np.ndarray) -> bool:
    order = np.argsort(amount)
    kinds, steps = combined([values[order]], len(values)), np.diff(amount[order])
    if np.bincount(kinds).min() < _SMALLEST_CONDITION * len(kinds):
        return False
    widest_cut = max(_NATURAL_GAP * np.ptp(np.quantile(amount, [0.1, 0.9])), steps[steps > 0].min())
    return bool(steps[np.diff(kinds) != 0].min() > widest_cut)
