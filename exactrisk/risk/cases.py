"""Solving a problem on each regime of its parameters, and checking each regime against the plain solver."""

from collections.abc import Callable
from typing import TypeVar

from exactrisk.regions.regimes import Regime, regimes
from exactrisk.risk.statement import Solved, Statement, analyse

Result = TypeVar("Result")


def explore(statement: Statement, work: Callable[[Solved], Result]) -> list[Regime[Result]]:
    """`work` on every regime of the parameters. Any sign that it takes splits the regimes further."""
    return regimes(lambda values: work(analyse(statement.at(values))), statement.parameters, statement.conditions)
