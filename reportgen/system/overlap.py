"""Settings of the whole process that several threads may want at the same time."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any


class Overlapping:
    """A context that the first thread in applies, and the last one out undoes.

    Were each thread to save and restore the setting itself, one that started second and ended
    last would restore the first one's temporary value for good.
    """

    def __init__(self, apply: Callable[[], AbstractContextManager[Any]]) -> None:
        self._apply = apply
        self._lock = threading.Lock()
        self._users = 0
        self._undo = ExitStack()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._users:
                self._undo.enter_context(self._apply())
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._undo.close()
