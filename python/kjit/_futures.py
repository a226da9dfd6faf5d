"""The threads behind `Template.submit`.

They are daemons, unlike an executor's, so that the program's exit cancels their compiles and doesn't wait for them.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import Future
from typing import Any, TypeVar

T = TypeVar("T")


class KernelFuture(Future[T]):
    """A future that `asyncio` can await as it is."""

    def __await__(self) -> Generator[Any, None, T]:
        import asyncio  # It is slow to import, and loaded already if anything awaits.

        return asyncio.wrap_future(self).__await__()


class _Queue:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.waiting: deque[tuple[Future[Any], Callable[[], Any]]] = deque()
        self.threads = 0

    def add(self, future: Future[T], work: Callable[[], T]) -> None:
        with self.lock:
            # Half of them may be waiting for another process or machine.
            if self.threads < 2 * (os.cpu_count() or 1):
                threading.Thread(target=self.serve, name="kjit", daemon=True).start()
                self.threads += 1
            self.waiting.append((future, work))

    def serve(self) -> None:
        while True:
            with self.lock:
                if not self.waiting:
                    self.threads -= 1
                    return
                future, work = self.waiting.popleft()
            if future.set_running_or_notify_cancel():
                try:
                    result = work()
                except Exception as error:
                    future.set_exception(error)
                else:
                    future.set_result(result)


_queue = _Queue()
os.register_at_fork(after_in_child=_queue.__init__)  # type: ignore[misc]


def submit(work: Callable[[], T]) -> KernelFuture[T]:
    future: KernelFuture[T] = KernelFuture()
    _queue.add(future, work)
    return future
