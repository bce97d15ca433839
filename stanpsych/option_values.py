"""The forms in which an option's value may be given, as text on a command line or as an object in Python."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PlainSerializer


def _items(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) else [value]


def _assignments(value: Any) -> Any:
    """Accept NAME=VALUE strings where a mapping is wanted."""
    if isinstance(value, Mapping):
        return value
    pairs: dict[str, str] = {}
    for item in [value] if isinstance(value, str) else _items(value):
        name, equals, text = (part.strip() for part in str(item).partition("="))
        if not equals:
            raise ValueError(f"expected NAME=VALUE, got '{item}'")
        if name in pairs:
            raise ValueError(f"'{name}' is given twice")
        pairs[name] = text
    return pairs


def _range(value: Any) -> Any:
    """Accept 'LOW,HIGH', where an empty side or None means no limit."""
    ends = value.strip("()[] ").split(",") if isinstance(value, str) else _items(value)
    if len(ends) != 2:
        raise ValueError(f"expected LOW,HIGH, got '{value}'")
    low, high = (
        limit if end is None or not str(end).strip() else float(end)
        for end, limit in zip(ends, (float("-inf"), float("inf")), strict=True)
    )
    if not low < high:
        raise ValueError(f"the lower end must be below the upper, got '{value}'")
    return low, high


def _per_person(value: Any) -> Any:
    """Accept '1,2,3', arrays and Series. A Series goes by its index, unless that only counts its rows."""
    if isinstance(value, str) and "," in value:
        return value.split(",")
    if isinstance(value, Mapping) or (hasattr(value, "items") and type(value.index).__name__ != "RangeIndex"):
        return {str(person): one for person, one in value.items()}
    return value.tolist() if hasattr(value, "tolist") else value


def _number_or_name(value: Any) -> float | str:
    try:
        number = float(value)
    except ValueError:
        return str(value)
    except TypeError:
        raise ValueError("expected a number or a column's name") from None
    if not 0 < number < float("inf"):
        raise ValueError("expected a number above 0, or a column's name")
    return number


def _table_name(value: Any) -> str | list[str]:
    if hasattr(value, "columns"):
        return "a DataFrame"
    return [str(one) for one in value] if isinstance(value, list | tuple) else str(value)


def _one_or_many(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float) else value


type Named[T] = Annotated[dict[str, T], BeforeValidator(_assignments)]
type Many[T] = Annotated[tuple[T, ...], BeforeValidator(_one_or_many)]
type Range = Annotated[tuple[float, float], BeforeValidator(_range)]
type Number = Annotated[float, Field(allow_inf_nan=False)]
type NumberOrColumn = Annotated[float | str, BeforeValidator(_number_or_name)]
type GivenValue = Annotated[Number | tuple[Number, ...] | dict[str, Number], BeforeValidator(_per_person)]
# A path, or from Python a DataFrame.
type Table = Annotated[Any, PlainSerializer(_table_name, when_used="json-unless-none")]
