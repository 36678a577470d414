"""Checks that our output says what a peer's says."""

import json
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

Lines = Iterable[bytes]


@dataclass(frozen=True)
class Check:
    # Whether two lines whose bytes differ agree all the same.
    alike: Callable[[bytes, bytes], bool] = lambda ours, theirs: False
    # Puts the peer's output in our format.
    rewrite: Callable[[Lines], Lines] = lambda lines: lines

    def difference(self, ours: Path, theirs: Path) -> str | None:
        pairs = zip_longest(read(ours), self.rewrite(read(theirs)), fillvalue=b"")
        for number, (a, b) in enumerate(pairs, 1):
            if a != b and not (a and b and self.alike(a, b)):
                return f"line {number} is {a[:60]!r}, not {b[:60]!r}"
        return None


def read(output: Path) -> Iterator[bytes]:
    for part in sorted(output.glob("part-*")) if output.is_dir() else [output]:
        with part.open("rb") as file:
            yield from file


def close_numbers(ours: bytes, theirs: bytes) -> bool:
    try:
        for a, b in zip(ours.split(b"\t"), theirs.split(b"\t"), strict=True):
            if a != b and not math.isclose(float(a), float(b), abs_tol=1e-9):
                return False
    except ValueError:
        return False
    return True


def same_list(ours: bytes, theirs: bytes) -> bool:
    (key, _, a), (their_key, _, b) = ours.partition(b"\t"), theirs.partition(b"\t")
    try:
        return key == their_key and bool(json.loads(a) == json.loads(b))
    except ValueError:
        return False


def same_key(ours: bytes, theirs: bytes) -> bool:
    return ours.partition(b"\t")[0] == theirs.partition(b"\t")[0]


def uniq_as_counts(lines: Lines) -> Lines:
    return (b"%s\t%s\n" % (word, count) for count, word, _ in map(bytes.split, lines))


def wc_as_stats(output: Lines) -> Lines:
    lines, words, chars = map(int, b"".join(output).split()[:3])
    # `wc` counts the final line break; `stats` counts only those between lines.
    return [b"chars\t%d\n" % (chars - 1), b"lines\t%d\n" % lines, b"words\t%d\n" % words]


def wc_as_avg(output: Lines) -> Lines:
    lines, words = map(int, b"".join(output).split()[:2])
    return [b"avg\t%r\n" % (words / lines)]


BYTES = Check()
NUMBERS = Check(alike=close_numbers)
LISTS = Check(alike=same_list)
KEYS = Check(alike=same_key)
UNIQ = Check(rewrite=uniq_as_counts)
STATS = Check(rewrite=wc_as_stats)
AVG = Check(rewrite=wc_as_avg)


def printing(*lines: bytes) -> Check:
    """For a peer that is only a yardstick of time."""
    return Check(rewrite=lambda _: lines)
