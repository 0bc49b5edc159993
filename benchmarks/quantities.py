"""The best tree on a grid, and the expected risk of labels learnt from a large sample."""

import random
from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from itertools import pairwise
from math import comb

from sympy import Expr

from benchmarks.harness import Row, timed, verify
from exactrisk import Problem

STEPS, DEPTH = 16, 3
CELLS, SAMPLES = 10, 1000


def _tree_by_fractions(a: int, b: int) -> Fraction:
    """The same dynamic programme as one would first write it, for eta = x^a y^b on the unit square."""

    @cache
    def best(left: int, right: int, low: int, high: int, depth: int) -> Fraction:
        ones = Fraction(
            (right ** (a + 1) - left ** (a + 1)) * (high ** (b + 1) - low ** (b + 1)),
            (a + 1) * (b + 1) * STEPS ** (a + b + 2),
        )
        found = [ones, Fraction((right - left) * (high - low), STEPS**2) - ones]
        if depth:
            d = depth - 1
            found += [best(left, c, low, high, d) + best(c, right, low, high, d) for c in range(left + 1, right)]
            found += [best(left, right, low, c, d) + best(left, right, c, high, d) for c in range(low + 1, high)]
        return min(found)

    return best(0, STEPS, 0, STEPS, DEPTH)


def _expected_risk_in_floats(edges: list[float]) -> float:
    """For eta = x: given m samples in a cell, the number of class 0 among them is binomial."""
    risk = 0.0
    for lo, hi in pairwise(edges):
        p, q = hi - lo, (lo + hi) / 2
        for m in range(SAMPLES // 2):
            chance = comb(SAMPLES, m) * p**m * (1 - p) ** (SAMPLES - m) if p**m > 1e-300 else 0
            zero = (
                sum(comb(m, k) * (1 - q) ** k * q ** (m - k) for k in range(m // 2 + 1, m + 1)) if chance > 1e-20 else 0
            )
            risk += chance * p * (zero * q + (1 - zero) * (1 - q))
    return risk


def run(rng: random.Random) -> Iterator[Row]:
    a, b = rng.randint(1, 2), rng.randint(1, 2)
    square = {"x": "Uniform(0, 1)", "y": "Uniform(0, 1)"}

    def tree() -> Expr | None:
        return Problem(distribution=square, eta=f"x^{a} y^{b}", search={"depth": DEPTH, "grid": STEPS}).solve().risk

    (ours, risk), (plain, right) = timed(tree), timed(lambda: _tree_by_fractions(a, b))
    verify(risk == right, "the risk of the best tree")
    yield Row(
        f"best tree of depth {DEPTH} on a {STEPS} × {STEPS} grid",
        ours,
        {"a Fraction loop given the masses": plain},
        budget=2,
    )

    cuts = [Fraction(100 * j + rng.randint(-20, 20), 100 * CELLS) for j in range(1, CELLS)]
    problem = {"distribution": "Uniform(0, 1)", "eta": "x", "cuts": cuts}
    ours, value = timed(lambda: Problem(**problem).solve().ask(f"expected_risk({SAMPLES})"))
    verify(abs(float(value) - _expected_risk_in_floats([0, *map(float, cuts), 1])) < 1e-11, "the expected risk")
    yield Row(f"expected_risk({SAMPLES}) on {CELLS} cells", ours, budget=2, note="an exact fraction")
