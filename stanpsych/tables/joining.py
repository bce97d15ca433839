"""Join a table of people, such as questionnaire scores or groups, to their trials."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from stanpsych.errors import InputError
from stanpsych.options import ReadOptions
from stanpsych.tables.aliases import PARTICIPANT, SESSION
from stanpsych.tables.bids import participants_file
from stanpsych.tables.cells import Cells
from stanpsych.tables.columns import Integers, TextOrNumbers, as_categorical, categorical, used_texts
from stanpsych.tables.files import DataLike, read_cells
from stanpsych.tables.names import called
from stanpsych.tables.numerals import NOT_AVAILABLE
from stanpsych.tables.other_columns import typed
from stanpsych.tables.words import listed, natural_key


def with_people(cells: Cells, options: ReadOptions) -> Cells:
    """Those of a BIDS folder's participants.tsv, and then those of --people."""
    beside = participants_file([Path(source.name) for source in cells.sources if source.from_its_name])
    for table, reading in (
        (beside, ReadOptions()),
        (options.people, ReadOptions(decimal=options.decimal, encoding=options.encoding)),
    ):
        if table is not None:
            cells = _joined(cells, _read(table, cells, reading))
    return cells


def _read(table: DataLike, trials: Cells, options: ReadOptions) -> Cells:
    """The id may go by the name that the trials' files use for it."""
    own = {source.headers["participant"] for source in trials.sources if "participant" in source.headers}
    ids = replace(PARTICIPANT, aliases=(*PARTICIPANT.aliases, *own))
    people = read_cells(table, [ids, SESSION], options)
    if "participant" not in people:
        raise InputError(
            f"{people.title} needs a column of ids, called 'participant' or as in the trials. "
            f"It has {listed(people.columns, 12)}."
        )
    return people


def _bare(name: str) -> str:
    """Spreadsheets drop the zeros of 007, and BIDS puts sub- in front."""
    return re.sub(r"^(?:sub-|ses-)?0*(?=.)", "", name.casefold())


def _by_bare_name(names: set[str]) -> dict[str, str]:
    counts = Counter(map(_bare, names))
    return {_bare(name): name for name in names if counts[_bare(name)] == 1}


def _matched(ours: Sequence[str], theirs: Sequence[str]) -> dict[str, str]:
    """Each of our names with theirs for it: the same name, or else the only one on each side that is nearly so."""
    exact = set(ours) & set(theirs)
    left, right = (_by_bare_name(set(names) - exact) for names in (ours, theirs))
    return {name: name for name in exact} | {left[bare]: right[bare] for bare in left.keys() & right.keys()}


def _rows(trials: Cells, people: Cells) -> tuple[Integers, list[str]]:
    """Each trial's row among the people, or -1; and notes."""
    keys = ["participant", *["session"] * ("session" in people and "session" in trials)]
    theirs = pd.DataFrame({name: people.text(name) for name in keys}, dtype=object)
    advice = " The trials have no sessions." * ("session" in people and len(keys) == 1)
    problem = f"{{}} has more than one row. Keep one for each {' and '.join(keys)}.{advice}"
    people.refuse("participant", theirs.duplicated(keep=False).to_numpy(), problem)
    ours, notes = pd.DataFrame({name: trials.labels(name) for name in keys}), []
    numbers = ours.groupby(keys, observed=True, sort=False).ngroup().to_numpy()
    ours = ours.drop_duplicates().astype(object)
    renamed = ours.copy()
    for name in keys:
        pairs = _matched(used_texts(trials.labels(name)), list(theirs[name]))
        renamed[name] = ours[name].map(lambda one, pairs=pairs: pairs.get(one, ""))
        if near := sorted((f"'{other}' is '{one}'" for one, other in pairs.items() if one != other), key=natural_key):
            notes.append(f"In {people.title}, {listed(near, 3, '')}.")
    rows = pd.MultiIndex.from_frame(theirs).get_indexer(pd.MultiIndex.from_frame(renamed))
    lacking = [one for one in ours[rows < 0].agg("/".join, axis=1) if one.strip("/")] if (rows < 0).any() else []
    spare = ["/".join(one) for one in np.delete(theirs.to_numpy(), rows[rows >= 0], axis=0)]
    if (rows < 0).all():
        raise InputError(
            f"No id matches: the trials have {listed(lacking, 4)}, and {people.title} has {listed(spare, 4)}."
        )
    notes += [
        f"{len(lacking):,} with trials but no row in {people.title}, whose trials are kept: {listed(lacking, 20)}."
    ] * bool(lacking)
    notes += [f"{len(spare):,} with a row in {people.title} but no trials: {listed(spare, 20)}."] * bool(spare)
    return rows[numbers], notes


def _joined(trials: Cells, people: Cells) -> Cells:
    rows, notes = _rows(trials, people)
    added: dict[str, TextOrNumbers] = {}
    for name in (name for name in people.columns if name not in ("participant", "session")):
        # Numbers are read by their own file's decimal mark.
        values = typed(people, name, np.arange(len(people)))
        if isinstance(values, np.ndarray):
            added[name] = np.append(values.astype(float), np.nan)[rows]
        else:
            texts = ("" if text.lower() in NOT_AVAILABLE else text for text in np.asarray(people.labels(name)))
            added[name] = categorical([*texts, ""], rows)
        for twin in called(name, list(trials.columns))[:1]:
            ours, theirs = (
                np.asarray(as_categorical(one))[rows >= 0] for one in (trials.columns[twin], added.pop(name))
            )
            if not np.array_equal(ours, theirs):
                raise InputError(
                    f"{people.title} and the trials both have '{name}', with different values. Rename one."
                )
    notes = [f"From {people.title}: {listed(added, 12) or 'nothing new'}.", *notes]
    return replace(trials, columns=trials.columns | added, notes=trials.notes + notes)
