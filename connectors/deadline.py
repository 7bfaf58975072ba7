"""A deadline for a whole exchange. A socket's timeout starts again with each byte, so a trickle never meets it."""

from collections.abc import Callable
from concurrent.futures import Future
from threading import Thread
from typing import TypeVar

Result = TypeVar("Result")


def within(seconds: float, call: Callable[[], Result]) -> Result:
    """Raises TimeoutError when the time is up, and leaves the call behind."""
    outcome: Future[Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)

    # Python waits for an executor's threads at exit, but not for a daemon.
    Thread(target=run, daemon=True).start()
    return outcome.result(seconds)
