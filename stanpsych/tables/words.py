"""Users' text: how it is compared, ordered and quoted."""

import re
import unicodedata
from collections.abc import Iterable

_DIGITS = re.compile(r"[0-9]+")


def natural_key(text: str) -> tuple[str, str]:
    return _DIGITS.sub(lambda digits: digits[0].zfill(30), text.casefold()), text


def tidy(text: str) -> str:
    """Remove the differences that nobody can see."""
    return unicodedata.normalize("NFC", text.strip())


def loosely(text: str) -> str:
    """Remove the differences that are usually slips of typing."""
    return unicodedata.normalize("NFKC", text).casefold().removesuffix(".0").rstrip(".") or text


def listed(items: Iterable[object], most: int = 6, quote: str = "'") -> str:
    texts = [str(item) for item in items]
    shown = ", ".join(f"{quote}{text if len(text) <= 60 else text[:57] + '...'}{quote}" for text in texts[:most])
    return shown if len(texts) <= most else f"{shown} and {len(texts) - most:,} more"
