"""The TOML header of a model file."""

import math
import re
import tomllib
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from stanpsych.errors import InputError, suggest

_BLOCK = re.compile(r"^// /// model[ \t]*\n(?P<body>(?://.*\n|[ \t]*\n)*?)// ///[ \t]*$\n?", re.MULTILINE)
_OPENING = re.compile(r"^//\s*///\s*model", re.MULTILINE)

type ColumnType = Literal["real", "count", "response_time", "choice", "win", "loss", "net", "features"]
type Setting = int | float | bool | str
type Role = Literal["response", "given", "outcome"]


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _name_the_nearest_key(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key '{key}'. {suggest(key, cls.model_fields)}")
        return given


class Column(_Table):
    type: ColumnType
    role: Role = "given"
    """A response is modelled, a given is known before it, and an outcome follows a learner's choice."""
    label: str = ""
    lower: float | str | None = None
    upper: float | str | None = None
    """A number, or the name of another column."""
    options: int | tuple[str, ...] | None = None
    """For a choice: how many options there are, or their names. Default: those in the data."""
    scale: float | None = None
    """The functions receive the values divided by this."""
    aliases: tuple[str, ...] = ()
    default: float | None = None
    """The value of a given column that the data lack. For a choice, an option's number."""
    listed: tuple[float, ...] | None = None
    """An example of a list. The functions then also take this given's values in the row's list, as `list_NAME`."""
    example: float | None = None
    """A typical value of a given column, for simulating without data. For features, how many there are."""

    @property
    def discrete(self) -> bool:
        return self.type in ("count", "choice")


class ParameterEntry(_Table):
    label: str = ""
    unit: str = ""
    aliases: tuple[str, ...] = ()
    """What other packages call it, for suggesting the right name."""
    lower: float = -math.inf
    upper: float = math.inf
    prior: str | None = None
    link_prior: str | None = None
    """In place of `prior`: a prior on the link scale."""
    sd_prior: str | None = None
    term_sd_prior: str | None = None
    effect_prior: str | None = None
    link: Literal["identity", "probit"] | None = None
    """In place of the link that the bounds give."""
    role: Literal["shift"] | None = None
    fixed: float | str | None = None
    """A number, or the name of an earlier parameter that this one equals until it is freed."""
    level: str = "group"
    dims: tuple[str, ...] = ()
    """`level` and `dims` describe a program's variable in summaries."""
    needs: str | None = None
    """A count in a program's data. Where it is 0, nothing depends on this parameter, so it is not estimated."""


class Preset(_Table):
    description: str = ""
    contaminants: bool | None = None
    parameters: dict[str, ParameterEntry] = {}
    """Only the keys that are given replace the model's."""
    settings: dict[str, Setting] = {}


class Header(_Table):
    kind: Literal["distribution", "learner", "program"]
    title: str = ""
    description: str = ""
    citation: str = ""
    task: str | None = None
    prefix: str | None = None
    """What the functions' names start with. Default: the file's name."""
    states: tuple[str, ...] = ("state",)
    """The names of a learner's state variables."""
    columns: dict[str, Column] = {}
    parameters: dict[str, ParameterEntry] = {}
    presets: dict[str, Preset] = {}
    settings: dict[str, Setting] = {}
    """A program's constants and switches, which presets may change."""
    log_likelihood: tuple[str, ...] = ()
    replicates: dict[str, str] = {}
    """A program's generated quantities: pointwise terms, and the replicate of each data variable."""

    @model_validator(mode="after")
    def _assign_roles(self) -> Self:
        for position, (name, column) in enumerate(self.columns.items()):
            if "role" in column.model_fields_set:
                continue
            if self.kind == "learner":
                role = {"choice": "response", "features": "given"}.get(column.type, "outcome")
            else:
                role = "response" if position == 0 or column.type in ("response_time", "choice") else "given"
            self.columns[name] = column.model_copy(update={"role": role})
        return self


def has_header(text: str) -> bool:
    return _OPENING.search(text) is not None


def header_lines(text: str) -> range:
    """The zero-based numbers of the lines that hold the header."""
    block = _BLOCK.search(text)
    if not block:
        return range(0)
    first = text.count("\n", 0, block.start())
    return range(first, first + len(block[0].splitlines()))


def parse_header(text: str, file: str) -> Header:
    block = _BLOCK.search(text)
    if not block:
        raise InputError(
            f"{file}: the header must open with the line '// /// model', close with the line '// ///', "
            "and have '//' at the start of every line between."
        )
    # Blank lines in front make TOML's line numbers the file's.
    toml = "\n" * (header_lines(text).start + 1) + re.sub(r"(?m)^// ?", "", block["body"])
    try:
        return Header.model_validate(tomllib.loads(toml))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{file}: the header is not valid TOML: {error}") from None
    except ValidationError as error:
        raise InputError(_explain(error, toml, file)) from None


def _explain(error: ValidationError, toml: str, file: str) -> str:
    first = error.errors()[0]
    keys = [str(key) for key in first["loc"]]
    reason = first["msg"].removeprefix("Value error, ")
    if first["type"] == "literal_error":
        valid = re.findall(r"'(\w+)'", first["ctx"]["expected"])
        reason = f"unknown value '{first['input']}'. {suggest(str(first['input']), valid)}"
    position = 0
    for key in keys + re.findall(r"^unknown key '(.*?)'", reason):
        if found := re.compile(rf"(?m)(?:^|[\[.{{,])[ \t]*({re.escape(key)})[ \t]*[\].=]").search(toml, position):
            position = found.start(1)
    line = f", line {toml.count('\n', 0, position) + 1}" if position else ""
    return f"{file}{line}: {'.'.join(keys) or 'header'}: {reason}"
