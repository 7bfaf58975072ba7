"""Turns Ctrl-C, SIGTERM and SIGHUP into one exception, so that a command cleans up and says what it had done."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from types import FrameType

_STOPPING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Stopped(BaseException):
    """No `Exception`, so that nothing takes it for a failure of its own and goes on."""

    def __init__(self, number: int) -> None:
        super().__init__(f"stopped by {signal.Signals(number).name}")
        self.status = 128 + number  # as a shell reports it


def _stop(number: int, _: FrameType | None) -> None:
    raise Stopped(number)


@contextmanager
def stopping_on_signals() -> Iterator[None]:
    """Dagster sets handlers of its own, with an exception that names no signal. Python's wakeup pipe still does."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    with ExitStack() as cleanup:
        received, wakeup = os.pipe()
        for end in (received, wakeup):
            os.set_blocking(end, False)
            cleanup.callback(os.close, end)
        cleanup.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(wakeup, warn_on_full_buffer=False))
        for each in _STOPPING:
            cleanup.callback(signal.signal, each, handler := signal.getsignal(each))
            if handler != signal.SIG_IGN:  # as under nohup
                signal.signal(each, _stop)
        try:
            yield
        except SystemExit:
            raise
        except BaseException as error:
            if not (number := _first_stop(received)):
                raise
            stopped = Stopped(number)
            stopped.__notes__ = getattr(error, "__notes__", [])
            raise stopped from error


def is_a_stop(error: BaseException) -> bool:
    """During a query, DuckDB raises an error of its own in place of the handler's."""
    return not isinstance(error, Exception) or (isinstance(error, RuntimeError) and str(error) == "Query interrupted")


def _first_stop(pipe: int) -> int | None:
    with suppress(BlockingIOError):
        return next((number for number in os.read(pipe, 4096) if number in _STOPPING), None)
    return None
