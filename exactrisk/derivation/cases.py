"""Problems with parameters: the cases, one after another, and the results against a single parameter."""

from collections.abc import Callable, Iterable, Iterator

from exactrisk.derivation.steps import Block
from exactrisk.derivation.working import Working
from exactrisk.exact.signs import assuming
from exactrisk.risk.outcome import Outcome

Section = Callable[[Working], Iterable[Block]]


def _within(outcome: Outcome, case: Outcome, section: Section, digits: int, figures: bool) -> list[Block]:
    regime = case.regimes[0]
    with assuming(regime.oracle):
        return list(section(Working(*regime.result, digits, outcome.statement.unknowns, figures)))


def by_cases(outcome: Outcome, section: Section, part: str, digits: int, figures: bool) -> Iterator[Block]:
    yield from _within(outcome, outcome, section, digits, figures)
