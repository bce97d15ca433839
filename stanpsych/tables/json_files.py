"""JSON as jsPsych, JATOS and lab.js save it: lists of records, one after another or inside an object."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from stanpsych.errors import InputError
from stanpsych.options import ReadOptions
from stanpsych.tables import limits
from stanpsych.tables.layout import Grid
from stanpsych.tables.names import Wanted
from stanpsych.tables.typed_files import choose_table, read_records

RESULT = "result_number"
"""Which of a file's lists a record was in. JATOS writes one for each person and component."""
_START = re.compile(r'\s*(?:\[\s*)*\{\s*["}]|\s*\[\s*\]\s*\Z')
_BETWEEN_VALUES = re.compile(r"[\s,]*")

type Record = dict[str, Any]


def is_json(text: str) -> bool:
    return _START.match(text) is not None


def read_json(text: str, name: str, wanted: Sequence[Wanted], options: ReadOptions) -> Grid:
    limits.refuse_above(limits.MAX_RECORD_CHARACTERS, len(text), "characters of JSON", name)
    # Each of these starts a value, and a parsed value takes far more memory than its text.
    limits.refuse_above(limits.MAX_LOADED_CELLS, sum(map(text.count, ",[{")), "values", name)
    try:
        tables: dict[str, list[list[Record]]] = {}
        loose = []
        for value in _values(text):
            found = list(_lists(value, may_be_people=True))
            loose += [_flat(value)] if isinstance(value, dict) and not found else []
            for title, records in found:
                tables.setdefault(title, []).append(records)
    except json.JSONDecodeError as error:
        raise InputError(f"{name}, line {error.lineno}: the JSON is broken or cut short ({error.msg}).") from None
    except (RecursionError, ValueError):
        raise InputError(f"{name}: the JSON is too deeply nested, or has too long a number.") from None
    joined = {title: _numbered(lists) for title, lists in tables.items()}
    if len(loose) > sum(map(len, tables.values())):
        joined["records"] = loose
    headers = {title: list(dict.fromkeys(key for one in records for key in one)) for title, records in joined.items()}
    return read_records(joined[choose_table(headers, name, wanted, options)], name)


def _values(text: str) -> Iterator[Any]:
    decoder, position = json.JSONDecoder(), 0
    while (position := _BETWEEN_VALUES.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        value, position = decoder.raw_decode(text, position)
        yield value


def _lists(value: Any, *, may_be_people: bool, title: str = "records") -> Iterator[tuple[str, list[Record]]]:
    """An object's plain fields, such as an id, go with each record inside it."""
    if isinstance(value, list):
        records = [one for one in value if isinstance(one, dict)]
        # A list of people, each with their trials.
        nested = [list(_lists(one, may_be_people=True)) for one in records] if may_be_people else []
        if nested and all(nested) and "trial_type" not in records[0]:
            yield from (found for own in nested for found in own)
        elif records:
            yield title, list(map(_flat, records))
        for inner in (one for one in value if isinstance(one, list)):
            yield from _lists(inner, may_be_people=may_be_people, title=title)
    elif isinstance(value, dict) and "trial_type" not in value:
        plain = {key: one for key, one in value.items() if not isinstance(one, list | dict)}
        columns = {key: one for key, one in value.items() if isinstance(one, list) and _is_column(one)}
        if not plain and len({len(one) for one in columns.values()}) == 1 and len(columns) == len(value):
            yield title, [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        # Firebase keeps each person's jsPsych records under a key.
        by_person = all(_is_jspsych(one) for one in value.values())
        for key, inner in value.items():
            for inner_title, records in (
                _lists(inner, may_be_people=False, title=title if by_person else key) if isinstance(inner, list) else ()
            ):
                yield inner_title, [plain | record for record in records]


def _is_jspsych(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(one, dict) and "time_elapsed" in one for one in value[:1])


def _is_column(values: list[Any]) -> bool:
    return len(values) > 1 and not any(isinstance(one, list | dict) for one in values)


def _flat(record: Record) -> Record:
    """The answers to a survey become columns, as response.age."""
    flat: Record = {}
    for key, value in record.items():
        parts = {f"{key}.{inner}": one for inner, one in value.items()} if isinstance(value, dict) else {key: value}
        flat |= {name: json.dumps(one) if isinstance(one, list | dict) else one for name, one in parts.items()}
    return flat


def _numbered(lists: list[list[Record]]) -> list[Record]:
    if len(lists) == 1:
        return lists[0]
    return [record | {RESULT: number} for number, records in enumerate(lists, start=1) for record in records]
