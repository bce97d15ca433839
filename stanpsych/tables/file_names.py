"""What files' names say about whose trials they hold."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

from stanpsych.errors import InputError
from stanpsych.tables import bids
from stanpsych.tables.doubts import Doubt, Way
from stanpsych.tables.finding import stem
from stanpsych.tables.words import listed

_FIELDS = ("participant", "session")
_TURN = r"(?:(?<=\d)(?=[^\W\d_])|(?<=[^\W\d_])(?=\d))"


def columns_in_name(path: Path, pattern: str | None) -> dict[str, str]:
    if pattern is None:
        return bids.columns_of(path)
    parts = re.split(r"(\{\w+\}|\*)", pattern)
    fields = [part[1:-1] for part in parts[1::2] if part != "*"]
    if not fields or len(set(fields)) < len(fields) or not set(fields) <= set(_FIELDS) or len(parts) > 20:
        raise InputError('--file-names takes {participant} and {session}, once each, as "{participant}_{session}".')
    # Between two fields with nothing to part them, letters turn to digits or digits to letters.
    parts[::2] = [re.escape(text) or _TURN * (0 < at < len(parts) // 2) for at, text in enumerate(parts[::2])]
    parts[1::2] = ["[^/]*?" if part == "*" else f"(?P<{part[1:-1]}>[^/]+?)" for part in parts[1::2]]
    name = "/".join((*path.absolute().parent.parts, stem(path))[-1 - pattern.count("/") :])
    if not (found := re.fullmatch("".join(parts), name)):
        raise InputError(f'{path}: its name, without the extension, does not fit --file-names "{pattern}".')
    return found.groupdict()


def several_files_a_person(labels: Sequence[str]) -> list[Doubt]:
    """Names such as p1_pre, p1_post, p2_pre may be people and their sessions, or groups and their people."""
    return _crossed(labels, r"([\W_]+)", 0) or _crossed(labels, rf"([\W_]+|{_TURN})", 0.75)


def _crossed(labels: Sequence[str], separator: str, least_share: float) -> list[Doubt]:
    """`least_share` is of all the names that the varying parts could make. Ids such as AB12 make few of them."""
    tokens = [re.split(separator, label) for label in labels]
    if len({len(own) for own in tokens}) > 1:
        return []
    values = [list(dict.fromkeys(column)) for column in zip(*tokens, strict=True)]
    varying = [at for at in range(0, len(values), 2) if len(values[at]) > 1]
    repeating = sorted((at for at in varying if len(values[at]) < len(labels)), key=lambda at: -len(values[at]))
    if len(varying) < 2 or not repeating or len(labels) < least_share * math.prod(len(values[at]) for at in varying):
        return []

    def pattern(person: int) -> str:
        others = iter(["{session}"] + ["*"] * len(varying)) if len(varying) == 2 else iter(["*"] * len(varying))
        return "".join(
            "{participant}" if at == person else next(others) if len(own) > 1 else own[0]
            for at, own in enumerate(values)
        )

    sessions = ["--same-id", "sessions"] * (len(varying) > 2)
    ways = [
        Way(["--file-names", pattern(at), *sessions], f"{len(values[at])} people: {listed(values[at], 3)}")
        for at in repeating
    ]
    apart = ["--file-names", "{participant}", *["--same-id", "separate"] * ("/" in labels[0])]
    ways.append(Way(apart, f"{len(labels)} people, one in each file"))
    return [Doubt("No column names the participant. What do the files' names mean?", ways)]
