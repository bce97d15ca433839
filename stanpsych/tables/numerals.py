"""Numbers as people and spreadsheets write them."""

import math
import re
import unicodedata
from collections.abc import Iterable

NOT_AVAILABLE = frozenset({"", "na", "n/a", "nan", "<na>", "#n/a", "null", "#null!", "undefined"})
# These can also be the name of a condition or of a key, so they are missing only among numbers.
NO_NUMBER = NOT_AVAILABLE | {"none", "[]", ".", "-", "--"}
TRUTH = {"true": 1.0, "false": 0.0}

_WHOLE = re.compile(r"[+-]?[0-9]+")
_FRACTION = re.compile(r"-?[0-9]{1,30}[.,][0-9]+")
_EITHER_MARK = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_FORMS = {
    mark: re.compile(
        rf"[+-]?(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{group} '\u2019][0-9]{{3}})+)"
        rf"(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][+-]?[0-9]+)?"
    )
    for mark, group in (".,", ",.")
}
_DRESSED = re.compile(r"\[(?P<listed>[^,]*)\]|\((?P<owed>[^+-]+)\)|(?P<trailing>[^+-]+)-")


def _bare(text: str) -> str:
    """Without currency signs, PsychoPy's brackets, and accountants' ways to write a minus."""
    if not text.isascii():
        # Only width and spacing: full compatibility would turn a superscript into a digit.
        text = "".join(
            unicodedata.normalize("NFKC", char) if char.isspace() or char >= "\uff00" else char for char in text
        )
    text = re.sub(r"\s*[$€£¥]\s*", "", text.replace("\u2212", "-").replace("\u2013", "-"))
    if dressed := _DRESSED.fullmatch(text):
        return dressed["listed"] or "-" + (dressed["owed"] or dressed["trailing"] or "")
    return text


def readings(text: str) -> tuple[float, float]:
    """The value with a decimal point, and with a decimal comma. NaN where the text is no such number."""
    if _WHOLE.fullmatch(text) and len(text) < 300:
        return float(text), float(text)
    if _FRACTION.fullmatch(text) and not _EITHER_MARK.fullmatch(text):
        return (float(text), math.nan) if "." in text else (math.nan, float(text.replace(",", ".")))
    bare = _bare(text)
    values = []
    for mark, form in _FORMS.items():
        value = float(re.sub(rf"[^0-9eE+\-{mark}]", "", bare).replace(",", ".")) if form.fullmatch(bare) else math.nan
        values.append(value if math.isfinite(value) else math.nan)
    return values[0], values[1]


def marks_shown(pairs: Iterable[tuple[float, float]]) -> set[str]:
    """The decimal marks that some number cannot be read without."""
    return {
        "point" if math.isnan(comma) else "comma" for point, comma in pairs if math.isnan(point) != math.isnan(comma)
    }


def spell(number: float) -> str:
    """Text that reads back as this number whatever the decimal mark around it."""
    if math.isnan(number):
        return ""
    text = repr(float(number) + 0.0).removesuffix(".0")
    return text + "0" if _EITHER_MARK.fullmatch(text) else text
