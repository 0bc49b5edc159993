"""The regimes of some parameters: parts of their range on which a computation takes one course."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from sympy import Expr, Symbol

from exactrisk.exact.numbers import expression
from exactrisk.exact.signs import Oracle, between, compare, current_oracle
from exactrisk.exact.sweeps import sweep
from exactrisk.regions.conditions import ALWAYS, All, Compare, Condition
from exactrisk.regions.intervals import ABOVE, BELOW, Intervals, on_line, span
from exactrisk.regions.region import Space

Result = TypeVar("Result")
Values = Mapping[Symbol, Expr]


@dataclass(frozen=True)
class Regime(Generic[Result]):
    """`result` holds wherever `condition` does, as at `witness`. On an edge, `pinned` parameters were replaced."""

    result: Result
    condition: Condition = ALWAYS
    witness: Values = field(default_factory=dict)
    pinned: Values = field(default_factory=dict)
    oracle: Oracle = field(default_factory=current_oracle)


def regimes(
    run: Callable[[Values], Result], parameters: Sequence[Symbol], conditions: Sequence[Compare]
) -> list[Regime[Result]]:
    if not parameters:
        return [Regime(run({}))]
    (u,) = parameters
    found = []

    def edge(at):  # type: ignore[no-untyped-def]
        values = {u: expression(at)}
        found.append(Regime(run(values), Intervals([span(at, at)]).condition(u), values, values))

    for (lo, start), (hi, stop) in on_line(All(tuple(conditions)), Space((u,))).spans:
        if start == BELOW:
            edge(lo)
        for stage in sweep(lambda: run({}), u, lo, hi):
            condition = Intervals([span(stage.lo, stage.hi, (False, False))]).condition(u)
            found.append(
                Regime(stage.result, condition, {u: expression(between(stage.lo, stage.hi))}, {}, stage.oracle)
            )
            if compare(stage.hi, hi) or stop == ABOVE:
                edge(stage.hi)
    return found
