"""Cypher's operators, other than those of logic."""

import math
import re
from collections.abc import Callable
from decimal import Decimal
from time import monotonic
from typing import Any

import regex

from factloom.core.caches import shared_cache
from factloom.cypher.limits import current_run, reserve, tick
from factloom.cypher.values import instants
from factloom.cypher.values.comparing import INSTANTS, NUMBERS, compare, equals, kind_of, truth, wrong_kind
from factloom.cypher.values.durations import Duration, exactly, toward_zero
from factloom.errors import UsageError

_LONGEST_PATTERN = 1_000_000


def fitted(number: Any) -> Any:
    if type(number) is int and not -(2**63) <= number < 2**63:
        raise UsageError("an integer in the query outgrew 64 bits; compute with floats, as with toFloat()")
    return number


def text_of(value: Any) -> str | None:
    """Return what toString() gives, or None for a value that has no text."""
    if type(value) is float:
        return _float_text(value)
    if type(value) in INSTANTS:
        return instants.text_of(value)
    return str(value).lower() if type(value) is bool else str(value) if type(value) in (str, int, Duration) else None


def _float_text(number: float) -> str:
    """Neo4j writes floats as Java does."""
    if not math.isfinite(number):
        return "NaN" if math.isnan(number) else "Infinity" if number > 0 else "-Infinity"
    if number == 0 or 1e-3 <= abs(number) < 1e7:
        return repr(number)
    digits, _, exponent = f"{Decimal(repr(number)).normalize():E}".partition("E")
    return f"{digits}{'' if '.' in digits else '.0'}E{int(exponent)}"


def _mismatch(operator: str, left: Any, right: Any) -> UsageError:
    is_a_gap = operator == "-" and type(left) in INSTANTS and type(right) in INSTANTS
    remedy = "use duration.between(a, b)" if is_a_gap else "convert one, as with toFloat(), date() or duration()"
    return UsageError(f"{operator} cannot take a {kind_of(left)} and a {kind_of(right)}; {remedy}")


def add(left: Any, right: Any) -> Any:
    kinds = type(left), type(right)
    if kinds[0] in NUMBERS and kinds[1] in NUMBERS:
        return fitted(left + right)
    if list in kinds:
        first, second = (side if type(side) is list else [side] for side in (left, right))
        reserve(8 * (len(first) + len(second)))
        return first + second
    if str in kinds and {*kinds} <= {str, bool, *NUMBERS}:
        start, end = text_of(left) or "", text_of(right) or ""
        reserve(len(start) + len(end))
        return start + end
    if kinds == (Duration, Duration):
        return left.plus(right)
    if Duration in kinds and (kinds[0] in INSTANTS or kinds[1] in INSTANTS):
        return instants.shifted(left, right) if kinds[1] is Duration else instants.shifted(right, left)
    raise _mismatch("+", left, right)


def _concatenate(left: Any, right: Any) -> Any:
    if type(left) is not type(right) or type(left) not in (str, list):
        raise _mismatch("||", left, right)
    return add(left, right)


def _subtract(left: Any, right: Any) -> Any:
    if type(left) in NUMBERS and type(right) in NUMBERS:
        return fitted(left - right)
    if type(right) is Duration and type(left) in (Duration, *INSTANTS):
        return add(left, right.times(-1))
    raise _mismatch("-", left, right)


def _multiply(left: Any, right: Any) -> Any:
    if type(left) in NUMBERS and type(right) in NUMBERS:
        return fitted(left * right)
    for duration, factor in ((left, right), (right, left)):
        if type(duration) is Duration and type(factor) in NUMBERS:
            return duration.times(factor)
    raise _mismatch("*", left, right)


def divide(left: Any, right: Any) -> Any:
    if type(left) not in (Duration, *NUMBERS) or type(right) not in NUMBERS:
        raise _mismatch("/", left, right)
    if type(left) is Duration:
        return left.times(1 / exactly(right))
    if type(left) is int and type(right) is int:
        return fitted(toward_zero(left, right))
    return left / right if right else left * math.copysign(math.inf, right)


def _remainder(left: Any, right: Any) -> Any:
    if type(left) not in NUMBERS or type(right) not in NUMBERS:
        raise _mismatch("%", left, right)
    if type(left) is int and type(right) is int:
        return left - toward_zero(left, right) * right
    return math.fmod(left, right) if right and math.isfinite(left) else math.nan


def _power(left: Any, right: Any) -> float:
    if type(left) not in NUMBERS or type(right) not in NUMBERS:
        raise _mismatch("^", left, right)
    try:
        return math.pow(left, right)
    except OverflowError:
        return -math.inf if left < 0 and right % 2 == 1 else math.inf
    except ValueError:
        return math.nan if left else math.inf


def _is_in(item: Any, items: Any) -> bool | None:
    if items is None:
        return None
    if type(items) is not list:
        raise wrong_kind("IN", "a list", items)
    tick()
    if type(item) is str and item in items:
        return True
    found: bool | None = False
    for other in items:
        if same := equals(item, other):
            return True
        if same is None:
            found = None
    return found


@shared_cache(64)
def _compiled(pattern: str) -> "regex.Pattern[str]":
    # The library writes out each counted repeat when it compiles, which no time limit covers.
    repeats = math.prod(int(count) or 1 for count in re.findall(r"\)\??\{(\d{1,9})", pattern))
    if repeats * max(map(int, re.findall(r"\{(\d{1,9})", pattern)), default=1) + len(pattern) > _LONGEST_PATTERN:
        raise UsageError("the regular expression repeats too much; use smaller counts")
    try:
        return regex.compile(pattern, cache_pattern=False)
    except regex.error as error:
        raise UsageError(f"{pattern[:40]!r} is no regular expression ({error}); escape its signs") from None


def _matches(text: str, pattern: str) -> bool:
    run = current_run()
    try:
        return bool(_compiled(pattern).fullmatch(text, timeout=max(run.deadline - monotonic(), 0.001)))
    except TimeoutError:
        raise run.too_slow() from None


Operator = Callable[[Any, Any], Any]


def _strict(operator: Operator) -> Operator:
    return lambda left, right: None if left is None or right is None else operator(left, right)


def _of_strings(test: Callable[[str, str], bool]) -> Operator:
    return lambda left, right: test(left, right) if type(left) is str and type(right) is str else None


def _ordered(*wanted: int) -> Operator:
    return lambda left, right: None if (order := compare(left, right)) is None else order in wanted


def _negate(value: Any) -> Any:
    if value is not None and type(value) not in (Duration, *NUMBERS):
        raise wrong_kind("a sign", "a number", value)
    return None if value is None else _multiply(value, -1)


def negation(value: Any) -> bool | None:
    return None if truth(value, "NOT") is None else not value


BINARY: dict[str, Operator] = {
    "+": _strict(add),
    "||": _strict(_concatenate),
    "-": _strict(_subtract),
    "*": _strict(_multiply),
    "/": _strict(divide),
    "%": _strict(_remainder),
    "^": _strict(_power),
    "=": equals,
    "<>": lambda left, right: negation(equals(left, right)),
    "<": _ordered(-1),
    "<=": _ordered(-1, 0),
    ">": _ordered(1),
    ">=": _ordered(0, 1),
    "IN": _is_in,
    "CONTAINS": _of_strings(str.__contains__),
    "STARTS WITH": _of_strings(str.startswith),
    "ENDS WITH": _of_strings(str.endswith),
    "=~": _of_strings(_matches),
}
UNARY: dict[str, Callable[[Any], Any]] = {
    "NOT": negation,
    "-": _negate,
    "+": lambda value: _negate(_negate(value)),
    "IS NULL": lambda value: value is None,
    "IS NOT NULL": lambda value: value is not None,
}
