"""Joins a cache hook that gets and later puts to kjit, which calls back while it holds the locks."""

from __future__ import annotations

import queue
import sys
import threading
from types import FrameType

from . import library
from .library import Files, Request


class Flight:
    """One request, on a thread of its own that holds the locks while the caller compiles.

    The hook is not told of a failure. But the function that asked has then ended without putting
    anything, so the thread watches for its frame to leave the caller's stack.
    """

    def __init__(self, request: Request, asker: FrameType) -> None:
        self._asker: FrameType | None = asker
        self._caller = threading.get_ident()
        self._answers: queue.SimpleQueue[Files | Exception | None] = queue.SimpleQueue()
        self._compiled: queue.SimpleQueue[Files] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._run, args=[request], daemon=True)
        self._thread.start()

    def wait(self) -> Files | None:
        """The stored files, or None if the caller is to compile them."""
        answer = self._answers.get()
        if isinstance(answer, Exception):
            raise answer
        return answer

    def finish(self, files: Files) -> None:
        """Returns once they are stored."""
        self._compiled.put(files)
        self._thread.join()

    def _run(self, request: Request) -> None:
        try:
            self._answers.put(library.cached(request, self._let_the_caller_compile))
        except Exception as error:
            self._answers.put(error)
        self._asker = None  # Its variables hold this object.

    def _let_the_caller_compile(self) -> Files | None:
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
