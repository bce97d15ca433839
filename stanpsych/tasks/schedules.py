"""Payoff schedules: what each option would pay, so that a learner can play the task."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

type ScheduleLike = str | Path | pd.DataFrame


@dataclass(frozen=True, kw_only=True)
class Schedule:
    name: str
    options: tuple[str, ...]
    outcomes: pd.DataFrame
    """The model's outcome columns, in the user's units. The arrays below have an element for each of its rows."""
    option: np.ndarray
    position: np.ndarray
    """Both from 0. Rows that share an option and a position are alternatives, drawn by `weight`."""
    weight: np.ndarray
    shuffle: np.ndarray
    """An option's cards that share a value other than 0 come in random order."""
    by_trial: bool
    """Positions are trials, and a row holds until the next. Otherwise they count an option's cards, and repeat."""
    parts: dict[str, np.ndarray] = field(default_factory=dict)
    """The win and loss behind a net outcome, where the table gives them."""

    @property
    def is_random(self) -> bool:
        return bool(self.shuffle.any()) or len(set(zip(self.option, self.position, strict=True))) < len(self.option)

    def deal(self, count: int, length: int, rng: np.random.Generator) -> np.ndarray:
        """Rows of `outcomes`, by deal, option and position."""
        return np.stack([self._pile(option, count, length, rng) for option in range(len(self.options))], axis=1)

    def _pile(self, option: int, count: int, length: int, rng: np.random.Generator) -> np.ndarray:
        rows = np.flatnonzero(self.option == option)
        listed, first = np.unique(self.position[rows], return_index=True)
        slots: np.ndarray
        if self.by_trial:
            slots = np.tile(np.searchsorted(listed, np.arange(length), side="right") - 1, (count, 1))
        else:
            slots = np.tile(np.arange(len(listed)), (count, -(-length // len(listed)), 1))
            blocks = self.shuffle[rows[first]]
            for block in np.unique(blocks[blocks != 0]):
                slots[..., blocks == block] = rng.permuted(slots[..., blocks == block], axis=-1)
            slots = slots.reshape(count, -1)[:, :length]
        pile = np.empty_like(slots)
        for slot, position in enumerate(listed):
            alternatives = rows[self.position[rows] == position]
            weights = self.weight[alternatives]
            pile[slots == slot] = rng.choice(alternatives, (slots == slot).sum(), p=weights / weights.sum())
        return pile

    def could_give(self, choices: np.ndarray, outcomes: np.ndarray) -> bool:
        """Whether one session's outcomes could have come from these piles. Choices count from 1."""
        values = self.outcomes.to_numpy(float)
        for option in range(len(self.options)):
            own = np.flatnonzero(self.option == option)
            pile = values[own[np.argsort(self.position[own])]]
            seen = outcomes[choices == option + 1]
            for start in range(0, len(seen), len(pile)):
                taken = seen[start : start + len(pile)]
                if self.shuffle[own].any():
                    kinds, counts = np.unique(taken, axis=0, return_counts=True)
                    if ((kinds[:, None] == pile).all(axis=2).sum(axis=1) < counts).any():
                        return False
                elif not np.array_equal(taken, pile[: len(taken)]):
                    return False
        return True
