"""Priors: a Stan distribution with numbers for arguments, truncated to a parameter's bounds."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from stanpsych.errors import InputError, suggest

type Bounds = tuple[float, float]

REAL_LINE: Bounds = (-math.inf, math.inf)
POSITIVE: Bounds = (0.0, math.inf)


@dataclass(frozen=True)
class _Family:
    arguments: tuple[str, ...]
    support: Bounds
    in_scipy: Callable[..., Any]


# Arguments are Stan's, in Stan's order. All but these must be positive.
_SIGNED = {"location", "lower", "upper"}
_FAMILIES = {
    "normal": _Family(("location", "sd"), REAL_LINE, lambda st, m, s: st.norm(m, s)),
    "lognormal": _Family(("location", "sd"), POSITIVE, lambda st, m, s: st.lognorm(s, scale=math.exp(m))),
    "student_t": _Family(("df", "location", "scale"), REAL_LINE, lambda st, df, m, s: st.t(df, m, s)),
    "cauchy": _Family(("location", "scale"), REAL_LINE, lambda st, m, s: st.cauchy(m, s)),
    "logistic": _Family(("location", "scale"), REAL_LINE, lambda st, m, s: st.logistic(m, s)),
    "exponential": _Family(("rate",), POSITIVE, lambda st, rate: st.expon(scale=1 / rate)),
    "gamma": _Family(("shape", "rate"), POSITIVE, lambda st, a, rate: st.gamma(a, scale=1 / rate)),
    "inv_gamma": _Family(("shape", "scale"), POSITIVE, lambda st, a, s: st.invgamma(a, scale=s)),
    "weibull": _Family(("shape", "scale"), POSITIVE, lambda st, a, s: st.weibull_min(a, scale=s)),
    "beta": _Family(("a", "b"), (0.0, 1.0), lambda st, a, b: st.beta(a, b)),
    "uniform": _Family(("lower", "upper"), REAL_LINE, lambda st, low, high: st.uniform(low, high - low)),
}


@dataclass(frozen=True, kw_only=True)
class Prior:
    family: str
    arguments: tuple[float, ...]
    support: Bounds
    """Where both the family and the parameter's bounds allow values."""

    def __str__(self) -> str:
        return f"{self.family}({', '.join(f'{argument:g}' for argument in self.arguments)})"

    def quantile(self, probability: Any) -> Any:
        whole, below, mass = self._truncation()
        return whole.ppf(below + mass * probability)

    def probability(self, value: Any) -> Any:
        """Of a smaller value."""
        whole, below, mass = self._truncation()
        return ((whole.cdf(value) - below) / mass).clip(0, 1)

    def log_density(self, value: Any) -> Any:
        whole, _, mass = self._truncation()
        return whole.logpdf(value) - math.log(mass)

    def _truncation(self) -> tuple[Any, float, float]:
        from scipy import stats  # slow to import, and --help reads priors

        whole = _FAMILIES[self.family].in_scipy(stats, *self.arguments)
        below, up_to = whole.cdf(self.support)
        if up_to - below < 1e-12:
            raise InputError(f"The prior {self} has next to no mass between {describe_bounds(self.support)}.")
        return whole, below, up_to - below


def describe_bounds(bounds: Bounds) -> str:
    return f"{bounds[0]:g} and {bounds[1]:g}"


def parse_prior(text: str, bounds: Bounds = REAL_LINE) -> Prior:
    """Read 'normal(0, 1)'. A bare 'uniform' spans the bounds, and follows them when they change."""
    match = re.fullmatch(r"\s*(\w+)\s*(?:\((.*)\))?\s*", text)
    if not match:
        raise InputError(f"The prior '{text}' should look like normal(0, 1).")
    name, inside = match[1], (match[2] or "").strip()
    if name not in _FAMILIES:
        raise InputError(f"The prior '{text}' has an unknown distribution. {suggest(name, _FAMILIES)}")
    family = _FAMILIES[name]
    try:
        arguments = tuple(map(float, inside.split(","))) if inside else ()
    except ValueError:
        raise InputError(f"The arguments of the prior '{text}' must be numbers.") from None
    if name == "uniform" and not arguments:
        arguments = bounds
    if len(arguments) != len(family.arguments) or not all(map(math.isfinite, arguments)):
        raise InputError(f"The prior '{text}' needs finite numbers: {name}({', '.join(family.arguments)}).")
    for label, value in zip(family.arguments, arguments, strict=True):
        if label not in _SIGNED and value <= 0:
            raise InputError(f"In the prior '{text}', {label} must be positive.")
    low, high = arguments if name == "uniform" else family.support
    support = (max(low, bounds[0]), min(high, bounds[1]))
    if support[0] >= support[1]:
        raise InputError(f"The prior '{text}' allows no value between {describe_bounds(bounds)}.")
    return Prior(family=name, arguments=arguments, support=support)
