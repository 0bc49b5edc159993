"""Showing that long work is going on, on standard error and only on a terminal."""

import sys
import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")

_PATIENCE = 1.0
_INTERVAL = 0.2


def tracked(items: Sequence[Item], what: str) -> Iterator[Item]:
    """Each item in turn. Once that has taken a second a count appears, and it is wiped at the end."""
    stream, shown = sys.stderr, ""
    if stream is None or not stream.isatty():
        yield from items
        return
    due = time.monotonic() + _PATIENCE
    try:
        for done, item in enumerate(items):
            if (now := time.monotonic()) >= due:
                shown, due = f"{what}: {done:,} of {len(items):,}", now + _INTERVAL
                print(f"\r{shown}", end="", file=stream, flush=True)
            yield item
    finally:
        if shown:
            print(f"\r{' ' * len(shown)}\r", end="", file=stream, flush=True)
