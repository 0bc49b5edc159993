"""Several features: a grid against plain sympy, a fitted tree against simulation, and long tables."""

import csv
import subprocess
import sys
import tempfile
from fractions import Fraction
from itertools import pairwise, product
from pathlib import Path

import numpy as np
import sympy
from sklearn.tree import DecisionTreeClassifier

from benchmarks.harness import Row, timed, verify
from exactrisk import Problem

SQUARE = {"x": "Uniform(0, 1)", "y": "Uniform(0, 1)"}
MEMORY = """
import resource, sys
from exactrisk import Problem
solution = Problem(table=sys.argv[1], cuts={"x": [0.25, 0.5, 0.75], "y": [0.5]}).solve()
solution.excess
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def grid():
    x, y = sympy.symbols("x y")
    edges = [sympy.Rational(k, 32) for k in range(33)]

    def plain():
        risk = 0
        for xs, ys in product(pairwise(edges), repeat=2):
            p, one = (sympy.integrate(f, (x, *xs), (y, *ys)) for f in (sympy.S.One, (x + y) / 2))
            risk += min(one, p - one)
        return risk

    def ours():
        solution = Problem(distribution=SQUARE, eta="(x + y)/2", cuts={"x": edges[1:-1], "y": edges[1:-1]}).solve()
        return solution.risk, solution.excess

    (seconds, (risk, _)), (theirs, truth) = timed(ours, 5), timed(plain, 1)
    verify(risk == truth, "the risk of the grid")
    return Row("32 × 32 grid, with the Bayes risk", seconds, {"sympy": theirs}, {"sympy": 100})


def fitted(name, law, draw, rng):
    """The simulation draws with NumPy directly. Four digits means a standard error of half a unit in the fourth."""
    tree = DecisionTreeClassifier(max_leaf_nodes=1000, random_state=0).fit(*draw(20_000, rng))

    def ours():
        solution = Problem(**law, tree=tree).solve()
        return float(solution.risk), solution.bayes_risk, solution.majority_risk

    seconds, (risk, *_) = timed(ours, 2)
    batches = int(np.ceil(risk * (1 - risk) / 5e-5**2 / 10**6))
    draws = (draw(10**6, rng) for _ in range(batches))
    theirs, estimate = timed(lambda: np.mean([np.mean(tree.predict(X) != y) for X, y in draws]), 1)
    verify(abs(estimate - risk) < 5 * 5e-5, f"the risk of the tree on {name}")
    task = f"fitted tree of {tree.get_n_leaves():,} leaves, {name}"
    return Row(task, seconds, {"simulation": theirs}, {"simulation": 1}, note=f"{batches} million draws")


def on_square(n, rng):
    X = rng.random((n, 2))
    return X, (rng.random(n) < X.mean(axis=1)).astype(int)


def normals(correlation):
    cov = [[1, correlation], [correlation, 1]]
    classes = {k: {"prior": "1/2", "distribution": f"Normal([{k}, {k}], cov={cov})"} for k in (0, 1)}

    def draw(n, rng):
        y = rng.integers(2, size=n)
        return rng.standard_normal((n, 2)) @ np.linalg.cholesky(cov).T + y[:, None], y

    return {"classes": classes}, draw


def write_table(path, rows, rng):
    """Every point is distinct, and the probabilities add up to exactly 1."""
    places = rng.choice(10**12, size=rows, replace=False)
    weights = rng.multinomial(10**9, np.full(rows, 1 / rows))
    with path.open("w") as file:
        file.write("x,y,p,eta\n")
        for at, weight, eta in zip(places.tolist(), weights.tolist(), rng.integers(1000, size=rows), strict=True):
            file.write(f"0.{at // 10**6:06},0.{at % 10**6:06},0.{weight:09},0.{eta:03}\n")


def table(path, rng):
    write_table(path, 200_000, rng)

    def plain():
        bayes, cells, half = Fraction(0), {}, Fraction(1, 2)
        with path.open(newline="") as file:
            rows = csv.reader(file)
            next(rows)
            for x, y, p, eta in (map(Fraction, row) for row in rows):
                one = p * eta
                bayes += min(one, p - one)
                cell = cells.setdefault((x < half, y < half), [0, 0])
                cell[0] += p - one
                cell[1] += one
        return bayes, sum(map(min, cells.values()))

    def ours():
        solution = Problem(table=path, cuts={"x": [0.5], "y": [0.5]}).solve()
        return solution.bayes_risk, solution.risk

    (seconds, found), (theirs, truth) = timed(ours), timed(plain, 2)
    verify(found == truth, "the risks of the table")
    return Row("table of 200,000 rows", seconds, {"csv and Fraction": theirs}, {"csv and Fraction": 4})


def memory(path, rng):
    write_table(path, 1_000_000, rng)
    seconds, peak = timed(lambda: int(subprocess.check_output([sys.executable, "-c", MEMORY, path])), 1)
    verify(peak < 500e6, f"a million rows took {peak / 1e6:.0f} MB")
    return Row("table of 1,000,000 rows, in a new process", seconds, note=f"peak memory {peak / 1e6:.0f} MB")


def run(rng):
    generator = np.random.default_rng(rng.getrandbits(32))
    with tempfile.TemporaryDirectory() as folder:
        yield memory(Path(folder, "long.csv"), generator)
        yield table(Path(folder, "table.csv"), generator)
    yield grid()
    yield fitted("a uniform square", {"distribution": SQUARE, "eta": "(x + y)/2"}, on_square, generator)
    yield fitted("independent normals", *normals(0), generator)
    yield fitted("correlated normals", *normals(0.5), generator)
