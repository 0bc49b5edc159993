"""python -m benchmarks [SUITE ...] [--seed N]: time every feature, verify each answer, and print a table."""

import argparse
import importlib
import random
from pathlib import Path

HERE = Path(__file__).parent
SUITES = sorted(path.stem for path in HERE.glob("[a-z]*.py") if "\ndef run(" in path.read_text("utf-8"))


def seconds(value: float) -> str:
    return f"{value * 1000:.3g} ms" if value < 0.9995 else f"{value:.3g} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of: {', '.join(SUITES)}")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="default: a new one")
    options = parser.parse_args()
    print(f"seed {options.seed}\n\n| task | exactrisk | beside it | |\n|---|---|---|---|")
    for name in options.suites or SUITES:
        for row in importlib.import_module(f"benchmarks.{name}").run(random.Random(options.seed)):
            peers = "; ".join(f"{peer} {seconds(time)} ({time / row.ours:.3g}x)" for peer, time in row.peers.items())
            notes = "; ".join(filter(None, [row.note, *(f"MISSES {goal}" for goal in row.misses)]))
            print(f"| {row.task} | {seconds(row.ours)} | {peers} | {notes} |", flush=True)


main()
