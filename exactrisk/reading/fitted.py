"""A fitted scikit-learn tree as a partition with fixed labels. scikit-learn itself is never imported."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from flint import fmpq
from sympy import Expr, S, Symbol

from exactrisk import limits
from exactrisk.errors import InvalidProblem, suggest
from exactrisk.exact.numbers import Number, expression, number
from exactrisk.exact.signs import is_symbolic
from exactrisk.laws.columns import Column, Points
from exactrisk.laws.named import Mixture, Named, Truncated
from exactrisk.laws.stated import ByClasses, ByCounts, Independent, PmfFormula, PmfTable, Source, StatedLaw
from exactrisk.reading.scope import Scope
from exactrisk.regions.conditions import Among, Compare, Condition, leaves
from exactrisk.regions.partitions import Leaf, Split, Tree

_LEAF = -1


def _exact(value: Any) -> fmpq:
    return fmpq(*float(value).as_integer_ratio())


def effective_cut(threshold: float) -> tuple[fmpq, bool]:
    """Where `float32(x) <= threshold` stops holding for a real x, and whether it holds just there.

    x is rounded to a double and then to a single, each time to the nearest, with a tie going to the even one.
    """
    below = np.float32(threshold)
    if float(below) > threshold:
        below = np.nextafter(below, np.float32("-inf"))
    middle = (float(below) + float(np.nextafter(below, np.float32("inf")))) / 2
    is_even = not int(below.view(np.int32)) % 2
    return (_exact(middle) + _exact(math.nextafter(middle, math.inf if is_even else -math.inf))) / 2, is_even


def _atoms(law: StatedLaw | ByCounts, x: Symbol, axis: int) -> Iterator[Sequence[Any] | None]:
    """Lists that hold every value of x with positive probability; None stands for the integers."""
    match law:
        case ByCounts(points) | PmfTable(points):
            yield points.levels[x] if isinstance(points, Points) else [point[axis] for point in points]
        case Independent(laws):
            yield from _atoms(laws[axis], x, 0)
        case Mixture(parts):
            yield from (found for _, part in parts for found in _atoms(part, x, axis))
        case Truncated(whole):
            yield from _atoms(whole, x, axis)
        case Named() if law.kind != "density":
            yield None if law.kind == "integers" else [point for point, _ in law.atoms]
        case PmfFormula(_, support):
            listed = (test for test in leaves(support) if isinstance(test, Among) and x in test.features)
            yield from (None, [point[test.features.index(x)] for test in listed for point in test.points])


class _Feature:
    """Turns the thresholds on one feature into tests that put its atoms where `predict` does."""

    def __init__(self, x: Symbol, scope: Scope, source: Source) -> None:
        self.x, self.names = x, scope.categories.get(x)
        laws = (
            source.laws if isinstance(source, ByClasses) else [source if isinstance(source, ByCounts) else source.law]
        )
        found = [] if self.names else [part for law in laws for part in _atoms(law, x, scope.features.index(x))]
        self.is_whole = any(part is None for part in found)
        lists = [part if isinstance(part, Column) else list(map(number, part)) for part in found if part]
        self.is_unknown = any(is_symbolic(at) for part in lists if not isinstance(part, Column) for at in part)
        self.atoms = [] if self.is_unknown else [Column.of(part).ranked()[0] for part in lists]

    def _is_moved(self, exact: fmpq, cut: Number, closed: bool) -> bool:
        """Whether the cast to float32 takes some atom across the threshold."""
        moved = (atoms.below(exact, inclusive=True) != atoms.below(cut, inclusive=closed) for atoms in self.atoms)
        return self.is_unknown or (self.is_whole and exact.floor() != cut.floor()) or any(moved)

    def test(self, threshold: float) -> Condition:
        if self.names:
            return Among((self.x,), tuple((name,) for code, name in enumerate(self.names) if code <= threshold))
        bound: Expr = S.Infinity * int(np.sign(threshold)) if math.isinf(threshold) else expression(_exact(threshold))
        if (self.atoms or self.is_whole or self.is_unknown) and abs(threshold) < float(np.finfo(np.float32).max):
            cut, closed = effective_cut(threshold)
            if self._is_moved(_exact(threshold), cut, closed):
                return Compare(self.x, "<=" if closed else "<", expression(cut))
        return Compare(self.x, "<=", bound)


def _features(model: Any, scope: Scope) -> Sequence[Symbol]:
    """The problem's feature for each column that the tree was fitted on."""
    names = [x.name for x in scope.features]
    if hasattr(model, "feature_names_in_"):
        for name in model.feature_names_in_:
            if scope.find(str(name)) not in scope.features:
                raise InvalidProblem(f"it was fitted on {name}, which is not a feature. {suggest(str(name), names)}")
        return [scope.find(str(name)) for name in model.feature_names_in_]
    if model.n_features_in_ != len(names):
        raise InvalidProblem(
            f"it was fitted on {model.n_features_in_} columns, but the features are {', '.join(names)}."
        )
    return scope.features


def _label(value: Any, classes: Sequence[str]) -> str:
    value = value.item() if isinstance(value, np.generic) else value
    whole = isinstance(value, bool | float) and value == int(value) and str(value) not in classes
    if (name := str(int(value) if whole else value)) not in classes:
        raise InvalidProblem(f"it was fitted on the label {name}, which is not a class. {suggest(name, classes)}")
    return name


def read_fitted(model: Any, scope: Scope, classes: Sequence[str], source: Source) -> Tree:
    """`x <= threshold` goes left, and each leaf keeps the label that `predict` gives it."""
    if not (hasattr(model, "predict_proba") and hasattr(model, "get_n_leaves")):
        raise InvalidProblem(f"a DecisionTreeClassifier is needed, not a {type(model).__name__}.")
    if not hasattr(model, "tree_"):
        raise InvalidProblem("it has not been fitted. Call its fit method first.")
    if model.n_outputs_ != 1:
        raise InvalidProblem(f"it predicts {model.n_outputs_} outputs, but a problem has one label.")
    tree, labels = model.tree_, [_label(value, classes) for value in model.classes_]
    limits.enforce(int(tree.max_depth), limits.TREE_DEPTH, "levels in a tree")
    limits.enforce(int(tree.n_leaves), limits.CELLS, "leaves")
    features = [_Feature(x, scope, source) for x in _features(model, scope)]
    left, right, column, threshold, best = (
        array.tolist()
        for array in (tree.children_left, tree.children_right, tree.feature, tree.threshold, tree.value[:, 0].argmax(1))
    )

    def node(index: int) -> Leaf | Split:
        if left[index] == _LEAF:
            return Leaf(labels[best[index]])
        return Split(features[column[index]].test(threshold[index]), node(left[index]), node(right[index]))

    return Tree(node(0))
