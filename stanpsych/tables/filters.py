"""`--where` and `--drop`. An expression is walked, never run, and can only compare and combine columns."""

import ast
import operator
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from stanpsych.errors import InputError
from stanpsych.tables.cells import Cells
from stanpsych.tables.columns import Floats, Mask, as_text, matching, used_texts
from stanpsych.tables.numerals import NOT_AVAILABLE
from stanpsych.tables.words import listed, loosely, natural_key, tidy

_ORDER = {ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge}
_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
}
_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`[^`]*`|&&?|\|\|?|~|\b(?:TRUE|FALSE|true|false)\b""")
_WORDS = {"&": " and ", "|": " or ", "~": " not ", "t": "True", "f": "False"}
_ALLOWED = "Use columns, numbers, quoted text, == != < <= > >= in, and, or, not, + - * / // %, .isna() and .notna()."


@dataclass(frozen=True)
class _Column:
    name: str


type _Value = _Column | str | float | Floats | list[Any]


class Filter:
    """Each step looks only at the rows that are still undecided, so an earlier test can guard a later one."""

    def __init__(self, option: str, expression: str, cells: Cells) -> None:
        self.title = f'--{option} "{expression}"'
        self.compared: set[str] = set()
        """The columns whose values it has looked at."""
        self._cells = cells
        self._unknown: Collection[str] = ()
        self._columns_in: dict[ast.expr, set[str]] = {}
        self._testing: set[str] = set()
        self._quoted: dict[str, str] = {}
        try:
            self._tree = ast.parse(_TOKEN.sub(self._translate, expression).strip(), mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise self._error(
                "this is no expression. Compare with ==, quote text, and put `backticks` around odd names."
            ) from None
        constants = (node.value for node in ast.walk(self._tree) if isinstance(node, ast.Constant))
        self._texts = {tidy(value) for value in constants if isinstance(value, str)}

    @property
    def columns(self) -> set[str]:
        """Those that it has tested in any way."""
        return set().union(*self._columns_in.values())

    def holds(self, rows: Mask, unknown: Collection[str] = (), *, otherwise: bool = True) -> Mask:
        """Tests of the `unknown` columns go whichever way makes the whole come out as `otherwise`."""
        self._unknown = unknown
        try:
            with np.errstate(all="ignore"):
                return self._truth(self._tree, rows, otherwise) & rows
        except (RecursionError, OverflowError):
            raise self._error("this is too long.") from None

    def _translate(self, token: re.Match[str]) -> str:
        if token[0].startswith("`"):
            name = f"_quoted_{len(self._quoted)}_"
            self._quoted[name] = token[0].strip("`")
            return name
        return _WORDS.get(token[0][0].lower(), token[0])

    def _error(self, problem: str) -> InputError:
        return InputError(f"{self.title}: {problem}")

    def _truth(self, node: ast.expr, rows: Mask, otherwise: bool) -> Mask:
        match node:
            case ast.BoolOp(op=ast.And(), values=parts):
                for part in parts:
                    rows = rows & self._truth(part, rows, otherwise)
                return rows
            case ast.BoolOp(values=parts):
                undecided = rows
                for part in parts:
                    undecided = undecided & ~self._truth(part, undecided, otherwise)
                return ~undecided
            case ast.UnaryOp(op=ast.Not(), operand=part):
                return ~self._truth(part, rows, not otherwise)
        if not self._columns_in.get(node, set()).isdisjoint(self._unknown):
            return np.full(len(rows), otherwise)
        self._testing = self._columns_in.setdefault(node, set())
        return self._test(node, rows)

    def _test(self, node: ast.expr, rows: Mask) -> Mask:
        match node:
            case ast.Compare(left=left, ops=tests, comparators=rights):
                for test, right in zip(tests, rights, strict=True):
                    rows = rows & self._compare(self._value(left, rows), test, self._value(right, rows), rows)
                    left = right
                return rows
            case ast.Call(func=ast.Attribute(value=part, attr="isin"), args=[values], keywords=[]):
                return self._compare(self._value(part, rows), ast.In(), self._value(values, rows), rows)
            case ast.Call(
                func=ast.Attribute(value=part, attr="isna" | "isnull" | "notna" | "notnull" as test),
                args=[],
                keywords=[],
            ):
                missing = self._cells.missing(self._column(part), NOT_AVAILABLE) | matching(
                    self._cells.labels(self._column(part)), "None".__eq__
                )
                return missing if test.startswith("is") else ~missing
            case ast.Name() | ast.Attribute():
                flags = self._numbers(self._value(node, rows), rows)
                self._cells.refuse(self._column(node), (flags > 1) | (flags < 0), "{} is not true or false.", rows)
                return np.asarray(flags == 1)
        raise self._error(f"'{ast.unparse(node)}' is not a test. {_ALLOWED}")

    def _column(self, node: ast.expr) -> str:
        # PsychoPy's names hold dots.
        name = ast.unparse(node)
        if not re.fullmatch(r"[\w.]+", name):
            raise self._error(f"'{name}' is not a column. {_ALLOWED}")
        self._testing.add(column := self._cells.resolve(self._quoted.get(name, name), self.title))
        return column

    def _value(self, node: ast.expr, rows: Mask) -> _Value:
        match node:
            case ast.Constant(value=str(text)):
                return tidy(text)
            case ast.Constant(value=int(number) | float(number)):
                return float(number)
            case ast.Name() | ast.Attribute():
                self.compared.add(name := self._column(node))
                return _Column(name)
            case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
                return [self._value(item, rows) for item in items]
            case ast.UnaryOp(op=ast.USub(), operand=part):
                return -self._numbers(self._value(part, rows), rows)
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _ARITHMETIC:
                sides = (self._numbers(self._value(side, rows), rows) for side in (left, right))
                return np.asarray(_ARITHMETIC[type(op)](*sides))
        raise self._error(f"'{ast.unparse(node)}' is not allowed. {_ALLOWED}")

    def _numbers(self, value: _Value, rows: Mask) -> Floats:
        if isinstance(value, str | list):
            raise self._error("text and lists can only be compared with a column, by ==, != and in.")
        if not isinstance(value, _Column):
            return np.asarray(value)
        try:
            return self._cells.numbers_or_truths(value.name, rows, allow_missing=True)
        except InputError as error:
            raise InputError(f"{error} {self.title} needs one there; to compare text, quote it.") from None

    def _compare(self, left: _Value, test: ast.cmpop, right: _Value, rows: Mask) -> Mask:
        if type(test) in _ORDER:
            return np.asarray(_ORDER[type(test)](self._numbers(left, rows), self._numbers(right, rows)))
        if isinstance(test, ast.Is | ast.IsNot) or (
            isinstance(test, ast.In | ast.NotIn) and isinstance(right, _Column)
        ):
            raise self._error(f"compare with == or with 'in [...]'. {_ALLOWED}")
        equal = np.zeros(len(rows), dtype=bool)
        for item in right if isinstance(right, list) else [right]:
            equal |= self._equal(left, item, rows) if isinstance(left, _Column) else self._equal(item, left, rows)
        return equal if isinstance(test, ast.Eq | ast.In) else ~equal

    def _equal(self, left: _Value, right: _Value, rows: Mask) -> Mask:
        if isinstance(left, _Column) and isinstance(right, str):
            return self._has_text(left.name, right, rows)
        if isinstance(left, _Column) and isinstance(right, _Column):
            texts = [as_text(self._cells.labels(side.name)) for side in (left, right)]
            return np.asarray(
                (texts[0] == texts[1]) | (self._cells.parsed(left.name) == self._cells.parsed(right.name))
            )
        if isinstance(left, _Column) and left.name == "participant":
            found = np.asarray(self._cells.parsed("participant") == self._numbers(right, rows))
            if not found.any():
                raise self._never("participant", f"{self._numbers(right, rows).flat[0]:g}")
            return found
        return np.asarray(self._numbers(left, rows) == self._numbers(right, rows))

    def _has_text(self, name: str, wanted: str, rows: Mask) -> Mask:
        labels = self._cells.labels(name)
        found = matching(labels, wanted.__eq__)
        if not found.any():
            raise self._never(name, wanted)
        self._cells.refuse(
            name,
            matching(labels, lambda text: loosely(text) == loosely(wanted) and text not in self._texts),
            f"{{}} is nearly '{wanted}'. Correct it, or name both spellings in {self.title}.",
            rows,
        )
        return found

    def _never(self, name: str, value: str) -> InputError:
        values = listed(sorted(used_texts(self._cells.labels(name)), key=natural_key), 12)
        return self._error(f"'{name}' is never '{value}' in {self._cells.title}. Its values are {values}.")
