"""The contents of run.json."""

import platform
from importlib.metadata import version
from typing import Any

from pydantic import BaseModel, ConfigDict

from stanpsych.fitting.diagnostics import Diagnostics
from stanpsych.options import FitOptions
from stanpsych.stan.toolchain import toolchain
from stanpsych.tables.trials import Reading

FORMAT_VERSION = 2


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_inf_nan="strings")

    format_version: int = FORMAT_VERSION
    model: str
    options: FitOptions
    description: list[str]
    """Priors, fixed values and conventions, as printed."""
    reading: Reading
    facts: dict[str, Any]
    diagnostics: Diagnostics
    sampler: dict[str, Any]
    versions: dict[str, str]
    hashes: dict[str, str]
    timings: dict[str, float]
    text_columns: dict[str, list[str]] = {}
    """For each saved table, the columns that are text even where they look like numbers."""


def versions() -> dict[str, str]:
    packages = {name: version(name) for name in ("stanpsych", "cmdstanpy", "arviz", "numpy", "pandas")}
    return packages | {"cmdstan": toolchain().version_text, "python": platform.python_version()}
