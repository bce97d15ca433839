"""Which figures suit a fit."""

from collections.abc import Callable
from typing import Any

from stanpsych.analysis.checks import Checks
from stanpsych.fitting.result import Fit
from stanpsych.report.style import Picture

TASK_PICTURES: dict[str, Callable[[Any, Checks], list[Picture]]] = {}
TASK_ESTIMATE_PICTURES: dict[str, Callable[[Fit], list[Picture]]] = {}
