"""The chapter's third example from Python, with the excess found in all three ways."""

from sympy.abc import x

from exactrisk import Problem, Uniform

solution = Problem(distribution=Uniform(0, 1), eta=x, cuts=[0.4]).solve()

for cell in solution.cells:
    print(f"{cell.region}: p = {cell.p}, q = {cell.q}, label {cell.label}")
print("risk", solution.risk, "and Bayes risk", solution.bayes_risk)
print("excess", solution.excess, "=", solution.excess_by_disagreement, "=", solution.excess_by_cells)
