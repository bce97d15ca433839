"""The errors that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches


class StanpsychError(Exception):
    """A failure with a plain explanation. The command exits with status 1."""


class InputError(StanpsychError, ValueError):
    """Bad data, options or model file. The command exits with status 2."""


def suggest(name: str, valid: Iterable[str]) -> str:
    """A sentence that gives the closest valid name, if one is close, and lists them all."""
    names = list(valid)
    by_lower_case = {candidate.lower(): candidate for candidate in names}
    close = get_close_matches(name.lower(), by_lower_case, n=1, cutoff=0.5)
    hint = f"Did you mean '{by_lower_case[close[0]]}'? " if close else ""
    return f"{hint}Valid names: {', '.join(names) or 'none'}."
