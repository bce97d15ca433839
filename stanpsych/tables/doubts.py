"""Where a file can be read in several ways, stop and give the options for each."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from stanpsych.errors import InputError

_MOST_WAYS = 8


@dataclass(frozen=True)
class Way:
    words: Sequence[str]
    """The options that choose this reading."""
    meaning: str = ""

    def __str__(self) -> str:
        return " ".join(map(_quoted, self.words)) + (f"   ({self.meaning})" if self.meaning else "")


@dataclass(frozen=True)
class Doubt:
    question: str
    ways: Sequence[Way]
    """The likeliest first."""

    def __str__(self) -> str:
        more = [f"and {len(self.ways) - _MOST_WAYS:,} more"] * (len(self.ways) > _MOST_WAYS)
        return "\n  ".join([self.question, *map(str, self.ways[:_MOST_WAYS]), *more])


def _quoted(word: str) -> str:
    """Double quotes work in every shell, but do not protect every character."""
    if re.fullmatch(r"[\w=.,/-]+", word):
        return word
    return shlex.quote(word) if re.search(r'["$`\\!]', word) else f'"{word}"'


def stop_for(title: str, doubts: Sequence[Doubt]) -> None:
    if doubts:
        raise InputError(f"{title}: " + "\n".join(map(str, doubts)))


def column_way(name: str, header: str, meaning: str = "") -> Way:
    return Way(["--column", f"{name}={header}"], meaning)


def where_way(header: str, values: Sequence[str], meaning: str = "") -> Way:
    column = header if re.fullmatch(r"[^\W\d]\w*", header) else f"`{header}`"
    test = f"== {values[0]!r}" if len(values) == 1 else f"in {list(values)!r}"
    return Way(["--where", f"{column} {test}"], meaning)
