"""Write results whole or not at all."""

import glob
import os
import secrets
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from stanpsych.errors import InputError


def check_writable(path: Path) -> None:
    holder = next(parent for parent in path.resolve().parents if parent.exists())
    if not holder.is_dir() or not os.access(holder, os.W_OK):
        raise InputError(f"Cannot write {path}: {holder} is not a folder that you can write to.")


def check_new_file(path: Path, *, overwrite: bool) -> None:
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not an ordinary file. Choose another name.")
    if path.exists() and not overwrite:
        raise InputError(f"{path} already exists. Choose another name, or replace it with --overwrite.")
    check_writable(path)


def _beside(path: Path, purpose: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{path.name}.{secrets.token_hex(4)}.{purpose}")


def unfinished(path: Path) -> list[Path]:
    """The folders that are being written in its place, or that a killed process left, and those nested in them."""
    return [found for dots in (".", "..") for found in path.parent.glob(f"{dots}{glob.escape(path.name)}.*.partial")]


def clear_unfinished(path: Path) -> None:
    """Only for one who holds a lock on the path."""
    for folder in unfinished(path):
        shutil.rmtree(folder, ignore_errors=True)


def _flush(file: Path) -> None:
    with file.open("r+b") as opened:
        os.fsync(opened.fileno())


@contextmanager
def replacing_file(path: Path) -> Iterator[Path]:
    """Yield a temporary path, whose file takes the place of `path` if the block succeeds."""
    staging = _beside(path.resolve(), "partial")
    try:
        yield staging
        _flush(staging)
        staging.replace(path.resolve())
    finally:
        staging.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing_file(path) as staging:
        staging.write_text(text, "utf-8", newline="")


@contextmanager
def replacing_folder(path: Path, *, ours: Collection[str] | None = None) -> Iterator[Path]:
    """Yield a temporary folder, which becomes `path` if the block succeeds.

    `path` must be absent or empty, unless `ours` names the entries in it that may be dropped; others are kept.
    """
    path = path.resolve()
    staging = _beside(path, "partial")
    staging.mkdir()
    try:
        yield staging
        for file in filter(Path.is_file, staging.rglob("*")):
            _flush(file)
        was_here = Path.cwd() == path
        if ours is not None and path.exists():
            _swap(staging, path, ours)
        else:
            if path.exists():
                path.rmdir()
            staging.rename(path)
        if was_here:
            os.chdir(path)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _swap(staging: Path, path: Path, ours: Collection[str]) -> None:
    old = _beside(path, "replaced")
    path.rename(old)
    try:
        staging.rename(path)
    except BaseException:
        old.rename(path)
        raise
    for entry in old.iterdir():
        if entry.name not in ours:
            taken = (path / entry.name).exists()
            entry.rename(path / (f"earlier-{entry.name}" if taken else entry.name))
    shutil.rmtree(old)
