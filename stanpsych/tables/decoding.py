"""Bytes as text."""

from stanpsych.errors import InputError

WINDOWS = "windows-1252"


def decoded(content: bytes, name: str, encoding: str | None = None) -> tuple[str, str]:
    """The text, and the encoding that it was in. A byte-order mark comes first, then UTF-8, then Windows-1252."""
    from bs4 import UnicodeDammit

    if not content:
        return "", "utf-8"
    usual = ["utf-8", WINDOWS]
    found = UnicodeDammit(content, known_definite_encodings=[encoding] if encoding else [], user_encodings=usual)
    text, used = found.unicode_markup or "", found.original_encoding or "utf-8"
    expected = len(found.tried_encodings) <= 1 if encoding else used in (*usual, "utf-16le", "utf-16be")
    if not expected or found.contains_replacement_characters or text[:200].count("\0") > 2:
        raise InputError(
            f"{name} is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}. Give its --encoding, "
            "or save it as CSV."
        )
    return text.replace("\0", ""), used
