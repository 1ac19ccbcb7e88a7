"""Long work names its steps here, and whoever is listening shows them."""

from collections.abc import Callable
from contextvars import ContextVar

listener: ContextVar[Callable[[str, float], None] | None] = ContextVar("listener", default=None)


def step(description: str, share_done: float) -> None:
    if listen := listener.get():
        listen(description, share_done)
