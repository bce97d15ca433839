"""The order in which the trials came."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from stanpsych.errors import InputError
from stanpsych.tables.cells import Cells
from stanpsych.tables.columns import Integers, Mask, natural_ranks, used_texts
from stanpsych.tables.doubts import Doubt, column_way
from stanpsych.tables.functions_of import combined
from stanpsych.tables.names import key
from stanpsych.tables.words import listed

_BLOCK = ("block", "blocknr", "blockno", "blocknum", "blocknumber", "run")


def _dense(values: np.ndarray) -> Integers:
    return pd.factorize(values, sort=True, use_na_sentinel=False)[0]


def _ranks(cells: Cells, name: str) -> Integers:
    """Numbers in their order, and then text in its own."""
    numbers = cells.parsed(name)
    words = np.isnan(numbers)
    return _dense(numbers) + (words * natural_ranks(cells.labels(name)) if words.any() else 0)


def _refine(rank: Integers, finer: Integers) -> Integers:
    return _dense(rank * (int(finer.max()) + 1) + finer)


def _sorted(rank: Integers, rows: Mask) -> tuple[Integers, Mask]:
    """The rows in order, with ties as they came, and a mask of those that share their rank."""
    order = np.flatnonzero(rows)[np.argsort(rank[rows], kind="stable")]
    return order, rows & (np.bincount(rank, rows)[rank] > 1)


def trial_order(
    cells: Cells, run: Integers, kept: Mask, trials: Mask, *, sequential: bool, responses: Collection[str]
) -> Integers:
    """The kept rows in order. `trials` has the filtered rows too, which show how trials are counted."""
    if "trial" not in cells:
        return _sorted(run, kept)[0]
    problem = "a value is missing. Remove such rows with --drop, or keep the file's order with --column trial="
    cells.refuse("trial", cells.missing("trial"), problem, kept)
    cells.numbers("trial", kept)
    trial = _ranks(cells, "trial")
    rank = _refine(run, trial)
    block = next((name for name in cells.columns if key(name) in _BLOCK), None)
    order, tied = _sorted(rank, kept)
    if block and tied.any() and not sequential:
        rank = _refine(_refine(run, _ranks(cells, block)), trial)
        order, tied = _sorted(rank, kept)
    if not tied.any():
        return order
    if sequential:
        raise _repeated(cells, rank, tied, kept, responses)
    # Other columns tell the rows apart, so that their order in the file does not matter.
    place = rank
    for name in sorted(set(cells.columns) - set(responses) - {"participant", "session", "trial"}, key=key):
        rank = _refine(rank, _ranks(cells, name))
    twins = _sorted(rank, kept)[1]
    for name in responses:
        rank = _refine(rank, _ranks(cells, name))
    order, copies = _sorted(rank, kept)
    if twins.any():
        # Numbers that restart repeat throughout a session, with new responses. A slip does not.
        repeats, played = np.bincount(run, _sorted(place, trials)[1]), np.bincount(run, trials)
        stray = (repeats < played / 5) | (repeats < np.minimum(played, 5))
        doubled = np.bincount(run, copies) == np.bincount(run, tied)
        if (wrong := twins & (stray | doubled)[run]).any():
            raise _repeated(cells, place, wrong, kept, responses)
    return order


def _repeated(cells: Cells, rank: Integers, tied: Mask, kept: Mask, responses: Collection[str]) -> InputError:
    first = int(tied.argmax())
    trial, person = cells.labels("trial")[first], cells.labels("participant")[first]
    ways = []
    for name in _telling_apart(cells, rank, kept, responses):
        values = used_texts(cells.labels(name)[kept])
        shown = f"{len(values):,} values: {listed(values, 3)}"
        ways.append(column_way("session", name, f"the task starts afresh for each of {shown}"))
        if any("participant" not in source.headers for source in cells.sources):
            ways.append(column_way("participant", name, f"a person for each of {shown}"))
        else:
            both = f"{name}+{cells.sources[0].headers['participant']}"
            ways.append(column_way("participant", both, f"the same id is another person in each '{name}'"))
    ways.append(column_way("trial", "", "only if each person's rows are one unbroken run, in the file's order"))
    question = (
        f"participant '{person}' has trial {trial} more than once ({tied.sum():,} such rows). "
        "Remove any practice or copies with --drop, or say what tells the rows apart."
    )
    return cells.error("trial", tied & (rank == rank[first]), str(Doubt(question, ways)))


def _telling_apart(cells: Cells, rank: Integers, kept: Mask, responses: Collection[str]) -> list[str]:
    """The columns within whose values no trial repeats, those with the fewest values first."""
    repeats, sizes = np.bincount(rank[kept]).max(), {}
    for name in (name for name in cells.columns if name not in ("participant", "session", "trial", *responses)):
        codes = cells.labels(name).codes[kept]
        if len(set(codes)) <= 3 * repeats and combined([rank[kept], codes], len(codes)).max() + 1 == len(codes):
            sizes[name] = len(set(codes))
    return sorted(sizes, key=sizes.__getitem__)


def gaps_in_trials(cells: Cells, run: Integers, kept: Mask) -> list[str]:
    """A learner cannot learn from trials that the file lacks. Those that it has, kept or not, are no gaps."""
    if "trial" not in cells:
        return []
    numbers = pd.DataFrame({"run": run, "trial": cells.parsed("trial")})[np.isin(run, run[kept])].groupby("run")[
        "trial"
    ]
    absent = (numbers.max() - numbers.min() + 1 - numbers.nunique()).clip(lower=0)
    if not absent.any():
        return []
    return [
        f"There are gaps in the trial numbers: {absent.sum():,.0f} are absent, in {np.count_nonzero(absent):,} of "
        f"{len(absent):,} sessions. The model learns nothing from trials that the file lacks."
    ]
