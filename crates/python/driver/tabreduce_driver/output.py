"""Writes a step's result."""

from __future__ import annotations

from typing import IO, Any, Callable, Iterable

from .batches import Group
from .failure import blaming, excerpt
from .settings import Function


def write_lines(lines: Iterable[bytes], out: IO[bytes], key: Callable[[], bytes] | None) -> None:
    """Writes lines, each after the key by which it is merged with the other tasks', if any."""
    for line in lines:
        out.write(_keyed(key(), line) if key else line + b"\n")


def write_reduced(
    reducer: Function,
    groups: Iterable[Group],
    as_values: Callable[[Iterable[Any]], Iterable[Any]],
    to_line: Callable[[Any, Any], bytes],
    out: IO[bytes],
    is_keyed: bool,
) -> None:
    """Calls the reducer for each key, and writes what it yields."""
    write = out.write
    encoded = key = None
    with blaming("the reducer", lambda: "" if encoded is None else f"on the key {excerpt(key)}"):
        for encoded, key, values in groups:
            for first, second in reducer(key, as_values(values)) or ():
                line = to_line(first, second)
                if not is_keyed:
                    write(line + b"\n")
                elif 10 in line or 13 in line:
                    write(_keyed(encoded, line))
                else:
                    write(b"\t".join((encoded, line + b"\n")))


def _keyed(key: bytes, text: bytes) -> bytes:
    """Hadoop ends a line at a CR too, and every line needs its key."""
    return b"".join(b"%b\t%b\n" % (key, line) for line in (text + b"\n").splitlines())
