"""Whose trial each row is, and the order in which the trials came."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from stanpsych.errors import InputError
from stanpsych.tables.cells import Cells
from stanpsych.tables.labels import Integers, Labels, Mask, Rows, listed
from stanpsych.tables.names import key

_BLOCK = ("block", "blocknr", "blockno", "blocknum", "blocknumber")


def identify(cells: Cells, same_id: str | None) -> Cells:
    """Give every row a participant, from its file's name if need be, and settle ids that recur in files."""
    file = Labels.of((source.label for source in cells.sources), cells.origin.source)
    nameless = file.where(
        {source.label for source in cells.sources if "participant" not in source.headers}.__contains__
    )
    columns, notes = dict(cells.columns), []
    ids = cells.labels("participant") if "participant" in cells else file
    if nameless.any():
        ids = Labels.of([*ids.texts, *file.texts], np.where(nameless, file.codes + np.int64(len(ids.texts)), ids.codes))
        several = len(cells.by_source) > 1
        notes.append(
            "No column names the participant, so "
            + ("each file is one person." if several else "all rows are one person's.")
        )
    if len(cells.by_source) > 1:
        columns.setdefault("file", file)
        if recurring := _recurring(ids, ids, file):
            sessions = cells.labels("session") if "session" in cells else None
            if same_id == "separate":
                ids = _combine(file, ids)
                notes.append("Ids recur across files, so each has its file's name in front.")
            elif same_id is None and (sessions is None or _recurring(_combine(ids, sessions), ids, file)):
                files = file[ids.where(recurring[0].__eq__)].used()
                raise InputError(
                    f"The id '{recurring[0]}' is in the files {listed(files)}"
                    + (f", and {len(recurring) - 1:,} more ids recur" if len(recurring) > 1 else "")
                    + ". Give --same-id separate for different people, or --same-id sessions for one."
                )
            else:
                if same_id:
                    columns["session"] = file if sessions is None else _combine(file, sessions)
                notes.append(f"An id in several files is one person in several sessions: {listed(recurring, 3)}.")
    return replace(cells, columns=columns | {"participant": ids}, notes=cells.notes + notes)


def _combine(first: Labels, second: Labels) -> Labels:
    codes, pairs = pd.factorize(first.codes.astype(np.int64) * len(second.texts) + second.codes)
    texts = ((first.texts[pair // len(second.texts)], second.texts[pair % len(second.texts)]) for pair in pairs)
    return Labels.of((f"{one}/{other}" if one and other else "" for one, other in texts), codes)


def _recurring(units: Labels, ids: Labels, file: Labels) -> list[str]:
    """The ids of the units that have rows in more than one file."""
    last_file = np.zeros(len(units.texts), dtype=np.int64)
    last_file[units.codes] = file.codes
    return sorted(filter(None, ids[last_file[units.codes] != file.codes].used()))


def runs(cells: Cells) -> Integers:
    """A number for each person's each session, in natural order."""
    run = cells.labels("participant").ranks()
    if "session" in cells:
        session = cells.labels("session")
        run = _dense(run * len(session.texts) + session.ranks())
    return run


def _dense(values: np.ndarray) -> Integers:
    return pd.factorize(values, sort=True, use_na_sentinel=False)[0]


def _ranks(cells: Cells, name: str) -> Integers:
    """Numbers in their order, and then text in its own."""
    column, numbers = cells.columns[name], cells.parsed(name)
    if not isinstance(column, Labels):
        return _dense(numbers)
    distinct = np.full(len(column.texts), np.nan)
    distinct[column.codes] = numbers
    ranks = _dense(distinct)
    if np.isnan(numbers).any():
        ranks = ranks + np.isnan(distinct) * Labels(texts=column.texts, codes=np.arange(len(ranks))).ranks()
    return ranks.take(column.codes)


def _refine(rank: Integers, finer: Integers) -> Integers:
    steps = int(finer.max()) + 1
    refined: Integers = (rank if (int(rank.max()) + 1) * steps < 2**62 else _dense(rank)) * steps
    refined += finer
    return refined


def _sorted(rank: Integers, rows: Mask) -> tuple[Rows, Mask]:
    """The rows in order, with ties as they came, and a mask of those that share their rank."""
    everything = bool(rows.all())
    ranks = rank if everything else rank[rows]
    order: Integers | None = None if everything else np.flatnonzero(rows)
    if (ranks[1:] < ranks[:-1]).any():
        # Sorting plain numbers that end in the row's own is several times faster than a stable argsort.
        bits = len(rows).bit_length()
        ranks = (ranks if int(ranks.max()) < 2 ** (62 - bits) else _dense(ranks)) << bits
        ranks |= np.arange(len(rows)) if order is None else order
        ranks.sort()
        order = ranks & (2**bits - 1)
        ranks >>= bits
    same = np.flatnonzero(ranks[1:] == ranks[:-1])
    tied = np.zeros(len(rows), dtype=bool)
    for places in (same, same + 1):
        tied[places if order is None else order[places]] = True
    return slice(None) if order is None else order, tied


def trial_order(
    cells: Cells, run: Integers, kept: Mask, trials: Mask, *, sequential: bool, responses: Collection[str]
) -> Rows:
    """The kept rows in order. `trials` has the filtered rows too, which show how trials are counted."""
    if "trial" not in cells:
        return _sorted(run, kept)[0]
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
        advice = f"If each block starts the task afresh, give --column session={block}. " if block else ""
        raise _repeated(cells, rank, tied, advice)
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
            raise _repeated(cells, place, wrong, "")
    return order


def _repeated(cells: Cells, rank: Integers, tied: Mask, advice: str) -> InputError:
    first = int(tied.argmax())
    trial, person = cells.labels("trial").at(first), cells.labels("participant").at(first)
    return cells.error(
        "trial",
        tied & (rank == rank[first]),
        f"participant '{person}' has trial {trial} more than once ({tied.sum():,} such rows). {advice}"
        "Remove practice or copies with --drop, or take the rows in the file's order with --column trial=",
    )
