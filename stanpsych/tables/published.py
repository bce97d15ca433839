"""Published data sets, downloaded on demand. Each file is pinned by commit and checksum in data/published.toml."""

import os
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from stanpsych.console import note
from stanpsych.errors import InputError, StanpsychError, suggest
from stanpsych.paths import DATA, cache_folder

_GITHUB = "https://raw.githubusercontent.com"


@cache
def catalogue() -> dict[str, dict[str, Any]]:
    return tomllib.loads((DATA / "published.toml").read_text("utf-8"))


def check_published(name: str) -> None:
    if name not in catalogue():
        raise InputError(f"There is no published data set called '{name}'. {suggest(name, catalogue())}")


def credit(name: str) -> str:
    entry = catalogue()[name]
    return f"{entry['citation']}. Cite them if you use these data. The copy is from github.com/{entry['repository']}."


def fetch(name: str) -> dict[str, Path]:
    """The files as published. They are checked every time, and downloaded if they are missing or have changed."""
    import pooch

    entry, host = catalogue()[name], os.environ.get("STANPSYCH_MIRROR", _GITHUB).rstrip("/")
    address = f"{host}/{entry['repository']}/{entry['commit']}/{entry['folder']}/"
    files = pooch.create(cache_folder() / "published" / name, address, registry=entry["sha256"])
    pooch.get_logger().setLevel("WARNING")
    if not all((files.abspath / file).exists() for file in files.registry):
        note(f"Downloading {name} from {address}")
    try:
        return {file: Path(files.fetch(file)) for file in files.registry}
    except (OSError, ValueError) as error:
        raise StanpsychError(
            f"Could not get {name} from {address}: {error}\nWithout a network, put its files in {files.abspath}."
        ) from error
