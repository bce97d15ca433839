"""Which of two responses was the correct one, whether a file codes responses by accuracy or by stimulus."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from stanpsych.errors import InputError
from stanpsych.model.file import Model
from stanpsych.options import ReadOptions
from stanpsych.tables.cells import Cells
from stanpsych.tables.choices import NO_CHOICE, read_choices
from stanpsych.tables.labels import Integers, Mask, loosely
from stanpsych.tables.names import key
from stanpsych.tables.recognition import unused_name

STIMULUS = "stimulus"
_ACCURACY_NAMES = ("correct", "accuracy", "acc", "iscorrect", "corr")
_RIGHT, _WRONG = ("1", "1.0", "true", "correct"), ("0", "0.0", "false", "error", "incorrect", "wrong")

type Choices = tuple[dict[str, Integers], tuple[str, ...], str]


def takes_stimulus(model: Model) -> bool:
    """Whether the model has two responses, and an optional `stimulus` that names the correct one."""
    stimulus, response = model.columns("given").get(STIMULUS), model.response("choice")
    two = response and model.columns()[response].options == 2
    return bool(two and stimulus and stimulus.type == "choice" and stimulus.default == 2)


def read_with_stimulus(
    model: Model, cells: Cells, rows: Mapping[str, Mask], kept: Mask, options: ReadOptions, *, from_one: bool
) -> tuple[Choices, bool]:
    """The responses and stimuli, and whether a stimulus column in the file was passed over."""
    response = str(model.response("choice"))

    def read(*names: str) -> Choices:
        columns = {name: model.columns()[name] for name in names}
        return read_choices(cells, columns, {name: rows[name] for name in names}, options.choices, from_one=from_one)

    answered, chosen = rows[response], bool(options.column.get(STIMULUS))
    found = (name for name in cells.columns if is_accuracy(name) and _right(cells, name, answered) is not None)
    # A stimulus that was waived asks for responses as they are.
    accuracy = None if options.column.get(STIMULUS) == "" else next(found, None)
    by_accuracy = _holds_accuracy(cells, response, answered)
    if by_accuracy and chosen:
        raise InputError(f"{cells.title}: the responses say whether they were correct, so they need no stimulus.")
    if STIMULUS in cells and not by_accuracy:
        try:
            cells.refuse(STIMULUS, cells.missing(STIMULUS, NO_CHOICE), "a value is missing.", kept)
            choices, names, note = read(response, STIMULUS)
        except InputError as error:
            if chosen or not accuracy:
                raise InputError(
                    f"{error}\nThe stimulus must name the correct response. If it is something else, name the right "
                    "column with --column stimulus=NAME, or ignore it with --column stimulus="
                ) from None
        else:
            correct = choices[response] == choices[STIMULUS]
            note += f" A response is correct if it is the stimulus, as {correct[answered].mean():.1%} are."
            if accuracy and (differing := np.count_nonzero((correct != _right(cells, accuracy, answered))[answered])):
                note += f" '{accuracy}' disagrees on {differing:,} trials; --column {response}={accuracy} goes by it."
            return (choices, names, note), False
    choices, names, note = read(response)
    if accuracy and not by_accuracy:
        problem = "with no response, the correct one is unknown. Name its column with --column stimulus=NAME."
        right = _right(cells, accuracy, answered)
        assert right is not None
        if not np.array_equal(right[answered], choices[response][answered] == 2):
            cells.refuse(response, ~answered, problem, kept)
            choices[STIMULUS] = np.where(right, choices[response], 3 - choices[response])
            return (
                choices,
                names,
                f"{note} Which was correct on each trial comes from '{accuracy}'.",
            ), STIMULUS in cells
    choices[STIMULUS] = np.full(len(cells), 2)
    return (choices, names, f"{note} '{names[1]}' is taken as the correct response on every trial."), STIMULUS in cells


def without_stimulus(cells: Cells, predictors: Collection[str], notes: list[str]) -> Cells:
    """Keep a stimulus that is not the model's under another name."""
    name = unused_name(STIMULUS, list(cells.columns))
    if STIMULUS in predictors:
        raise InputError(
            f"--formula: 'stimulus' is the model's name for the correct response. Call the file's '{name}'."
        )
    notes.append(f"The file's stimulus is not used to tell the correct response. Formulas know it as '{name}'.")
    return replace(cells, columns={name if old == STIMULUS else old: column for old, column in cells.columns.items()})


def is_accuracy(header: str) -> bool:
    return key(header) in _ACCURACY_NAMES or header.lower().endswith(".corr")


def _right(cells: Cells, name: str, rows: Mask) -> Mask | None:
    """Where a column says correct, if it says correct or wrong in all these rows."""
    right, wrong = (cells.labels(name).where(lambda text, own=own: loosely(text) in own) for own in (_RIGHT, _WRONG))  # type: ignore[misc]
    return right if (right | wrong)[rows].all() else None


def _holds_accuracy(cells: Cells, response: str, rows: Mask) -> bool:
    named = all(is_accuracy(source.headers.get(response, "")) for source in cells.sources)
    return named or "correct" in map(loosely, cells.labels(response)[rows].used())
