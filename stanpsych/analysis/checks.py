"""Predictive checks: does the model produce data like those observed?

To give a task checks of its own, write `(problem, request) -> Evidence` in a file beside this one, and add it to
`TASK_CHECKS` under the name that model files give as `task`. It returns `Statistics`: observed values with their
replicates. Intervals, p-values and flags are added here. Tested statistics become `Checks.table` and checks.csv,
and the rest `Checks.curves`; report/page.py says how to draw them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from stanpsych.analysis.evidence import Evidence, Request
from stanpsych.analysis.predictive import judged, summarised
from stanpsych.fitting.problem import Problem

TASK_CHECKS: dict[str, Callable[[Any, Request], Evidence]] = {}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Checks:
    table: pd.DataFrame
    """A row a check: its keys, `observed`, `lower`, `median`, `upper`, `p_value`, `q_value` and `flagged`."""
    curves: pd.DataFrame
    """Points that are drawn and not tested, with the same columns up to `p_value`."""
    notes: list[str]
    replicates: int


def run_checks(problem: Problem, request: Request) -> Checks:
    evidence = TASK_CHECKS[problem.specification.model.header.task or ""](problem, request)
    return Checks(
        table=judged([one for one in evidence.statistics if one.tested]),
        curves=summarised([one for one in evidence.statistics if not one.tested]),
        notes=evidence.notes,
        replicates=len(next(iter(request.coefficients.values()))),
    )
