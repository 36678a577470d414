"""The lines between mapper and reducer: a key, a serial number and a batch of the key's values.

The key is encoded so that byte order is the result's order. The serial number sorts a key's batches
into input order. The batch holds the key again and the values, marshalled and in base64.

A job may have about as many keys as pairs. So both sides work on many lines at a time with `map`
and `zip`, which run no bytecode for each line.
"""

from __future__ import annotations

import marshal
from binascii import a2b_base64, b2a_base64
from collections import deque
from itertools import chain, repeat
from operator import ne
from typing import IO, Any, Callable, Iterable, Iterator, Tuple

from .settings import Pair

# A key's encoded form, the key, and its values.
Group = Tuple[bytes, Any, Iterable[Any]]
# A key's encoded form, the key with some values, and whether those are its last.
Batch = Tuple[bytes, Pair, bool]

# Every Python since 3.4 reads this version, so a cluster's nodes need not agree.
MARSHAL_VERSION = 4
BATCH_BYTES = 1 << 20
KEYS_PER_WRITE = 1024


class BatchWriter:
    def __init__(
        self,
        out: IO[bytes],
        encode_keys: Callable[[list[Any]], Iterable[bytes]],
        rank: Callable[[], bytes],
    ) -> None:
        self._out = out
        self._encode_keys = encode_keys
        self._rank = rank
        self._count = 0

    def write(self, keys: list[Any], lists: list[list[Any]]) -> None:
        for start in range(0, len(keys), KEYS_PER_WRITE):
            end = start + KEYS_PER_WRITE
            self._write_some(keys[start:end], lists[start:end])

    def _write_some(self, keys: list[Any], lists: list[list[Any]]) -> None:
        batches = list(map(marshal.dumps, zip(keys, _packed(lists)), repeat(MARSHAL_VERSION)))
        if max(map(len, batches)) <= BATCH_BYTES:
            self._write_lines(keys, batches)
            return
        for key, values, batch in zip(keys, lists, batches):
            self._write_in_pieces(key, values, len(batch))

    def _write_in_pieces(self, key: Any, values: list[Any], size: int) -> None:
        step = max(1, len(values) * BATCH_BYTES // size // 2)
        for start in range(0, len(values), step):
            piece = values[start : start + step]
            batch = marshal.dumps((key, piece), MARSHAL_VERSION)
            if len(batch) > BATCH_BYTES and len(piece) > 1:
                self._write_in_pieces(key, piece, len(batch))
            else:
                self._write_lines([key], [batch])

    def _write_lines(self, keys: list[Any], batches: list[bytes]) -> None:
        self._count += 1
        digits = b"%x" % self._count
        serial = b"\t%b%x%b\t" % (self._rank(), len(digits), digits)
        # Each piece of base64 ends with a line break.
        lines = map(serial.join, zip(self._encode_keys(keys), map(b2a_base64, batches)))
        self._out.write(b"".join(lines))


def _packed(lists: list[list[Any]]) -> Iterable[Any]:
    """Small counts take one byte each, and not five. Iterating over bytes gives them back."""
    try:
        packed = list(map(bytes, lists))
    except (TypeError, ValueError):
        return lists
    return lists if bool in map(type, chain.from_iterable(lists)) else packed


def read(blocks: Iterable[list[bytes]], value_order: str | None) -> Iterator[Group]:
    """Yields each key with its values, of which only one batch is in memory at a time."""
    groups = _groups(chain.from_iterable(_batches(blocks)))
    if value_order is None:
        return groups
    return ((encoded, key, _reordered(values, value_order)) for encoded, key, values in groups)


def _batches(blocks: Iterable[list[bytes]]) -> Iterator[Iterable[Batch]]:
    # Whether a line has a key's last batch is known only from the next, so one is held back.
    held: list[bytes] = []
    for lines in chain(blocks, [[b"\n\t\t\n"]]):
        fields = b"\t".join(held + lines).split(b"\t")
        held = lines[-1:] or held
        keys = fields[0::3]
        contents = map(marshal.loads, map(a2b_base64, fields[2:-3:3]))
        yield zip(keys, contents, map(ne, keys, keys[1:]))


def _groups(batches: Iterator[Batch]) -> Iterator[Group]:
    def later_lists() -> Iterator[list[Any]]:
        for _, (_, values), is_last in batches:
            yield values
            if is_last:
                return

    for encoded, (key, values), is_last in batches:
        if is_last:
            yield encoded, key, values
        else:
            later = later_lists()
            yield encoded, key, chain(values, chain.from_iterable(later))
            # The reducer need not have read them all.
            deque(later, maxlen=0)


def _reordered(values: Iterable[Any], order: str) -> list[Any]:
    import random

    listed = list(values)
    if order == "reversed":
        listed.reverse()
    else:
        random.Random(len(listed)).shuffle(listed)
    return listed
