"""Working through a long stream in flat memory."""

import heapq
import threading
from collections.abc import Callable, Generator, Iterable
from queue import Queue
from typing import Any, Generic, TypeVar

T = TypeVar("T")

_END = object()


def ahead(items: Iterable[T], count: int = 2) -> Generator[T, None, None]:
    """The same items, made by a thread of their own up to `count` before they are needed. Close it to stop that."""
    queue: Queue[tuple[Any, BaseException | None]] = Queue(count)
    closed = threading.Event()

    def make() -> None:
        iterator, failure = iter(items), None
        try:
            for item in iterator:
                queue.put((item, None))
                if closed.is_set():
                    break
            getattr(iterator, "close", lambda: None)()
        except BaseException as error:
            failure = error
        queue.put((_END, failure))

    threading.Thread(target=make, daemon=True).start()
    item: Any = None
    try:
        while True:
            item, failure = queue.get()
            if failure:
                raise failure
            if item is _END:
                return
            yield item
    except KeyboardInterrupt:  # the thread may be compiling kernels for a minute, so it is left behind
        item = _END
        raise
    finally:
        closed.set()
        while item is not _END:
            item, _ = queue.get()


class Spread(Generic[T]):
    """Between half of `most` and `most` items, evenly spread over however many are offered."""

    def __init__(self, most: int) -> None:
        self.items: list[T] = []
        self._most, self._stride, self._offered = most, 1, 0

    def offer(self, make: Callable[[], T]) -> None:
        """`make` is called only if the item is kept."""
        if self._offered % self._stride == 0 and len(self.items) >= self._most:
            self.items, self._stride = self.items[::2], 2 * self._stride
        if self._offered % self._stride == 0:
            self.items.append(make())
        self._offered += 1


class Worst(Generic[T]):
    """The `most` items with the lowest scores."""

    def __init__(self, most: int) -> None:
        self._heap: list[tuple[float, int, T]] = []
        self._most, self._offered = most, 0

    def offer(self, score: float, make: Callable[[], T]) -> None:
        """`make` is called only if the item is kept."""
        self._offered += 1
        if len(self._heap) < self._most:
            heapq.heappush(self._heap, (-score, -self._offered, make()))
        elif score < -self._heap[0][0]:
            heapq.heapreplace(self._heap, (-score, -self._offered, make()))

    @property
    def items(self) -> list[T]:
        """The lowest first."""
        return [item for _, _, item in sorted(self._heap, reverse=True)]
