"""E-Prime's text logs. A frame is closed after the frames inside it, and a row is a frame with none inside."""

from stanpsych.errors import InputError
from stanpsych.tables import limits
from stanpsych.tables.layout import Grid
from stanpsych.tables.typed_files import read_records

_HEADER_START, _ENDS = "*** Header Start ***", ("*** Header End ***", "*** LogFrame End ***")


def is_eprime_log(text: str) -> bool:
    return text[:100].lstrip().startswith(_HEADER_START)


def read_eprime_log(text: str, name: str) -> Grid:
    limits.refuse_above(limits.MAX_RECORD_CHARACTERS, len(text), "characters of log", name)
    rows: list[dict[str, str]] = []
    depths: list[int] = []
    header: dict[str, str] = {}
    frame: dict[str, str] = {}
    level_names: list[str] = []
    level = 0
    for line in map(str.strip, text.splitlines()):
        key, _, value = (part.strip() for part in line.partition(":"))
        if line == _HEADER_START:
            level, frame = 0, {}
        elif key == "Level" and value.isdecimal():
            level, frame = int(value[:9]), {}
        elif key == "LevelName":
            level_names.append(value)
        elif line in _ENDS and not level:
            header = frame
        elif line in _ENDS:
            limits.check_shape(len(rows), len(header) + len(frame), name)
            _close(frame, level, "".join(level_names[level - 1 : level]) or str(level), header, rows, depths)
        elif line and not line.startswith("***"):
            frame[key] = value
    if not rows:
        raise InputError(f"{name} is an E-Prime log with no trials.")
    return read_records(rows, name)


def _close(
    frame: dict[str, str],
    level: int,
    level_name: str,
    header: dict[str, str],
    rows: list[dict[str, str]],
    depths: list[int],
) -> None:
    """`depths` has the level of the outermost frame that each row has been given so far."""
    inside = len(rows)
    while inside and depths[inside - 1] > level:
        inside -= 1
        # E-DataAid names them this way too.
        own = rows[inside]
        own |= {f"{key}[{level_name}]" if own.get(key, value) != value else key: value for key, value in frame.items()}
        depths[inside] = level
    if inside == len(rows):
        rows.append(header | frame)
        depths.append(level)
