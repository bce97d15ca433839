"""A stimulus's features: as many numbered columns as the data have."""

from collections.abc import Collection
from itertools import count, takewhile

from stanpsych.errors import InputError
from stanpsych.model.file import Model
from stanpsych.tables.cells import Cells
from stanpsych.tables.columns import Floats, Mask
from stanpsych.tables.names import called, key
from stanpsych.tables.words import listed


def feature_columns(name: str, columns: Collection[str]) -> list[str]:
    """What a table of trials calls them: NAME1, NAME2 and so on."""
    return list(takewhile(columns.__contains__, (f"{name}{number}" for number in count(1))))


def read_features(model: Model, cells: Cells, chosen: str, rows: Mask) -> tuple[dict[str, Floats], str]:
    """The features by their names in a table of trials, and a note. `chosen` lists their headers, or is empty."""
    name = model.features
    if not name:
        return {}, ""
    if chosen:
        headers = [cells.resolve(header.strip(), f"--column {name}") for header in chosen.split(",")]
    else:
        headers = _numbered(model, name, cells)
    values = {f"{name}{number}": cells.numbers(header, rows) for number, header in enumerate(headers, start=1)}
    if called(surplus := f"{name}{len(headers) + 1}", list(cells.columns)):
        raise InputError(f"{cells.title}: '{surplus}' would pass for one more feature. Rename it, or name it too.")
    return values, f"Features: {listed(headers, 12)}."


def _numbered(model: Model, name: str, cells: Cells) -> list[str]:
    stems = (name, *model.columns()[name].aliases)
    advice = f"Name them with --column {name}=NAME,NAME."
    for stem in map(key, stems):
        numbers = {header: key(header).removeprefix(stem) for header in cells.columns if key(header).startswith(stem)}
        found = sorted((int(number), header) for header, number in numbers.items() if number.isdecimal())
        # A table of our own also keeps the columns that it was read from, such as feature_1 beside feature1.
        headers = feature_columns(name, cells.columns) if stem == key(name) else []
        if len(headers) < len({number for number, _ in found}):
            headers = [header for _, header in found]
            if [number for number, _ in found] != list(range(1, len(found) + 1)):
                raise InputError(f"{cells.title}: the features {listed(headers)} do not count 1, 2, 3... {advice}")
        if headers:
            return headers
    raise InputError(f"{cells.title} needs a column for each feature, such as {name}1 and {name}2. {advice}")
