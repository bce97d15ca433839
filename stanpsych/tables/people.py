"""Whose trial each row is, and of which session."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from stanpsych.errors import InputError
from stanpsych.options import ReadOptions
from stanpsych.tables.cells import Cells
from stanpsych.tables.columns import Integers, Mask, categorical, matching, natural_ranks, paired, used_texts
from stanpsych.tables.doubts import Doubt, column_way, stop_for
from stanpsych.tables.file_names import several_files_a_person
from stanpsych.tables.words import listed

_MANY_TRIALS = 10


def check_file_names(cells: Cells, options: ReadOptions, *, sequential: bool) -> None:
    """Stop where several files may be one person's, or one person's runs may each start the task afresh."""
    sources = [source for source, _ in cells.by_source]
    nameless = [source.label for source in sources if "participant" not in source.headers]
    doubts = several_files_a_person(nameless) if len(nameless) == len(sources) > 1 else []
    runs_of = Counter(
        (one.get("participant"), one.get("session")) for source in sources if "run" in (one := source.from_its_name)
    )
    if sequential and max(runs_of.values(), default=0) > 1 and "session" not in options.column:
        goes_on = "session" if "session" in cells else ""
        ways = [column_way("session", "run", "it starts afresh"), column_way("session", goes_on, "learning goes on")]
        doubts.append(Doubt("Does the task start afresh in each run?", ways))
    stop_for(cells.title, doubts)


def identify(cells: Cells, same_id: str | None) -> Cells:
    """Give every row a participant, from its file's name if need be, and settle ids that recur in files."""
    file = categorical((source.label for source in cells.sources), cells.origin.source)
    nameless = matching(
        file, {source.label for source in cells.sources if "participant" not in source.headers}.__contains__
    )
    columns, notes = dict(cells.columns), []
    ids = cells.labels("participant") if "participant" in cells else file
    if nameless.any():
        ids = categorical(
            [*ids.categories, *file.categories],
            np.where(nameless, file.codes + np.int64(len(ids.categories)), ids.codes),
        )
        several = len(cells.by_source) > 1
        notes.append(
            "No column names the participant, so "
            + ("each file is one person." if several else "all rows are one person's.")
        )
    if len(cells.by_source) > 1:
        columns.setdefault("file", file)
        # A file's name may already say which of a person's runs it is.
        are_runs = all("run" in source.from_its_name for source in cells.sources)
        if not are_runs and (recurring := _recurring(ids, ids, file)):
            sessions = cells.labels("session") if "session" in cells else None
            if same_id == "separate":
                ids = paired(file, ids)
                notes.append("Ids recur across files, so each has its file's name in front.")
            elif same_id is None and (sessions is None or _recurring(paired(ids, sessions), ids, file)):
                files = used_texts(file[matching(ids, recurring[0].__eq__)])
                raise InputError(
                    f"The id '{recurring[0]}' is in the files {listed(files)}"
                    + (f", and {len(recurring) - 1:,} more ids recur" if len(recurring) > 1 else "")
                    + ". Give --same-id separate for different people, or --same-id sessions for one."
                )
            else:
                if same_id:
                    columns["session"] = file if sessions is None else paired(file, sessions)
                notes.append(f"An id in several files is one person in several sessions: {listed(recurring, 3)}.")
    return replace(cells, columns=columns | {"participant": ids}, notes=cells.notes + notes)


def _recurring(units: pd.Categorical, ids: pd.Categorical, file: pd.Categorical) -> list[str]:
    """The ids of the units that have rows in more than one file."""
    last_file = np.zeros(len(units.categories), dtype=np.int64)
    last_file[units.codes] = file.codes
    return sorted(filter(None, used_texts(ids[last_file[units.codes] != file.codes])))


def refuse_stray_ids(cells: Cells, rows: Mask) -> None:
    """One cell with a remark or some markup around an id would become a person."""
    ids = cells.labels("participant")
    counts = dict(zip(ids.categories, np.bincount(ids.codes[rows], minlength=len(ids.categories)), strict=True))
    for text in (text for text, count in counts.items() if count == 1):
        for other in (word for word in re.split(r"[\s<>*()]+|\x1b\[\d*m", text) if counts.get(word, 0) >= _MANY_TRIALS):
            cells.refuse("participant", matching(ids, text.__eq__), f"{{}} looks like a slip for '{other}'.", rows)


def runs(cells: Cells) -> Integers:
    """A number for each person's each session, in natural order."""
    run = natural_ranks(cells.labels("participant"))
    if "session" in cells:
        session = cells.labels("session")
        run = pd.factorize(run * len(session.categories) + natural_ranks(session), sort=True)[0]
    return run
