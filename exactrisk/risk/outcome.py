"""The results of a problem over all its regimes, as plain values for Python, JSON and the writers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, TypeVar

from sympy import Expr

from exactrisk.exact.numbers import Number
from exactrisk.exact.signs import assuming
from exactrisk.exact.tidy import tidy
from exactrisk.exact.timelimit import time_limit
from exactrisk.laws.measures import Certificate
from exactrisk.regions.conditions import Condition, rewrite
from exactrisk.regions.regimes import Regime
from exactrisk.regions.region import Region
from exactrisk.risk.analysis import Analysis
from exactrisk.risk.cases import explore
from exactrisk.risk.results import NEEDS_BAYES, OF_BAYES, OF_CELL, OF_PARTITION, lookup
from exactrisk.risk.statement import Solved, Statement

Result = TypeVar("Result")


def plain(value: Any, analysis: Analysis) -> Any:
    """Numbers as tidy sympy expressions and regions as conditions, inside any lists and dicts."""
    if isinstance(value, Number):
        return tidy(value)
    if isinstance(value, Region):
        value = analysis.measures.describe(value)
    if isinstance(value, Condition):
        return rewrite(value, tidy)
    if isinstance(value, list | tuple):
        return [plain(part, analysis) for part in value]
    if isinstance(value, dict):
        return {key: plain(part, analysis) for key, part in value.items()}
    return value


def result(solved: Solved, name: str) -> Any:
    """A result of one regime by name, or None where it does not apply."""
    analysis, field = solved.analysis, name.rstrip("0123456789")
    if (analysis.partition is None and name in OF_PARTITION) or (field in NEEDS_BAYES and analysis.bayes_unavailable):
        return None
    if field == "region":
        return plain(analysis.cells[int(name[len(field) :]) - 1].condition, analysis)
    value = lookup(analysis, name)[1]
    if name == "bayes_rule":
        value = {d: r for d, r in zip(analysis.costs.decisions, value, strict=True) if not analysis.measures.is_null(r)}
    if field == "posteriors":
        value = dict(zip(analysis.costs.classes, value, strict=True))
    return plain(value, analysis)


def asked(solved: Solved) -> dict[str, Any]:
    if not solved.statement.ask:
        return {}
    from exactrisk.risk.quantities import answer

    return {
        text: plain(answer(request, solved).value, solved.analysis) for text, request in solved.statement.ask.items()
    }


def names_of(analysis: Analysis) -> list[str]:
    return [*OF_BAYES, *OF_PARTITION, *(f"{field}{j + 1}" for j in range(len(analysis.cells)) for field in OF_CELL)]


def _worked(solved: Solved) -> Solved:
    """Do the work in which a problem can fail. With parameters, take every sign, so that the regime is final."""
    solved.analysis.risk, solved.analysis.bayes_unavailable  # noqa: B018
    if solved.statement.parameters:
        for name in names_of(solved.analysis):
            result(solved, name)
        asked(solved)
    return solved


class Outcome:
    """A solved problem. Without parameters it has one regime."""

    def __init__(self, statement: Statement, seconds: float, regimes: Sequence[Regime[Solved]] | None = None) -> None:
        self.statement, self.seconds = statement, seconds
        with time_limit(seconds):
            self.regimes = regimes or explore(statement, _worked)
        self._results: dict[str, Any] = {}

    @property
    def analysis(self) -> Analysis:
        """That of the first regime; its classes, features and number of cells are those of all."""
        return self.regimes[0].result.analysis

    def explore(self, work: Callable[[Solved], Result]) -> list[Regime[Result]]:
        """Do further work that may take new signs. With parameters, the problem is solved afresh around it."""
        with time_limit(self.seconds):
            return (
                explore(self.statement, work) if self.statement.parameters else [Regime(work(self.regimes[0].result))]
            )

    def combined(self, read: Callable[[Solved], Any]) -> Any:
        """A plain value over all regimes: a Piecewise where a number changes form, None where anything else does."""
        values = []
        for regime in self.regimes:
            with assuming(regime.oracle), time_limit(self.seconds):
                values.append(read(regime.result))
        if len(values) == 1:
            return values[0]
        from exactrisk.regions.piecewise import combine

        return combine(values, self.regimes)

    def __getitem__(self, name: str) -> Any:
        if name not in self._results:
            self._results[name] = self.combined(lambda solved: result(solved, name))
        return self._results[name]

    @cached_property
    def asked(self) -> dict[str, Any]:
        return self.combined(asked)

    @cached_property
    def constants(self) -> dict[str, Expr]:
        """The value of each constant that `normalize` solved for."""
        return self.combined(lambda solved: {k.name: tidy(solved.statement.values[k]) for k in self.statement.unknowns})

    @cached_property
    def cases(self) -> list[tuple[Condition, Outcome]]:
        """The regimes, with neighbours that have the same labels and formulas merged. Empty without parameters."""
        return []

    def certificate(self, value: Expr) -> Certificate:
        ranked: list[Certificate] = ["exact", "enclosure", "numeric"]
        return max((regime.result.analysis.measures.certificate for regime in self.regimes), key=ranked.index)
