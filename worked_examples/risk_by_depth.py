"""The exact risk of a fitted tree against its depth. Needs scikit-learn. Usage: python risk_by_depth.py [PICTURE]"""

import sys

from matplotlib.figure import Figure
from sklearn.tree import DecisionTreeClassifier

from exactrisk import Problem

law = {"distribution": {"x": "Uniform(0, 1)", "y": "Uniform(0, 1)"}, "eta": {"x > y": 0.85, "otherwise": 0.15}}
X, y = Problem(**law).sample(1000, seed=0)

depths, rows = range(1, 13), []
print("depth  leaves    risk  = Bayes + approximation + labels")
for depth in depths:
    tree = DecisionTreeClassifier(max_depth=depth, random_state=0).fit(X, y)
    solution = Problem(**law, tree=tree).solve()
    bayes, best, risk = map(float, (solution.bayes_risk, solution.majority_risk, solution.risk))
    rows.append((bayes, best - bayes, risk - best, 1 - tree.score(X, y)))
    print(f"{depth:5} {len(solution.cells):7}  {risk:.4f}   {bayes:.4f} {best - bayes:15.4f} {risk - best:8.4f}")

*parts, training = zip(*rows, strict=True)
figure = Figure(figsize=(6, 4), layout="constrained")
axes = figure.subplots()
names = ["Bayes risk", "approximation error", "wrong labels"]
axes.stackplot(depths, *parts, labels=names, colors=["0.85", "#6996c8", "#f0b070"])
axes.plot(depths, training, "k--", label="training error")
axes.set(xlabel="depth", ylabel="exact risk", xlim=(depths[0], depths[-1]))
axes.legend(loc="lower left")
figure.savefig(sys.argv[1] if len(sys.argv) > 1 else "risk_by_depth.png")
