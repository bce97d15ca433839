"""The functions that a piece of Stan defines. No compiler is needed, so `code` and `--help` work anywhere."""

import re
from dataclasses import dataclass

from stanpsych.model.source import Line, Source

_DEFINITION = re.compile(r"\s*(?P<returns>\S.*?[\s\])])\s*(?P<name>\w+)\s*\((?P<arguments>.*)\)\s*", re.DOTALL)
_ARGUMENT = re.compile(r"\s*(?P<data>data\s+)?(?P<type>.*?)\s*(?P<name>\w+)\s*", re.DOTALL)


@dataclass(frozen=True, kw_only=True)
class Argument:
    name: str
    type: str
    """As Stan prints it: `real`, `vector`, `array[,] int`."""
    data: bool


@dataclass(frozen=True, kw_only=True)
class Signature:
    name: str
    returns: str
    arguments: tuple[Argument, ...]
    line: Line

    @property
    def place(self) -> str:
        return f"{self.line.file}, line {self.line.number}"


def find_signatures(functions: Source) -> list[Signature]:
    """Every definition at the top level, in order. What does not parse is left for stanc to explain."""
    code = functions.code()
    signatures = []
    depth = start = 0
    for mark in re.finditer(r"[{};]", code):
        if mark[0] == "{" and depth == 0 and (head := _DEFINITION.fullmatch(code, start, mark.start())):
            arguments = (_ARGUMENT.fullmatch(part) for part in _split_arguments(head["arguments"]))
            signatures.append(
                Signature(
                    name=head["name"],
                    returns=_tidy(head["returns"]),
                    arguments=tuple(
                        Argument(name=found["name"], type=_tidy(found["type"]), data=bool(found["data"]))
                        for found in arguments
                        if found
                    ),
                    line=functions.line_at(head.start("name")),
                )
            )
        depth += {"{": 1, "}": -1, ";": 0}[mark[0]]
        start = mark.end()
    return signatures


def _split_arguments(text: str) -> list[str]:
    parts, depth = [""], 0
    for character in text:
        depth += (character in "[(") - (character in "])")
        if character == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += character
    return parts


def _tidy(stan_type: str) -> str:
    return re.sub(r"\s+", "", stan_type).replace("]", "] ")
