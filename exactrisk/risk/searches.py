"""What a search is asked for, and what it returns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from exactrisk.exact.numbers import Number
from exactrisk.laws.measures import Measures
from exactrisk.regions.conditions import Condition
from exactrisk.regions.partitions import Partition
from exactrisk.risk.analysis import Analysis
from exactrisk.risk.costs import Costs

CRITERIA = ("risk", "gini", "entropy")
METHODS = ("optimal", "greedy")


@dataclass(frozen=True)
class Search:
    """Exactly one of `cuts` and `depth` is set. `grid` is the number of equal steps of each continuous feature."""

    cuts: int | None = None
    depth: int | None = None
    grid: int | None = None
    criterion: str = "risk"
    method: str = "optimal"


class Choice(NamedTuple):
    """One decision of a search: within `path`, each candidate test with the score that it leaves, and the one taken.

    A score is the criterion summed over the cells, each weighted by its probability. `before` is that with no split.
    """

    path: tuple[Condition, ...]
    before: Number
    candidates: Sequence[tuple[Condition, Number]]
    taken: int | None


class Searched(Analysis):
    """The analysis of a partition that was searched for. `optimal_among` says in words what it is the best of."""

    def __init__(
        self,
        measures: Measures,
        costs: Costs,
        partition: Partition,
        search: Search,
        optimal_among: str,
        choices: Sequence[Choice] = (),
    ) -> None:
        super().__init__(measures, costs, partition)
        self.search, self.optimal_among, self.choices = search, optimal_among, choices
