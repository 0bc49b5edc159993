"""How an answer of each kind is read, and judged against the truth in one regime."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from sympy import Expr, S

from exactrisk.checking.numbers import closeness, judge_number, worked_out
from exactrisk.checking.verdicts import EXACT, ROUNDED, Finding, found, note, worst, wrong
from exactrisk.errors import InvalidProblem
from exactrisk.exact.algebra import symbols_of
from exactrisk.exact.identities import is_zero
from exactrisk.exact.numbers import Number, expression, is_infinite, minus, number
from exactrisk.exact.signs import by_value, sign
from exactrisk.reading import answers
from exactrisk.reading.numerals import Numeral
from exactrisk.reading.scope import Scope
from exactrisk.reading.statement import scope_of
from exactrisk.regions.conditions import ALWAYS, Compare, Condition, Otherwise, leaves, rewrite
from exactrisk.regions.region import Region
from exactrisk.risk.analysis import Analysis
from exactrisk.risk.bayes import risk_of
from exactrisk.risk.statement import Solved, Statement

_UNDEFINED = re.compile(r"(?i)\s*(undefined|not defined|none|n/?a|nan|does not exist)\.?\s*")


class Way(NamedTuple):
    """`read(answer, statement, truth)` feeds `judge(stated, truth, solved)`. The truth only gives a shape."""

    read: Callable[[Any, Statement, Any], Any]
    judge: Callable[[Any, Any, Solved], Finding]


class Labels(NamedTuple):
    """The truth about a label: every one that is right, the conventional one first."""

    right: tuple[str, ...]


class Area(NamedTuple):
    """The truth about a region, which may differ from it within `free`."""

    region: Region
    free: Region | None = None


class Optimal(NamedTuple):
    """The truth about a rule: where each decision is as good as any."""

    regions: Sequence[Region]


class Outline(NamedTuple):
    """A region or rule as read. `reread` reads it again, with other values in place of its decimals."""

    content: Any
    reread: Callable[[answers.Replace], Any]


def _constants(statement: Statement) -> Scope:
    return Scope((), scope_of(statement).parameters)


def _read_number(answer: Any, statement: Statement, truth: Any = None) -> tuple[answers.Side, ...]:
    if answer is None or (isinstance(answer, str) and _UNDEFINED.fullmatch(answer)):
        return ()
    return answers.read_chain(answer, _constants(statement))


def _judge_number(sides: Sequence[answers.Side], truth: Number | None, solved: Solved) -> Finding:
    if truth is None and sides and not solved.statement.values:
        return found("wrong", "The cell has probability zero, so this value is undefined.")
    if truth is None or not sides:
        return EXACT if truth is None else Finding("wrong")
    return judge_number(sides, truth, solved.statement.values)


def _read_numbers(answer: Any, statement: Statement, truth: Any) -> list[tuple[answers.Side, ...]]:
    if isinstance(answer, Mapping):
        keys = list(truth) if isinstance(truth, Mapping) else statement.costs.classes
        by_name = {str(key): item for key, item in answer.items()}
        if set(by_name) != set(map(str, keys)):
            raise InvalidProblem(f"one value is needed for each of: {', '.join(map(str, keys))}.")
        answer = [by_name[str(key)] for key in keys]
    items = answers.read_list(answer, len(truth or ()))
    rows = _entries(truth or ())
    if len(items) == len(rows) and all(isinstance(row, Sequence | Mapping) for row in rows):
        return [sides for item, row in zip(items, rows, strict=True) for sides in _read_numbers(item, statement, row)]
    return [_read_number(item, statement) for item in items]


def _entries(truth: Any) -> list[Any]:
    return list(truth.values() if isinstance(truth, Mapping) else truth)


def _flat(truth: Any) -> list[Any]:
    return [x for part in _entries(truth) for x in _flat(part)] if isinstance(truth, Sequence | Mapping) else [truth]


def _judge_numbers(chains: list[tuple[answers.Side, ...]], truth: Any, solved: Solved) -> Finding:
    truths = _flat(truth)
    if len(chains) != len(truths):
        return wrong(note(f"It has #1 value{'s' * (len(chains) != 1)}, but should have #2.", len(chains), len(truths)))
    findings = [_judge_number(sides, value, solved) for sides, value in zip(chains, truths, strict=True)]
    finding = worst(findings)
    if finding.holds or len(findings) == 1:
        return finding
    return finding._replace(notes=(note("Value #1 is not right.", findings.index(finding) + 1), *finding.notes))


def _judge_points(chains: list[tuple[answers.Side, ...]], truth: Any, solved: Solved) -> Finding:
    """The points of a boundary may come in any order."""
    if len(chains) == len(truth) and all(chains):
        places = [number(worked_out(sides[-1].value, solved.statement.values)) for sides in chains]
        chains = [sides for _, sides in sorted(zip(places, chains, strict=True), key=lambda pair: by_value(pair[0]))]
    return _judge_numbers(chains, truth, solved)


def _read_label(answer: Any, statement: Statement, truth: Any) -> Any:
    label = answers.read_label(answer, statement.costs.decisions)
    if statement.parameters and label not in statement.costs.decisions and re.search(r"[<>≤≥]|\\[lg]e", label):
        return answers.read_rule(answer, _constants(statement), statement.costs.decisions)
    return label


def _judge_label(label: Any, truth: Labels, solved: Solved) -> Finding:
    decisions = solved.statement.costs.decisions
    if not isinstance(label, str):  # by cases of the parameters
        taken = _decided(label, solved)
        label = next(
            (name for name, at in zip(decisions, taken, strict=True) if not solved.analysis.measures.is_null(at)), ""
        )
    elif label not in decisions:
        return found("wrong", "The labels are #1.", ", ".join(decisions))
    if label == truth.right[0]:
        return EXACT
    return found("exact", "The labels tie here, so either is right.") if label in truth.right else wrong()


def _region(condition: Condition, solved: Solved) -> Region:
    variables, values = frozenset(solved.statement.space.features), solved.statement.values
    condition = ALWAYS if isinstance(condition, Otherwise) else condition
    return solved.analysis.measures.region(rewrite(condition, lambda formula: worked_out(formula, values, variables)))


def _decided(rows: Sequence[tuple[str | None, Condition]], solved: Solved) -> list[Region]:
    """Where a stated rule takes each decision. If just one label goes unmentioned, it gets what is left."""
    measures, costs = solved.analysis.measures, solved.analysis.costs
    if rows and rows[0][0] is None and (len(costs.decisions) != 2 or costs.positive is None):
        raise InvalidProblem(f'say where each label is predicted, as in "{costs.classes[0]} if x < 1; ...".')
    rest = measures.region(ALWAYS)
    taken: dict[int | None, Region] = {}
    for label, condition in rows:
        decision = costs.positive if label is None else costs.decision(label)
        part = rest & _region(condition, solved)
        taken[decision] = measures.union([taken[decision], part]) if decision in taken else part
        rest = rest - part
    unmentioned = [decision for decision in range(len(costs.decisions)) if decision not in taken]
    if len(unmentioned) == 1:
        taken[unmentioned[0]] = rest
    return [taken.get(decision, measures.union([])) for decision in range(len(costs.decisions))]


def _judge_rule(rows: Any, truth: Optimal, solved: Solved) -> Finding:
    analysis = solved.analysis
    measures, rule = analysis.measures, _decided(rows, solved)
    for name, taken, optimal in zip(analysis.costs.decisions, rule, truth.regions, strict=True):
        if not measures.is_null(bad := taken - optimal):
            where = note("It predicts #1 on $#2$, where that is not the best decision.", name, measures.describe(bad))
            return wrong(where)
    if not measures.is_null(gap := ~measures.union(rule)):
        return found("wrong", "It gives no label on $#1$.", measures.describe(gap))
    return EXACT


def excess_of_rule(rows: Any, solved: Solved) -> Number:
    analysis = solved.analysis
    return minus(risk_of(_decided(rows, solved), analysis.measures, analysis.costs), analysis.bayes_risk)


def _judge_region(condition: Condition, truth: Area, solved: Solved) -> Finding:
    measures, stated = solved.analysis.measures, _region(condition, solved)
    faults = (("It wrongly includes $#1$.", stated - truth.region), ("It leaves out $#1$.", truth.region - stated))
    parts = [(template, part if truth.free is None else part - truth.free) for template, part in faults]
    notes = [note(template, measures.describe(part)) for template, part in parts if not measures.is_null(part)]
    return wrong(*notes) if notes else EXACT


def _landmarks(regions: Sequence[Region], analysis: Analysis) -> list[Number]:
    """The sizes of the numbers that bound some regions."""
    tests = [test for region in regions for test in leaves(analysis.measures.describe(region))]
    ends = {side for test in tests if isinstance(test, Compare) for side in (test.left, test.right)}
    return [number(end * sign(end)) for end in sorted(ends, key=str) if not symbols_of(end) and not is_infinite(end)]


def _allowing_rounding(judge: Callable[[Any, Any, Solved], Finding]) -> Callable[[Outline, Any, Solved], Finding]:
    """x > 0.707 is a rounded x > 1/sqrt(2): it is right once each decimal is replaced by the end that it rounds."""

    def judged(outline: Outline, truth: Area | Optimal, solved: Solved) -> Finding:
        finding = judge(outline.content, truth, solved)
        decimals: list[Numeral] = []
        if finding.verdict == "wrong":
            outline.reread(decimals.append)
        if not decimals:
            return finding
        ends = _landmarks(truth.regions if isinstance(truth, Optimal) else [truth.region], solved.analysis)

        def unrounded(decimal: Numeral) -> Expr | None:
            near = [end for end in ends if closeness(decimal, end) == "rounded"]
            return expression(near[0]) if len(near) == 1 else None

        if any(map(unrounded, decimals)) and judge(outline.reread(unrounded), truth, solved).holds:
            return ROUNDED
        return finding

    return judged


def _read_rule(answer: Any, statement: Statement, truth: Any) -> Outline:
    def read(replace: answers.Replace | None = None) -> Any:
        return answers.read_rule(answer, scope_of(statement), statement.costs.decisions, replace)

    return Outline(read(), read)


def _read_region(answer: Any, statement: Statement, truth: Any) -> Outline:
    def read(replace: answers.Replace | None = None) -> Condition:
        return answers.read_region(answer, scope_of(statement), replace)

    return Outline(read(), read)


def _judge_formula(sides: Sequence[answers.Side], truth: Expr, solved: Solved) -> Finding:
    """A function of the features is right if it differs from the truth only with probability zero."""
    measures, variables = solved.analysis.measures, frozenset(solved.statement.space.features)
    for step, side in enumerate(sides, 1):
        gap = worked_out(side.value, solved.statement.values, variables) - expression(truth)
        if is_zero(gap):
            continue
        differs = measures.region(Compare(gap, "!=", S.Zero))
        if not measures.is_null(differs):
            if step > 1:
                return found("wrong", "Step #1 is false: #2 is not #3.", step - 1, sides[step - 2].text, side.text)
            return wrong(note("It differs from the right formula on $#1$.", measures.describe(differs)))
    return EXACT


WAYS = {
    "number": Way(_read_number, _judge_number),
    "numbers": Way(_read_numbers, _judge_numbers),
    "points": Way(_read_numbers, _judge_points),
    "label": Way(_read_label, _judge_label),
    "flag": Way(
        lambda answer, *_: answers.read_truth(answer), lambda flag, truth, _: EXACT if flag == truth else wrong()
    ),
    "region": Way(_read_region, _allowing_rounding(_judge_region)),
    "rule": Way(_read_rule, _allowing_rounding(_judge_rule)),
    "formula": Way(lambda answer, statement, _: answers.read_chain(answer, scope_of(statement)), _judge_formula),
}
