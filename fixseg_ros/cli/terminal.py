"""What the command prints, and how it hears Ctrl-C."""

import signal
import sys
import threading
import time
from collections.abc import Sequence
from typing import TextIO


def say(text: str, stream: TextIO | None = None) -> None:
    """Print text in which a topic's or file's name cannot steer the terminal."""
    plain = "".join(c if c.isprintable() or c == "\n" else c.encode("unicode_escape").decode() for c in text)
    stream = stream or sys.stdout
    encoding = stream.encoding or "utf-8"
    print(plain.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


def complain(text: str, kind: str = "") -> None:
    """One line on standard error."""
    say(f"fixseg: {kind}{': ' * bool(kind)}{text}".replace("\n", "\\n"), sys.stderr)


def say_table(rows: Sequence[Sequence[str]]) -> None:
    """Columns that line up."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        say("  " + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


class Progress:
    """A watcher for a `with` statement. It shows the frames done, and asks to stop after SIGINT or SIGTERM.

    Until the first result there is nothing to keep, so a signal ends the work at once.
    """

    def __init__(self, name: str = "") -> None:
        self._name = f"{name}: " * bool(name)
        self._rewrites = sys.stderr.isatty() and not name  # named ones share the terminal with others
        self._working = self._stopping = False
        self._shown = 0.0
        self._signals = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()

    def __enter__(self) -> "Progress":
        self._before = [signal.signal(number, self._hear) for number in self._signals]
        if self._rewrites:
            print("starting (the first run after installing compiles kernels)", end="", file=sys.stderr, flush=True)
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in zip(self._signals, self._before, strict=True):
            signal.signal(number, signal.SIG_IGN if self._stopping else handler)
        if self._rewrites:
            print("\r\033[K", end="", file=sys.stderr, flush=True)

    def __call__(self, done: int, expected: int) -> bool:
        if not self._working or time.monotonic() - self._shown > (0.1 if self._rewrites else 5):
            self._working, self._shown = True, time.monotonic()
            share = min(done / max(expected, 1), 1)
            text = f"{self._name}[{'#' * round(30 * share):<30}] {done}/{expected}"
            if self._rewrites:
                print(f"\r{text}\033[K", end="", file=sys.stderr, flush=True)
            else:
                say(text, sys.stderr)
        return not self._stopping

    def _hear(self, *_: object) -> None:
        first, self._stopping = not self._stopping, True
        if first and not self._working:
            raise KeyboardInterrupt
