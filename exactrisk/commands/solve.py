"""exactrisk solve"""

from __future__ import annotations

import argparse
import sys
from typing import TYPE_CHECKING, Any

from exactrisk.commands import inputs

if TYPE_CHECKING:
    from exactrisk.solution import Solution

SUMMARY = "derive the risks of problems"
EXAMPLES = """\
  exactrisk solve --distribution "Uniform(0,1)" --eta x --cuts 0.4
  exactrisk solve problem.toml --format json --digits 30
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=["json"], default="json")


def _json(solution: Solution, options: argparse.Namespace) -> Any:
    return solution.to_dict(options.digits or 15)


def run(options: argparse.Namespace) -> int:
    from exactrisk.writing.json import dumps

    done = list(inputs.each(_json, options))
    if status := inputs.worst([one.status for one in done]):
        return status
    sys.stdout.write(dumps([one.result for one in done] if len(done) > 1 else done[0].result))
    return 0
