"""One program that can call every function in a file, any number of times."""

import re
from dataclasses import dataclass

from stanpsych.codegen.adapter import call
from stanpsych.codegen.parameters import FUNCTIONS_MARKER
from stanpsych.codegen.render import render_around
from stanpsych.model.signatures import Signature, find_signatures
from stanpsych.model.source import Source

_TYPE = re.compile(r"(?:array(?P<brackets>\[,*\]) )?(?P<element>int|real|vector|row_vector|matrix)")
_ELEMENT_RANKS = {"int": 0, "real": 0, "vector": 1, "row_vector": 1, "matrix": 2}
_ONLY_IN_A_MODEL = ("_lp", "_jacobian")


@dataclass(frozen=True)
class ArrayType:
    """A Stan type that NumPy can hold."""

    element: str
    array_rank: int

    @classmethod
    def of(cls, stan_type: str) -> "ArrayType":
        found = _TYPE.fullmatch(stan_type)
        assert found
        return cls(found["element"], len(found["brackets"]) - 1 if found["brackets"] else 0)

    @property
    def rank(self) -> int:
        return self.array_rank + _ELEMENT_RANKS[self.element]

    @property
    def axes_in_dims(self) -> str:
        """Stan's `dims` gives a vector's columns and a row vector's rows too."""
        axes = [*range(1, self.rank), self.rank + (self.element == "row_vector")]
        return f"{{{', '.join(map(str, axes))}}}"

    def declare(self, name: str, count: str, sizes: str) -> str:
        """An array with one value of this type for each call."""
        lengths = [f"{sizes}[{axis + 1}]" for axis in range(self.rank)]
        outer, inner = [count, *lengths[: self.array_rank]], lengths[self.array_rank :]
        return f"array[{', '.join(outer)}] {self.element}{f'[{", ".join(inner)}]' if inner else ''} {name}"


@dataclass(frozen=True, kw_only=True)
class Entry:
    """A function's place in the harness."""

    signature: Signature
    key: str

    @property
    def returns(self) -> ArrayType:
        return ArrayType.of(self.signature.returns)

    @property
    def arguments(self) -> dict[str, ArrayType]:
        """By their names in the harness's data."""
        return {f"{self.key}_{at}": ArrayType.of(one.type) for at, one in enumerate(self.signature.arguments, start=1)}

    @property
    def declarations(self) -> list[str]:
        sizes = [f"array[{kind.rank}] int {name}_sizes" for name, kind in self.arguments.items() if kind.rank]
        return sizes + [
            kind.declare(name, f"{self.key}_count", f"{name}_sizes") for name, kind in self.arguments.items()
        ]

    @property
    def result_declaration(self) -> str:
        return self.returns.declare(f"{self.key}_result", f"{self.key}_count", f"{self.key}_sizes")

    def call(self, row: str) -> str:
        return call(self.signature.name, [f"{name}[{row}]" for name in self.arguments])


def entries(functions: Source) -> list[Entry]:
    """The functions that take and return numbers and arrays, and that can run outside a model."""
    return [
        Entry(signature=signature, key=f"harness{number}")
        for number, signature in enumerate(find_signatures(functions), start=1)
        if not signature.name.endswith(_ONLY_IN_A_MODEL)
        and all(map(_TYPE.fullmatch, [signature.returns, *(argument.type for argument in signature.arguments)]))
    ]


def render_harness(functions: Source) -> Source:
    return render_around(functions, "harness.stan.jinja", entries=entries(functions), functions_marker=FUNCTIONS_MARKER)
