"""python -m benchmarks.audit [COUNT] [--seed N]: solve random problems and compare them with mpmath to 25 digits."""

import argparse
import random
import signal
import sys
import time
import traceback
from collections import Counter
from multiprocessing import Pool
from pathlib import Path

from exactrisk import ExactRiskError, Problem

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from families import FAMILIES, disagreements, draw, mp

SLOW = 5


def _give_up(*_):
    raise TimeoutError


def trial(seed):
    drawn = draw(random.Random(seed), FAMILIES[seed % len(FAMILIES)])
    start = time.process_time()
    signal.signal(signal.SIGALRM, _give_up)
    signal.alarm(60)
    try:
        found = Problem(**drawn.keys).solve().to_dict(30)
    except ExactRiskError as error:
        return "refused", f"{seed} {drawn.keys}: {str(error)[:300]}"
    except Exception:
        return "crashed", f"{seed} {drawn.keys}: {traceback.format_exc(-3)}"
    finally:
        signal.alarm(0)
    seconds = time.process_time() - start
    if wrong := disagreements(drawn, found):
        with mp.workdps(45):  # the quadrature itself now and then misses the last digit
            wrong = disagreements(drawn, found)
    if wrong:
        return "wrong", f"{seed} {drawn.keys}: {wrong}"
    if seconds > SLOW:
        return "right but slow", f"{seed} {drawn.keys}: {seconds:.1f} s"
    return "right, in closed form" if found["bayes_risk"]["closed_form"] else "right, in named roots or integrals", ""


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", nargs="?", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=random.randrange(10**9), help="of the first problem")
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    counts = Counter()
    with Pool(options.jobs) as pool:
        for verdict, detail in pool.imap_unordered(trial, range(options.seed, options.seed + options.count)):
            counts[verdict] += 1
            if detail:
                print(verdict, detail, flush=True)
            if counts.total() % 100 == 0:
                print(dict(counts), file=sys.stderr, flush=True)
    print(f"seed {options.seed}:", ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common()))
    sys.exit(any(not verdict.startswith("right") for verdict in counts))
