"""What this machine has: the shipped files, the cache and its cores."""

import os
from pathlib import Path

from platformdirs import user_cache_path

_PACKAGE = Path(__file__).parent
# A wheel holds these folders inside the package; a checkout holds them beside it.
_SHIPPED = _PACKAGE if (_PACKAGE / "stan_templates").is_dir() else _PACKAGE.parent

TEMPLATES = _SHIPPED / "stan_templates"
BUILT_IN_FUNCTIONS = _SHIPPED / "user_functions"
DATA = _SHIPPED / "data"


def cache_folder() -> Path:
    """Holds the toolchain and compiled programs."""
    return Path(os.environ.get("STANPSYCH_CACHE") or user_cache_path("stanpsych")).absolute()


def available_cores() -> int:
    """Those that this process may use, which on a cluster are fewer than the node has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
