"""Compressed files, unpacked no further than the limit."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from typing import IO

from stanpsych.errors import InputError
from stanpsych.tables import limits
from stanpsych.tables.words import listed

_OPENERS = {b"\x1f\x8b": gzip.open, b"\xfd7zXZ\0": lzma.open} | {
    b"BZh%d1AY" % level: bz2.open for level in range(1, 10)
}
_WORKBOOK_PARTS = ("xl/", "mimetype")


def unpacked(content: bytes, name: str) -> bytes:
    """The content itself, if it is not compressed."""
    if not (found := _once(content, name)):
        return content
    # R would unpack an inner layer by itself, with no limit.
    if _once(found, name):
        raise InputError(f"{name} is compressed twice. Unpack it first.")
    return found


def _once(content: bytes, name: str) -> bytes | None:
    try:
        if not (stream := _opened(content, name)):
            return None
        found = stream.read(limits.MAX_UNPACKED_BYTES + 1)
    except (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise InputError(f"{name} cannot be unpacked: {error}") from None
    limits.refuse_unpacked(len(found), name)
    if not found:
        raise InputError(f"{name} is empty.")
    return found


def _opened(content: bytes, name: str) -> IO[bytes] | io.BufferedIOBase | None:
    for start, opener in _OPENERS.items():
        if content.startswith(start):
            return opener(io.BytesIO(content))  # type: ignore[operator]
    if not content.startswith(b"PK\x03\x04"):
        return None
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return None
    archive = zipfile.ZipFile(io.BytesIO(content))
    if any(part.startswith(_WORKBOOK_PARTS) for part in archive.namelist()):
        return None
    files = [part for part in archive.namelist() if not part.endswith(("/", ".DS_Store")) and "__MACOSX" not in part]
    if len(files) != 1:
        raise InputError(f"{name} holds {listed(files, 3) or 'no file'}. Unpack it, and give the files or the folder.")
    return archive.open(files[0])
