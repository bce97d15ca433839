"""Whose trial each row is, and the order in which the trials came."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from stanpsych.errors import InputError
from stanpsych.tables.cells import Cells
from stanpsych.tables.labels import Integers, Labels, Mask, listed, loosely
from stanpsych.tables.names import key


def identify(cells: Cells, same_id: str | None) -> Cells:
    """Give every row a participant, named after its file if need be, and settle ids that recur across files."""
    file = Labels.of((source.label for source in cells.sources), cells.origin.source)
    nameless = np.array(["participant" not in source.headers for source in cells.sources])[
        cells.origin.source
    ]
    columns, notes = dict(cells.columns), []
    ids = cells.labels("participant") if "participant" in cells else file
    if nameless.any():
        ids = Labels.of(
            [*ids.texts, *file.texts], np.where(nameless, file.codes + np.int64(len(ids.texts)), ids.codes)
        )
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
                    + ". Give --same-id separate if they are different people, or --same-id sessions if they are one."
                )
            else:
                if same_id:
                    columns["session"] = file if sessions is None else _combine(file, sessions)
                notes.append(
                    f"An id in several files is one person in several sessions: {listed(recurring, 3)}."
                )
    return replace(cells, columns=columns | {"participant": ids}, notes=cells.notes + notes)


def _combine(first: Labels, second: Labels) -> Labels:
    codes, pairs = pd.factorize(first.codes.astype(np.int64) * len(second.texts) + second.codes)
    texts = (
        (first.texts[pair // len(second.texts)], second.texts[pair % len(second.texts)]) for pair in pairs
    )
    return Labels.of((f"{one}/{other}" if one and other else "" for one, other in texts), codes)


def _recurring(units: Labels, ids: Labels, file: Labels) -> list[str]:
    """The ids of the units that have rows in more than one file."""
    last_file = np.zeros(len(units.texts), dtype=np.int64)
    last_file[units.codes] = file.codes
    return sorted(filter(None, ids[last_file[units.codes] != file.codes].used()))


def lookalikes(name: str, labels: Labels) -> list[str]:
    """A note on values that differ by no more than a slip of typing."""
    seen: dict[str, str] = {}
    for text in sorted(labels.used()):
        if (other := seen.setdefault(loosely(text), text)) != text:
            return [f"'{other}' and '{text}' count as different values of '{name}'."]
    return []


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
    numbers = cells.parsed(name)
    ranks = _dense(numbers)
    if (text := np.isnan(numbers) & ~cells.missing(name)).any():
        ranks = ranks + text * (1 + cells.labels(name).ranks())
    return ranks


def _refine(rank: Integers, finer: Integers) -> Integers:
    if (int(rank.max()) + 1) * (int(finer.max()) + 1) >= 2**62:
        rank = _dense(rank)
    return rank * (int(finer.max()) + 1) + finer


def _sorted(rank: Integers, rows: Mask) -> tuple[Integers, Mask]:
    """The rows in order, and a mask of those that share their rank."""
    order = np.flatnonzero(rows)
    order = order[np.argsort(rank[order], kind="stable")]
    same = np.flatnonzero(np.diff(rank[order]) == 0)
    tied = np.zeros(len(rows), dtype=bool)
    tied[order[same]] = tied[order[same + 1]] = True
    return order, tied


def trial_order(
    cells: Cells, run: Integers, kept: Mask, trials: Mask, *, sequential: bool, responses: Collection[str]
) -> Integers:
    """The kept rows in order. `trials` also has the rows that a filter removed, which show how trials are counted."""
    if "trial" not in cells:
        return _sorted(run, kept)[0]
    cells.numbers("trial", kept)
    trial = _dense(cells.parsed("trial"))
    rank = _refine(run, trial)
    block = next(
        (
            name
            for name in cells.columns
            if key(name) in ("block", "blocknr", "blockno", "blocknum", "blocknumber")
        ),
        None,
    )
    if sequential or block is None:
        order, tied = _sorted(rank, kept)
    else:
        # Counting the distinct ranks is quicker than sorting by them.
        restarts = not pd.Index(rank[kept]).is_unique
        rank = _refine(_refine(run, _ranks(cells, block)), trial) if restarts else rank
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
        stray = np.bincount(run, _sorted(place, trials)[1]) < np.bincount(run, trials) / 2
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
        f"participant '{person}' has trial {trial} more than once ({tied.sum():,} rows have such repeats). {advice}"
        "Remove practice or copies with --drop, or take the rows in the file's order with --column trial=",
    )
