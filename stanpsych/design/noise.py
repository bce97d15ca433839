"""Responses that owe nothing to the model: contaminants, lapses and guesses.

Times are half-Cauchy. Choices and bounded counts are uniform.
"""

from typing import Any

import numpy as np

from stanpsych.design.design import Design


def noise_data(design: Design, data: dict[str, Any]) -> dict[str, Any]:
    """The noise's density for each case, and what each person's data would score as pure guessing."""
    if not (design.specification.noise_rate or design.specification.has_guessers):
        return {}
    people = data["n_participants"]
    if design.model.kind == "learner":
        scored = np.bincount(data["row_person"] - 1, data["scored"].sum(axis=0), people)
        return {"guessing_log_lik": -scored * np.log(data["n_options"])}
    scale = design.contaminant_scale or 1.0
    situation = data["case_situation"] - 1
    density = np.ones(data["n_cases"])
    for name, column in design.model.columns("response").items():
        if column.type == "response_time":
            density *= 2 / (np.pi * scale * (1 + (data[name] / scale) ** 2))
        elif column.type == "choice":
            density /= data["n_options"]
        else:
            low, high = (
                data[end][situation] if isinstance(end, str) else end or 0 for end in (column.lower, column.upper)
            )
            density /= high - low + 1

    def survival(time: Any) -> Any:
        return 1 - 2 / np.pi * np.arctan(np.maximum(time, 0) / scale)

    late = survival(data.get("deadline", np.zeros(data["n_situations"])))
    inside = -np.diff(survival(data.get("window", np.array([0, np.inf]))))[0]
    person = data["situation_person"] - 1
    by_case = np.bincount(person[situation], data["case_count"] * np.log(density), people)
    by_situation = data["censored_count"] * np.log(late) - data["situation_count"] * np.log(inside)
    return {
        "noise_scale": scale,
        "noise_density": density,
        "noise_late": late,
        "noise_inside": inside,
        "guessing_log_lik": by_case + np.bincount(person, by_situation, people),
    }


def with_guessing(own: np.ndarray, guessing: np.ndarray, rate: np.ndarray) -> np.ndarray:
    """A person's log-likelihood when a share of people only guess."""
    with np.errstate(divide="ignore"):
        return np.asarray(np.logaddexp(np.log1p(-rate) + own, np.log(rate) + guessing))
