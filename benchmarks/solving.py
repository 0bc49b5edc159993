"""One feature: against the obvious sympy script, a tuned one, and Giac and Maxima where they are installed."""

import shutil
import subprocess
import tempfile
import tracemalloc
from fractions import Fraction
from itertools import pairwise

import sympy as sp
from sympy.abc import x

from benchmarks.harness import Row, timed, verify
from exactrisk import Problem, Uniform

HALF = sp.Rational(1, 2)


def results(solution):
    return solution.risk, solution.bayes_risk, solution.excess


def plain(g0, g1, edges):
    """What one would write first: integrate on each cell, and between the crossings that solve finds."""

    def risk(points):
        return sum(sp.Min(*(sp.integrate(g, (x, a, b)) for g in (g0, g1))) for a, b in pairwise(points))

    crossings = sorted(r for r in sp.solve(g1 - g0, x) if r.is_real and edges[0] < r < edges[-1])
    return risk(edges), risk([edges[0], *crossings, edges[-1]])


def tuned(density, eta, edges):
    """One Poly antiderivative for each class, evaluated once at each cut."""
    f, g1 = sp.Poly(density, x, domain="QQ"), sp.Poly(density * eta, x, domain="QQ")
    primitives = (f - g1).integrate(), g1.integrate()

    def risk(points):
        values = [[primitive.eval(point) for primitive in primitives] for point in points]
        return sp.Add(*[min(b[0] - a[0], b[1] - a[1]) for a, b in pairwise(values)])

    crossings = [r for r in sp.Poly(2 * eta - 1, x).real_roots() if edges[0] < r < edges[-1]]
    return risk(edges), risk([edges[0], *crossings, edges[-1]])


def algebra_systems(g0, g1, edges):
    """Seconds for the partition's risk alone in each installed system, less its start-up. Wrong answers count too."""
    f0, f1, points = (str(part).replace("**", "^") for part in (g0, g1, list(edges)))
    scripts = {
        "Giac": (
            ["giac"],
            f"c:={points}:;F:=int({f0},x):;G:=int({f1},x):;v:=map(c,t->[subst(F,x=t),subst(G,x=t)]):;r:=0:;"
            "for(j:=0;j<size(c)-1;j++){r:=r+min(v[j+1][0]-v[j][0],v[j+1][1]-v[j][1])}:;r;\n",
        ),
        "Maxima": (
            ["maxima", "--very-quiet"],
            f"display2d:false$c:{points}$F:integrate(expand({f0}),x)$G:integrate(expand({f1}),x)$"
            'v:map(lambda([t],subst(t,x,[F,G])),c)$apply("+",map(lambda([a,b],lmin(b-a)),rest(v,-1),rest(v)));\n',
        ),
    }
    for name, (command, script) in scripts.items():
        if shutil.which(command[0]):
            runs = (timed(lambda s=s, c=command: _ran(c, s), 2) for s in (script, "1;\n"))
            (seconds, output), (start_up, _) = runs
            yield name, max(seconds - start_up, 1e-3), output


def _ran(command, script):
    with tempfile.TemporaryDirectory() as folder:
        return subprocess.run(command, input=script, capture_output=True, text=True, timeout=600, cwd=folder).stdout


def two_cells(rng):
    problems = []
    for _ in range(40):
        a, b, c = (sp.Rational(rng.randint(1, 32), 97) for _ in range(3))
        problems.append((a + b * x + c * x**2, sp.Rational(rng.randint(1, 88), 89)))
    ours, found = timed(
        lambda: [results(Problem(distribution=Uniform(0, 1), eta=e, cuts=[c]).solve()) for e, c in problems]
    )
    theirs, right = timed(lambda: [plain(1 - e, e, [0, c, 1]) for e, c in problems], 2)
    verify(
        all(
            abs(sp.N(a - b, 30, chop=True)) < 1e-25
            for f, r in zip(found, right, strict=True)
            for a, b in zip(f, r, strict=False)
        ),
        "two cells",
    )
    return Row("40 different two-cell problems", ours, {"plain sympy": theirs}, {"plain sympy": 10})


def many_cells(rng, count, peers):
    edges = [sp.Rational(k, 10**7) for k in (0, *sorted(rng.sample(range(1, 10**7), count - 1)), 10**7)]
    density, eta = 12 * x * (1 - x) ** 2, 10 * x**3 - 15 * x**4 + 6 * x**5

    def solve():
        return results(Problem(density=density, support="[0, 1]", eta=eta, cuts=edges[1:-1]).solve())

    ours, found = timed(solve)
    row = Row(f"{count:,} cells, degree 8", ours)
    row.peers["tuned sympy"], right = timed(lambda: tuned(density, eta, edges), 2 if peers else 1)
    row.goals["tuned sympy"] = 2
    verify(found[:2] == right, row.task)
    for name, seconds, output in algebra_systems(density * (1 - eta), density * eta, edges) if peers else ():
        row.peers[
            name + ("" if str(found[0]) in "".join(output.replace("\\", "").split()) else " (no right answer)")
        ] = seconds
    tracemalloc.start()
    solve()
    row.note = f"{tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB allocated"
    tracemalloc.stop()
    return row


def many_atoms(rng, count):
    counts = {k: [rng.randint(0, 99), rng.randint(1, 99)] for k in range(count)}
    cuts = list(range(100, count, 100))

    def loop():
        whole = sum(map(sum, counts.values()))
        masses = [[sp.Rational(n, whole) for n in row] for row in counts.values()]
        cells = (masses[a:b] for a, b in pairwise([0, *cuts, count]))
        return sp.Add(*[min(sp.Add(*column) for column in zip(*cell, strict=True)) for cell in cells]), sp.Add(
            *map(min, masses)
        )

    ours, found = timed(lambda: results(Problem(counts=counts, cuts=cuts).solve()), 2)
    theirs, right = timed(loop, 1)
    verify(found[:2] == right, "atoms")
    return Row(f"{count:,} atoms", ours, {"sympy rationals": theirs})


def normals(rng):
    mean, sd = Fraction(rng.randint(1, 8), 4), rng.randint(2, 3)
    cuts = [sp.Rational(k, 4) for k in sorted(rng.sample(range(-16, 17), 15))]
    densities = [sp.exp(-((x - m) ** 2) / (2 * s**2)) / (s * sp.sqrt(2 * sp.pi)) for m, s in ((0, 1), (mean, sd))]
    theirs, right = timed(lambda: plain(densities[0] / 2, densities[1] / 2, [-sp.oo, *cuts, sp.oo]), 1)
    named = [{"distribution": "Normal(0, 1)"}, {"distribution": f"Normal({mean}, sd={sd})"}]
    for how, laws in (("named", named), ("typed", [{"density": f} for f in densities])):
        classes = {k: {"prior": HALF, **law} for k, law in enumerate(laws)}
        ours, found = timed(lambda classes=classes: results(Problem(classes=classes, cuts=cuts).solve()), 5)
        verify(all(abs(sp.N(a - b, 30, chop=True)) < 1e-25 for a, b in zip(found, right, strict=False)), "normals")
        yield Row(
            f"two normals of unequal variance, 16 cells, {how}", ours, {"plain sympy": theirs}, {"plain sympy": 50}
        )


def run(rng):
    yield two_cells(rng)
    yield many_cells(rng, 10_000, peers=True)
    yield many_cells(rng, 100_000, peers=False)
    yield from (many_atoms(rng, count) for count in (10_000, 100_000))
    yield from normals(rng)
