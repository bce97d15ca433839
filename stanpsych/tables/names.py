"""Which of a file's columns is which."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property, lru_cache

from stanpsych.tables.words import listed

_UNIT = re.compile(r"\s*[(\[][^()\[\]]*[)\]]$")


@lru_cache(maxsize=4096)
def key(name: str) -> str:
    """A name without its case, spacing, punctuation, or unit in brackets."""
    folded = unicodedata.normalize("NFKC", name).casefold().strip()
    return re.sub(r"[\W_]", "", _UNIT.sub("", folded)) or folded


@dataclass(frozen=True, kw_only=True)
class Wanted:
    """A column to look for."""

    name: str
    aliases: tuple[str, ...] = ()
    """As plausible as the name itself."""
    fallbacks: tuple[str, ...] = ()
    """Vaguer names, which count only if nothing better is there. One that starts with '.' is an ending."""
    required: bool = True
    type: str = ""
    """The model's type for it."""

    @cached_property
    def keys(self) -> frozenset[str]:
        return frozenset(map(key, (self.name, *self.aliases)))

    def candidates(self, headers: Sequence[str]) -> list[str]:
        if plausible := [header for header in headers if key(header) in self.keys]:
            return plausible
        endings = tuple(name for name in self.fallbacks if name.startswith("."))
        vague = {key(name) for name in self.fallbacks if name not in endings}
        return [header for header in headers if key(header) in vague or header.lower().endswith(endings)]


def called(name: str, headers: Sequence[str]) -> list[str]:
    """The headers that a user may mean by this name."""
    return [name] if name in headers else [header for header in headers if key(header) == key(name)]


def candidates(wanted: Sequence[Wanted], headers: Sequence[str], chosen: Mapping[str, str]) -> dict[str, list[str]]:
    """The plausible headers for each column. One that is chosen or named for a column is no other's alias."""
    found = {name: called(header, headers) if header else [] for name, header in chosen.items()}
    free = [header for header in headers if not any(header in taken for taken in found.values())]
    own_names = {key(column.name) for column in wanted if column.name not in chosen}
    for column in wanted:
        if column.name not in chosen:
            others = own_names - {key(column.name)}
            found[column.name] = column.candidates([header for header in free if key(header) not in others])
    return found


def nearest(names: Sequence[str], headers: Sequence[str]) -> str:
    """Sentences that give the header closest to any of the names, and list the headers."""
    by_key = {key(header): header for header in headers}
    close = [match for name in names for match in get_close_matches(key(name), by_key, n=1, cutoff=0.7)]
    close = close or get_close_matches(key(names[0]), by_key, n=1, cutoff=0.5)
    hint = f"The closest is '{by_key[close[0]]}'. " if close else ""
    return f"{hint}Columns found: {listed(headers, 70, '') or 'none'}."
