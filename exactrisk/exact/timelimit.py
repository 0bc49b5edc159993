"""A time limit on sympy's general solvers that works in any thread, with no second process."""

import ctypes
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

import mpmath

DEFAULT_SECONDS = 2.0
_SECONDS: ContextVar[float] = ContextVar("seconds", default=DEFAULT_SECONDS)

Result = TypeVar("Result")


class _OutOfTime(BaseException):
    """Not an Exception, which sympy would swallow."""


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Allow each call into sympy's general solvers this long. Zero leaves them out."""
    token = _SECONDS.set(seconds)
    try:
        yield
    finally:
        _SECONDS.reset(token)


def attempt(work: Callable[[], Result]) -> Result | None:
    """The result of `work`, or None if it fails or runs out of time."""
    seconds = _SECONDS.get()
    if seconds <= 0:
        return None
    results: list[Result] = []

    def run() -> None:
        try:
            try:
                results.append(work())
            except Exception:  # sympy's solvers give up by raising anything at all
                return
        except _OutOfTime:
            return

    digits = mpmath.mp.prec
    worker = threading.Thread(target=run, daemon=True)
    worker.start()
    try:
        worker.join(seconds)
    finally:
        if worker.is_alive():
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(worker.ident or 0), ctypes.py_object(_OutOfTime))
            worker.join(1)
            mpmath.mp.prec = digits
    return results[0] if results else None
