"""Aggregating functions. Each folds one group's values, of which none is null, into a result."""

import math
import statistics
from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple

from factloom.cypher.values.comparing import NUMBERS, sort_key, wrong_kind
from factloom.cypher.values.durations import Duration
from factloom.cypher.values.operators import divide, fitted
from factloom.errors import UsageError


class Aggregate(NamedTuple):
    """`compute` takes the values, and then any further arguments as the group's last row gave them."""

    compute: Callable[..., Any]
    arguments: int = 1


def _numbers(name: str, values: list[Any]) -> list[Any]:
    for value in values:
        if type(value) not in NUMBERS:
            raise wrong_kind(f"{name}()", "numbers", value)
    return values


def _total(name: str, values: list[Any]) -> Any:
    if values and all(type(value) is Duration for value in values):
        return reduce(Duration.plus, values)
    return sum(_numbers(name, values))


def _average(values: list[Any]) -> Any:
    return divide(_total("avg", values), float(len(values))) if values else None


def _deviation(compute: Callable[[list[float]], float]) -> Aggregate:
    def deviation(values: list[Any]) -> float:
        if not all(map(math.isfinite, _numbers("stDev", values))):
            return math.nan
        return float(compute(values)) if len(values) > 1 else 0.0

    return Aggregate(deviation)


def _percentile(*, is_continuous: bool) -> Aggregate:
    def percentile(values: list[Any], share: Any = 0) -> Any:
        if type(share) not in NUMBERS or not 0 <= share <= 1:
            raise UsageError("a percentile is a number from 0 to 1; write 0.5 for the median")
        if not (ordered := sorted(_numbers("a percentile", values))):
            return None
        if not is_continuous:
            return ordered[max(0, math.ceil(share * len(ordered)) - 1)]
        place = share * (len(ordered) - 1)
        below, above = ordered[math.floor(place)], ordered[math.ceil(place)]
        return float(below + (above - below) * (place % 1))

    return Aggregate(percentile, 2)


AGGREGATES = {
    "count": Aggregate(len),
    "collect": Aggregate(list),
    "sum": Aggregate(lambda values: fitted(_total("sum", values))),
    "avg": Aggregate(_average),
    "min": Aggregate(lambda values: min(values, key=sort_key, default=None)),
    "max": Aggregate(lambda values: max(values, key=sort_key, default=None)),
    "stdev": _deviation(statistics.stdev),
    "stdevp": _deviation(statistics.pstdev),
    "percentilecont": _percentile(is_continuous=True),
    "percentiledisc": _percentile(is_continuous=False),
}
