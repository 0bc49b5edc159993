"""Time limits that work in any thread, with no second process."""

import ctypes
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import AbstractContextManager, suppress
from contextvars import ContextVar, copy_context
from typing import TypeVar

import mpmath

from exactrisk.errors import Undecided
from exactrisk.exact.context import holding

DEFAULT_SECONDS = 2.0
_GLANCE = 0.02
_SECONDS: ContextVar[float] = ContextVar("seconds", default=DEFAULT_SECONDS)

Result = TypeVar("Result")


class _OutOfTime(BaseException):
    """Not an Exception, which sympy would swallow."""


def time_limit(seconds: float) -> AbstractContextManager[None]:
    """Allow each call into sympy's general solvers this long. Zero leaves them out."""
    return holding(_SECONDS, seconds)


class TooSlow(Undecided):
    """Some work ran out of time."""


def within(seconds: float, work: Callable[[], Result], message: str = "it took too long.") -> Result:
    """The result of `work`, which is stopped wherever it is once the time is up. Calls may nest."""
    outcome: Future[Result] = Future()
    context, digits = copy_context(), mpmath.mp.prec

    def run() -> None:
        with suppress(_OutOfTime):
            try:
                outcome.set_result(context.run(work))
            except Exception as error:
                outcome.set_exception(error)

    worker, end = threading.Thread(target=run, daemon=True), time.monotonic() + seconds
    worker.start()
    try:
        while worker.is_alive() and time.monotonic() < end:
            worker.join(_GLANCE)  # in short waits, so that this thread can be stopped too
    finally:
        # Inside one of FLINT's callbacks the interruption turns into some other error, so it may need repeating.
        stopped = worker.is_alive()
        for _ in range(50):
            if not worker.is_alive():
                break
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(worker.ident or 0), ctypes.py_object(_OutOfTime))
            worker.join(_GLANCE)
            mpmath.mp.prec = digits
    if stopped:
        raise TooSlow(message)
    return outcome.result()


def attempt(work: Callable[[], Result]) -> Result | None:
    """The result of a call into sympy's general solvers, or None if it fails or runs out of time."""
    try:
        return within(seconds, work) if (seconds := _SECONDS.get()) > 0 else None
    except Exception:  # they give up by raising anything at all
        return None
