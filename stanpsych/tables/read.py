"""From a user's files to a model's trials."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from stanpsych.errors import InputError
from stanpsych.model.file import LIST, RESERVED_COLUMNS, Model
from stanpsych.model.interface import ordered_response
from stanpsych.options import ReadOptions, flag
from stanpsych.tables import quantities
from stanpsych.tables.aliases import wanted_columns
from stanpsych.tables.cells import Cells
from stanpsych.tables.choices import NO_CHOICE, read_choices
from stanpsych.tables.columns import Floats, Integers, Mask, as_text, used_texts
from stanpsych.tables.doubts import stop_for
from stanpsych.tables.features import read_features
from stanpsych.tables.files import DataLike, read_cells
from stanpsych.tables.filtering import Filters
from stanpsych.tables.joining import with_people
from stanpsych.tables.lists import read_lists
from stanpsych.tables.no_response import unanswered, without_signs
from stanpsych.tables.ordering import gaps_in_trials, trial_order
from stanpsych.tables.other_columns import other_columns, whole_if_possible
from stanpsych.tables.payoffs import check_payoff_columns, has_net, read_net
from stanpsych.tables.people import check_file_names, identify, refuse_stray_ids, runs
from stanpsych.tables.screens import doubt_about_kinds, not_trials
from stanpsych.tables.selection import Selection, read_flags
from stanpsych.tables.stimulus import STIMULUS, TwoChoices, takes_stimulus, without_stimulus
from stanpsych.tables.trials import Reading, Trials
from stanpsych.tables.wide import read_wide

__all__ = ["DataLike", "read_trials"]


def read_trials(
    model: Model,
    data: DataLike,
    options: ReadOptions,
    *,
    predictors: Collection[str] = (),
    responses: bool = True,
) -> Trials:
    """Read and validate a model's trials.

    `predictors` are the columns that formulas use, which must be complete. With `responses=False` the data
    are a design: its responses and outcomes are read only if the responses are there.
    """
    for name in {"numbers", "comparisons", "bins", "slider_range", "slider_step"} & set(options.given(ReadOptions)):
        raise InputError(f"{flag(name)} is for models of beliefs, and {model.name} is not one.")
    learner = model.kind == "learner"
    limited = _limited_response(model, options)
    wanted = wanted_columns(model, responses=responses)
    named = dict(options.column)
    feature_headers = named.pop(model.features, "") if model.features else ""
    options = options.model_copy(update={"column": named})
    is_wide = options.wins or options.losses
    cells = read_wide(model, data, options) if is_wide else read_cells(data, wanted, options, ask_for_ids=predictors)
    answers = list(model.columns("response"))
    if not responses and not all(name in cells and not cells.missing(name).all() for name in answers):
        answers = []
    if responses:
        check_payoff_columns(model, cells, wanted, options)
    check_file_names(cells, options, sequential=learner)
    cells = without_signs(model, with_people(identify(cells, options.same_id), options), options.missing)
    notes = [*_renamed(cells), *cells.notes]
    run = runs(cells)

    selection = Selection(cells)
    missed = unanswered(model, cells, answers, options.missing)
    selection.leave_out(not_trials(cells, missed), "not trials (instructions, pauses and the like)")
    trials = selection.kept
    if "trial" in cells and cells.missing("trial")[trials].all():
        cells = replace(cells, columns={name: column for name, column in cells.columns.items() if name != "trial"})
        notes.append("These rows have no trial numbers, so they stay in the file's order.")
    filters = Filters(model, cells, options, answers, trials, missed)
    filters.check()
    if answers:
        stop_for(cells.title, doubt_about_kinds(cells, filters.selected & ~missed, {*filters.columns, *predictors}))
    selection.leave_out(filters.dropped, "removed by --drop")
    present = selection.kept
    scored = _filter(model, cells, filters.selected, run, selection)
    censored = missed & (options.deadline is not None)
    if "censored" in cells and answers and limited:
        censored |= read_flags(cells, "censored", selection.kept & ~missed)
    selection.leave_out(missed & ~censored, "no response")
    if learner and not scored[selection.kept].all():
        selection.leave_out(_unscored_runs(run, scored & selection.kept), "in sessions with no trial to score")
    for name in ("participant", "session"):
        if name in cells:
            several = len(set(used_texts(cells.labels(name))) - {""}) > 1
            remedy = "Fill it in, or --drop such rows." if several else f"To ignore the column, give --column {name}="
            problem = f"a value is missing. {remedy}"
            cells.refuse(name, cells.blank(name), problem, selection.kept)
            notes += cells.check_spelling(name, selection.kept)
    refuse_stray_ids(cells, selection.kept)

    values, option_names, stray = _model_values(model, cells, options, answers, selection.kept, censored, notes)
    if stray:
        cells = without_stimulus(cells, predictors, notes)
    censoring = bool(answers and limited) and (options.deadline is not None or "censored" in cells)
    timeouts = _timeouts(model, values, selection.kept & ~censored, filters.missed_trials() & ~selection.kept)
    deadline = _deadline(model, cells, options, selection.kept)
    if answers and limited and (censoring or options.window):
        censored = _limit(model, cells, options.window, deadline, limited, values, censored, selection)
    for name in values:
        known = selection.kept & ~censored if name in answers else selection.kept
        quantities.check_bounds(cells, name, model.columns()[name], values, known)

    order = trial_order(cells, run, selection.kept, trials, sequential=learner, responses=answers)
    notes += gaps_in_trials(cells, run, selection.kept) if learner and answers else []
    people = cells.labels("participant")[order]
    table: dict[str, Any] = {"participant": as_text(people)}
    if "session" in cells:
        table["session"] = as_text(cells.labels("session")[order])
    if "trial" in cells:
        table["trial"] = whole_if_possible(cells.parsed("trial")[order])
    for name, column in model.columns().items():
        if name in values:
            table[name] = values[name][order].astype(np.int64 if column.discrete else np.float64, copy=False)
    features, note = read_features(model, cells, feature_headers, selection.kept)
    table |= {name: whole_if_possible(column[order]) for name, column in features.items()}
    notes.append(note)
    if model.lists:
        lists, note = read_lists(model, cells, run, present, selection.kept)
        table[LIST] = as_text(cells.labels(LIST)[order])
        table |= {name: texts[order] for name, texts in lists.items()}
        notes.append(note)
    if learner:
        table["scored"] = scored[order]
        if unscored := np.count_nonzero(~table["scored"]):
            notes.append(f"{unscored:,} trials are learned from but not scored.")
    if censoring:
        table["censored"] = censored[order]
        notes.append(f"{table['censored'].sum():,} trials with no response by the deadline are censored.")
    if isinstance(deadline, np.ndarray):
        table[str(options.deadline)] = deadline[order]
    others, other_notes = other_columns(cells, wanted, predictors, table, selection.kept, order)
    reading = Reading(
        files=cells.files,
        participants=len(used_texts(people)),
        trials=len(people),
        notes=list(dict.fromkeys(filter(None, [*notes, *other_notes]))),
        left_out=selection.left_out,
    )
    return Trials(
        table=pd.DataFrame(table | others, copy=False),
        options=option_names,
        reading=reading,
        timeouts=dict(Counter(as_text(cells.labels("participant")[timeouts]))),
        has_choices=any(
            name in cells and name in values for name in model.columns() if model.columns()[name].type == "choice"
        ),
        filter_removes_timeouts=bool((timeouts & ~filters.selected).any()),
    )


def _renamed(cells: Cells) -> list[str]:
    pairs = {
        f"{name} = '{header}'": None
        for source in cells.sources
        for name, header in source.headers.items()
        if name != header
    }
    return [f"Columns: {', '.join(pairs)}."] if pairs else []


def _limited_response(model: Model, options: ReadOptions) -> str | None:
    """The response that a deadline or a window applies to."""
    name = ordered_response(model)
    if name is None and (options.deadline or options.window):
        raise InputError(f"--deadline and --window need a response time or another amount, which {model.name} lacks.")
    if options.missing_at_random and options.deadline:
        raise InputError("--deadline takes missing responses as timeouts, and --missing-at-random does not. Give one.")
    return name


def _unscored_runs(run: Integers, scored: Mask) -> Mask:
    return np.asarray(np.bincount(run, scored) == 0).take(run)


def _filter(model: Model, cells: Cells, scored: Mask, run: Integers, selection: Selection) -> Mask:
    """Leave out what --where did not select, and return the rows that count."""
    if not scored[selection.kept].all():
        # A learner needs the whole of any session that it is scored on.
        removed = _unscored_runs(run, scored) if model.kind == "learner" else ~scored
        selection.leave_out(removed, "not selected by --where")
    if model.kind == "learner" and "scored" in cells:
        scored = scored & read_flags(cells, "scored", selection.kept)
    return scored


def _model_values(
    model: Model,
    cells: Cells,
    options: ReadOptions,
    answers: list[str],
    kept: Mask,
    censored: Mask,
    notes: list[str],
) -> tuple[dict[str, Any], tuple[str, ...], bool]:
    """The model's columns, sound in the kept rows; the options' names; and whether a stimulus was passed over."""
    two_choices = takes_stimulus(model) and bool(answers)
    values: dict[str, Any] = {}
    rows = {}
    for name, column in model.columns().items():
        present = has_net(model, cells, name, options) if column.type == "net" else name in cells
        if not present and column.default is not None and not (two_choices and name == STIMULUS):
            values[name] = np.full(len(cells), column.default)
            notes.append(f"With no such column, '{name}' is {column.default:g}.")
        # The right answer does not depend on the response, so a design can hold it.
        in_designs = column.role == "given" or (column.role == "outcome" and column.type == "choice")
        if not present or column.type == "features" or not (in_designs or answers):
            continue
        # Without a deadline, the censored rows say what it was.
        stated = options.deadline is None and column.type != "choice"
        own = rows[name] = kept & ~censored if name in answers and not stated else kept
        note = ""
        match column.type:
            case "response_time":
                people = cells.labels("participant").codes
                values[name], note = quantities.read_times(cells, name, own, options.time_unit, people)
            case "win":
                values[name] = quantities.read_wins(cells, name, own)
            case "loss":
                values[name], note = quantities.read_losses(cells, name, own, options.loss_sign)
            case "net":
                values[name], remarks = read_net(model, cells, name, own, options)
                notes += remarks
            case "count":
                values[name] = quantities.read_counts(cells, name, own)
            case "real":
                values[name] = cells.numbers(name, own)
            case "choice" if not (two_choices and name == STIMULUS):
                cells.refuse(name, cells.missing(name, NO_CHOICE), "a value is missing.", own)
        notes.append(note)
    columns = {name: column for name, column in model.columns().items() if column.type == "choice"}
    if not columns:
        return values, (), False
    printed = "scored" in cells or "censored" in cells
    if two_choices:
        reader = TwoChoices(model=model, cells=cells, rows=rows, kept=kept, options=options, from_one=printed)
        (choices, names, note), stray = reader.read()
    else:
        (choices, names, note), stray = read_choices(cells, columns, rows, options.choices, from_one=printed), False
    notes.append(note)
    return values | choices, names, stray


def _timeouts(model: Model, values: dict[str, Any], answered: Mask, left_out: Mask) -> Mask:
    """A trial that lacks only its choice, and was quicker than some response, did not run out of time."""
    times = values.get(model.response("response_time") or "")
    if times is None:
        return np.zeros_like(left_out)
    return np.asarray(left_out & ~((times > 0) & (times < times[answered].max(initial=0))))


def _deadline(model: Model, cells: Cells, options: ReadOptions, rows: Mask) -> float | Floats | None:
    """A column of deadlines is read as the response is, so it may be in milliseconds."""
    deadline: float | Floats | None
    if not isinstance(options.deadline, str):
        deadline = options.deadline
    elif (name := cells.resolve(options.deadline, "--deadline")) in (*RESERVED_COLUMNS, *model.columns()):
        raise InputError(f"--deadline needs a column of its own, and '{options.deadline}' is the model's '{name}'.")
    elif model.response("response_time"):
        deadline = quantities.read_times(cells, name, rows, options.time_unit, cells.labels("participant").codes)[0]
    else:
        deadline = cells.numbers(name, rows)
    low, high = options.window or (-np.inf, np.inf)
    if deadline is not None and (rows & ((deadline <= low) | (deadline > high))).any():
        raise InputError("--deadline must lie inside --window.")
    return deadline


def _limit(
    model: Model,
    cells: Cells,
    window: tuple[float, float] | None,
    deadline: float | Floats | None,
    name: str,
    values: dict[str, Any],
    censored: Mask,
    selection: Selection,
) -> Mask:
    """Apply the deadline and the window, and return the censored rows."""
    response: Floats = values[name]
    if deadline is not None:
        # A program may log a timeout at exactly the deadline.
        censored = censored | (response >= deadline if name == model.response("response_time") else response > deadline)
        values[name] = np.where(censored, deadline, response)
    elif censored.any():
        problem = (
            f"this trial is censored, but its '{name}' is not the deadline. "
            "Give --deadline, or ignore the column with --column censored="
        )
        cells.refuse("censored", censored & (response != response[selection.kept].max()), problem, selection.kept)
    if choice := model.response("choice"):
        values[choice] = np.where(censored, 1, values[choice])
    if window:
        low, high = window
        selection.leave_out(~censored & ((response < low) | (response > high)), "outside --window")
    return censored
