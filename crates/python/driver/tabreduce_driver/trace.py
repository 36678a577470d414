"""`--explain`: keeps what each phase produced, as a person would write it."""

from __future__ import annotations

from contextlib import ExitStack
from typing import Any, Callable, Iterable, Iterator, TypeVar

from .settings import Settings

T = TypeVar("T")


def traced(items: Iterable[T], phase: str, settings: Settings) -> Iterable[T]:
    """Passes on pairs, or a protocol's lines."""
    return items if settings.trace is None else _record(items, settings.trace + phase)


def traced_result(
    to_line: Callable[[Any, Any], bytes], settings: Settings
) -> Callable[[Any, Any], bytes]:
    """Passes on the lines that a reducer's pairs become."""

    def record(key: Any, value: Any) -> bytes:
        (line,) = traced([to_line(key, value)], "reduce", settings)
        return line

    return to_line if settings.trace is None else record


def _record(items: Iterable[T], path: str) -> Iterator[T]:
    # Each line is written at once, since a failure ends the process without flushing anything.
    with ExitStack() as stack:
        file = None
        for item in items:
            file = file or stack.enter_context(open(path, "ab", buffering=0))
            file.write(_show(item) + b"\n")
            yield item


def _show(item: Any) -> bytes:
    if isinstance(item, bytes):
        return item
    key, value = item
    if isinstance(key, bytes) and isinstance(value, bytes):
        return value
    return f"{key!r}\t{value!r}".encode(errors="backslashreplace")
