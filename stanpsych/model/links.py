"""Links between a parameter's natural scale and the unbounded one on which people and effects add up."""

import math
from dataclasses import dataclass
from typing import Any, Literal

from stanpsych.model.priors import Bounds

type LinkKind = Literal["identity", "log", "reflected log", "logit", "probit"]

# Stan's Phi_approx is the logistic of this cubic.
_CUBIC, _LINEAR = 0.07056, 1.5976

_IN_STAN = {
    "identity": ("{x}", "{x}"),
    "log": ("log({x} - {p}_lower)", "{p}_lower + exp({x})"),
    "reflected log": ("-log({p}_upper - {x})", "{p}_upper - exp(-({x}))"),
    "logit": (
        "logit(({x} - {p}_lower) / ({p}_upper - {p}_lower))",
        "{p}_lower + ({p}_upper - {p}_lower) * inv_logit({x})",
    ),
    "probit": (
        "2 * sqrt(1.5976 / (3 * 0.07056)) * sinh(asinh(1.5 / 1.5976 * sqrt(3 * 0.07056 / 1.5976)"
        " * logit(({x} - {p}_lower) / ({p}_upper - {p}_lower))) / 3)",
        "{p}_lower + ({p}_upper - {p}_lower) * Phi_approx({x})",
    ),
}


@dataclass(frozen=True)
class Link:
    kind: LinkKind
    bounds: Bounds

    @classmethod
    def for_bounds(cls, bounds: Bounds) -> "Link":
        kinds: tuple[LinkKind, ...] = ("identity", "log", "reflected log", "logit")
        return cls(kinds[math.isfinite(bounds[0]) + 2 * math.isfinite(bounds[1])], bounds)

    def to_link(self, value: Any) -> Any:
        import numpy as np  # --help builds links but never calls them

        low, high = self.bounds
        if self.kind == "identity":
            return value
        if self.kind == "log":
            return np.log(value - low)
        if self.kind == "reflected log":
            return -np.log(high - value)
        logit = np.log(value - low) - np.log(high - value)
        if self.kind == "logit":
            return logit
        scale = math.sqrt(_LINEAR / (3 * _CUBIC))
        return 2 * scale * np.sinh(np.arcsinh(1.5 * logit / (_LINEAR * scale)) / 3)

    def to_natural(self, value: Any) -> Any:
        import numpy as np

        low, high = self.bounds
        if self.kind == "identity":
            return value
        if self.kind == "log":
            return low + np.exp(value)
        if self.kind == "reflected log":
            return high - np.exp(-value)
        logit = value if self.kind == "logit" else _CUBIC * value**3 + _LINEAR * value
        return low + (high - low) * np.exp(-np.logaddexp(0, -logit))

    def to_link_in_stan(self, parameter: str, expression: str) -> str:
        return _IN_STAN[self.kind][0].format(p=parameter, x=expression)

    def to_natural_in_stan(self, parameter: str, expression: str) -> str:
        return _IN_STAN[self.kind][1].format(p=parameter, x=expression)
