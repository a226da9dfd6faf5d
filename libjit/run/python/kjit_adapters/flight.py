"""Joins a cache hook that gets and later puts to kjit, which calls back while it holds the locks."""

from __future__ import annotations

import atexit
import os
import queue
import sys
import threading
from types import FrameType

from . import library
from .library import Files, Request

compiling: set[Flight] = set()
os.register_at_fork(after_in_child=compiling.clear)


@atexit.register
def abandon_all() -> None:
    """Releases their locks while their threads can still run."""
    for flight in list(compiling):
        flight.finish(None)


def is_on_a_real_thread() -> bool:
    """Under gevent or eventlet, a flight could neither wait beside its caller nor watch it."""
    return threading.get_ident() in sys._current_frames()


class Flight:
    """One request, on a thread of its own that holds the locks while the caller compiles.

    The hook is not told of a failure. But the function that asked has then ended without putting
    anything, so the thread watches for its frame to leave the caller's stack.
    """

    def __init__(self, request: Request, asker: FrameType) -> None:
        self._asker: FrameType | None = asker
        self._caller = threading.get_ident()
        self._answers: queue.SimpleQueue[Files | Exception | None] = queue.SimpleQueue()
        self._compiled: queue.SimpleQueue[Files | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._run, args=[request], daemon=True)
        self._thread.start()

    def wait(self) -> Files | None:
        """The stored files, or None if the caller is to compile them."""
        answer = self._answers.get()
        if isinstance(answer, Exception):
            raise answer
        return answer

    def finish(self, files: Files | None) -> None:
        """Returns once they are stored. None stands for a failure."""
        self._compiled.put(files)
        self._thread.join()

    def _run(self, request: Request) -> None:
        try:
            self._answers.put(library.cached(request, self._let_the_caller_compile))
        except Exception as error:
            self._answers.put(error)
        compiling.discard(self)
        self._asker = None  # Its variables hold this object.

    def _let_the_caller_compile(self) -> Files | None:
        compiling.add(self)
        self._answers.put(None)
        while self._is_asker_running():
            try:
                return self._compiled.get(timeout=0.05)
            except queue.Empty:
                continue
        return None

    def _is_asker_running(self) -> bool:
        frame: FrameType | None = sys._current_frames().get(self._caller)
        while frame is not None and frame is not self._asker:
            frame = frame.f_back
        return frame is not None
