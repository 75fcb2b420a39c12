"""Mathematical functions."""

import decimal
import math
import random
from collections.abc import Callable

from factloom.cypher.functions.registry import define
from factloom.cypher.values.operators import divide, fitted
from factloom.errors import UsageError, did_you_mean

_MODES = ("UP", "DOWN", "CEILING", "FLOOR", "HALF_UP", "HALF_DOWN", "HALF_EVEN")
# No float has a digit further than this from its point.
_MOST_PLACES = 400


def _round(value: float, places: float = 0, mode: str | None = None) -> float:
    """With no mode, a tie goes upwards when rounding to a whole number, and otherwise away from zero."""
    if mode is None:
        mode = "HALF_DOWN" if value < 0 and not places else "HALF_UP"
    if mode not in _MODES:
        raise UsageError(f"round() has no mode {mode[:40]!r}; {did_you_mean(mode[:40], _MODES)}")
    if places < 0:
        raise UsageError("round() cannot take a negative precision; divide, round and multiply")
    if not math.isfinite(value):
        return value
    context = decimal.Context(2 * _MOST_PLACES, f"ROUND_{mode}")
    step = decimal.Decimal(f"1e-{int(min(places, _MOST_PLACES))}")
    return float(context.quantize(decimal.Decimal(repr(value)), step)) + 0.0


def _as_in_java(function: Callable[[float], float]) -> Callable[[float], float]:
    """Outside its domain a function gives NaN or an infinity, where Python raises."""

    def compute(value: float) -> float:
        try:
            return float(function(value))
        except ValueError:
            return -math.inf if value == 0 else math.nan
        except OverflowError:
            return value if math.isinf(value) else math.inf

    return compute


for _name in ("ceil", "floor", "sqrt", "exp", "log", "log10", "sin", "cos", "tan", "asin", "acos", "atan"):
    define(_name, "number", _as_in_java(getattr(math, _name)))
define("degrees", "number", math.degrees)
define("radians", "number", math.radians)
define("cot", "number", _as_in_java(lambda angle: divide(1.0, math.tan(angle))))
define("haversin", "number", _as_in_java(lambda angle: (1 - math.cos(angle)) / 2))
define("atan2", "number number", math.atan2)
define("abs", "number", lambda value: fitted(abs(value)))
define("sign", "number", lambda value: (value > 0) - (value < 0))
define("round", "number number? string?", _round)
define("isNaN", "number", math.isnan)
define("pi", "", lambda: math.pi)
define("e", "", lambda: math.e)
define("rand", "", random.SystemRandom().random)
