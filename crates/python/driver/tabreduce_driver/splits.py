"""Reads a map task's input, which is one or more splits of files.

The input is a series of frames. Each starts with a line that holds a letter and the frame's length.
An `S` frame starts a split and has its fields, with zero bytes between them. An `L` frame has
complete lines of that split, each ended by LF.
"""

from __future__ import annotations

import os
from itertools import chain
from typing import IO, Any, Callable, Iterable, Iterator, TypeVar

from .failure import Failure, excerpt
from .settings import Function, Pair

T = TypeVar("T")


class Split:
    def __init__(self, fields: bytes) -> None:
        rank, file_id, name, path, start, length = fields.split(b"\0")
        # Splits are in input order when these are in byte order.
        self.rank = rank
        self.file_id = file_id.decode(errors="surrogateescape")
        self.name = name.decode(errors="replace")
        # The path is empty if the file is not on this machine.
        self.path = os.fsdecode(path)
        self.start = int(start)
        self.length = int(length)

    def export(self) -> None:
        """Sets the variables by which Hadoop would describe this split, unless it has."""
        if self.path:
            values = {"file": "file://" + self.path, "start": self.start, "length": self.length}
            for name, value in values.items():
                for prefix in "mapreduce_map_input_", "map_input_":
                    os.environ[prefix + name] = str(value)

    def locate(self, line: int) -> str:
        if self.start and not self.path:
            return f"{self.name} (the split from byte {self.start}), line {line}"
        return f"{self.name}, line {self._earlier_lines() + line}"

    def _earlier_lines(self) -> int:
        if not self.start:
            return 0
        # This encoding has one character for each byte, and every kind of line end counts.
        with open(self.path, encoding="latin-1", newline="") as file:
            offset = count = 0
            while offset <= self.start and (line := file.readline()):
                offset += len(line)
                count += 1
            return count


class SplitReader:
    """Yields the splits, and remembers which line is being mapped."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._next_split: Split | None = None
        self.split: Split | None = None
        self._number = 0
        self._line: Any = None
        self._has_line_numbers = True

    def __iter__(self) -> Iterator[Split]:
        while True:
            # A command need not have read all of its split.
            for _ in self.blocks():
                pass
            if self._next_split is None:
                return
            self.split, self._next_split = self._next_split, None
            self.split.export()
            yield self.split

    def blocks(self) -> Iterator[bytes]:
        """The rest of the current split."""
        while self._next_split is None and (header := self._stream.readline()):
            frame = self._stream.read(int(header[1:]))
            if header.startswith(b"S"):
                self._next_split = Split(frame)
            else:
                yield frame

    def lines(self, cut: Callable[[bytes], list[T]]) -> Iterator[T]:
        """The current split's lines, into which `cut` divides each block."""
        return chain.from_iterable(map(cut, self.blocks()))

    def map(
        self, mapper: Function, key: Any, lines: Iterable[Any], *, are_numbered: bool = True
    ) -> Iterator[Iterable[Pair] | None]:
        """Calls `mapper` for each of the current split's lines."""
        self._has_line_numbers = are_numbered
        self._number = 0
        for self._number, self._line in enumerate(lines, 1):
            yield mapper(key, self._line)
        self._line = None

    def strict_text_lines(self, block: bytes) -> list[str]:
        try:
            return block[:-1].decode().split("\n")
        except UnicodeDecodeError as error:
            assert self.split
            place = self.split.locate(self._number + block.count(b"\n", 0, error.start) + 1)
            raise Failure(
                f"{place}: this is not UTF-8; name the encoding, as in --encoding latin1, "
                "or accept stray bytes with --encoding utf-8"
            ) from None

    def place(self) -> str:
        if self.split is None:
            return ""
        if self._line is None:
            return f"on {self.split.name}"
        where = self.split.locate(self._number) if self._has_line_numbers else self.split.name
        return f"on {where}: {excerpt(self._line)}"

    def rank(self) -> bytes:
        return self.split.rank if self.split else b""


def byte_lines(block: bytes) -> list[bytes]:
    return block[:-1].split(b"\n")
