"""The command, start-up included: every feature and writer, on small and large input."""

import json
import os
import subprocess
import sys
import tempfile
from fractions import Fraction
from pathlib import Path

from benchmarks.harness import Row, timed, verify

EXAMPLES = Path(__file__).parents[1] / "worked_examples"
CHAPTER = EXAMPLES / "chapter_3_crossing_cell.toml"


def run(rng):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # An installed package has its bytecode, so the first of each task's runs may write it.
        environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder / "bytecode")}

        def python(*words, repeats=3):
            command = [sys.executable, *map(str, words)]
            seconds, done = timed(lambda: subprocess.run(command, capture_output=True, env=environment), repeats)
            verify(done.returncode == 0, f"{command}: {done.stderr}")
            return seconds, done.stdout.decode()

        def command(task, *words, shows="", repeats=3):
            seconds, output = python("-m", "exactrisk", *words, repeats=repeats)
            verify(shows in "".join(output.split()), task)
            return Row(f"command: {task}", seconds), output

        row, _ = command("the chapter's example", "solve", CHAPTER, shows="13/50", repeats=9)
        row.peers["import sympy"], row.goals["import sympy"] = python("-c", "import sympy", repeats=9)[0], 1 / 1.5
        yield row
        yield command("--help", "--help", shows="examples")[0]
        for format in ("json", "latex", "markdown", "html"):
            yield command(f"the same as {format}", "solve", CHAPTER, "--format", format, shows="0.26")[0]
        yield command("check", "check", CHAPTER, shows="5of5")[0]
        yield command("parameters", "vary", EXAMPLES / "free_prior.toml", "--maximize", "bayes_risk", shows="√37")[0]
        square = '--distribution={x = "U(0,1)", y = "U(0,1)"}', "--eta=(x+y)/2"
        yield command("two features", "solve", *square, "--cuts={x = [0.5], y = [0.5]}", shows="3/8")[0]
        yield command("search", "solve", *square, "--search={depth = 2, grid = 8}", shows="1/3")[0]

        rows = [(rng.randrange(100), rng.randrange(2)) for _ in range(200_000)]
        (folder / "rows.csv").write_text("x,label\n" + "".join(f"{x},{y}\n" for x, y in rows))
        ones = sum(y for _, y in rows)
        risk = Fraction(min(ones, len(rows) - ones), len(rows))
        yield command("200,000 rows", "solve", "--table", folder / "rows.csv", "--cuts=[]", shows=str(risk))[0]

        for count in (1_000, 10_000):
            cuts = [k for k in sorted(rng.sample(range(1, 10**6), count - 2)) if k != 500_000]
            listed = [f"0.{k:06}" for k in sorted([*cuts, 500_000])]
            (folder / "cells.toml").write_text(f'distribution = "U(0, 1)"\neta = "x"\ncuts = [{", ".join(listed)}]')
            row, output = command(
                f"{count:,} cells as JSON", "solve", folder / "cells.toml", "--format=json", repeats=2
            )
            verify(json.loads(output)["risk"]["exact"] == "1/4", row.task)
            yield row

        (many := folder / "many").mkdir()
        means = [rng.randint(1, 400) for _ in range(200)]
        for index, mean in enumerate(means):
            laws = (
                f'classes.{k} = {{ prior = 0.5, distribution = "N({m}/100, 1)" }}\n' for k, m in enumerate((0, mean))
            )
            (many / f"{index:03}.toml").write_text("cuts = [1]\n" + "".join(laws))
        row, output = command("200 files of two normals", "solve", many, "--format=json", repeats=1)
        found = [Fraction(one["boundary"][0]["exact"]) for one in json.loads(output)]
        verify(found == [Fraction(mean, 200) for mean in means], row.task)
        yield row
