"""Gathers each key's values inside the mapper, in bounded memory."""

from __future__ import annotations

import marshal
from collections import defaultdict
from itertools import islice
from operator import length_hint
from typing import Any, Callable, Iterable, Iterator, List

from .settings import Pair

# Takes some keys, and the list of values of each.
Drain = Callable[[List[Any], List[List[Any]]], None]

# These are estimates of what Python allocates, including the place in a list or a dict.
KEY_BYTES = 200
VALUE_BYTES = 32
# Objects take about this many times the bytes of their marshalled form.
OBJECT_FACTOR = 8
# Numbers and keys are counted against the table's size only after this many pairs.
PAIRS_PER_COUNT = 512

_NO_KEY: Any = object()


class Table:
    """Calls `drain` with every key and its values when it is full, and at the end.

    `copy` returns a key or a value as the reducer should get it. A job may change a list after
    yielding it, so the copy is made at once.
    """

    def __init__(self, size: int, copy: Callable[[Any], Any], drain: Drain) -> None:
        self._size = size
        self._room = size
        self._copy = copy
        self._drain = drain
        self._values: defaultdict[str | int | bytes, list[Any]] = defaultdict(list)
        # The keys that are neither text nor integers, by the bytes that stand for them above.
        self._other_keys: dict[str | int | bytes, Any] = {}

    def add(self, pairs: Iterable[Pair]) -> None:
        remaining = iter(pairs)
        while self._add_some(remaining):
            if self._room < 0:
                self.flush()

    def _add_some(self, pairs: Iterator[Pair]) -> bool:
        values = self._values
        old_count = len(values)
        room = self._room
        used = PAIRS_PER_COUNT * VALUE_BYTES
        key = _NO_KEY
        # Every pair passes through this loop, so it calls nothing for the usual types.
        for key, value in islice(pairs, PAIRS_PER_COUNT):
            if type(key) is not str and type(key) is not int:
                key = self._identify(key)
            if type(value) is int or type(value) is float:
                values[key].append(value)
                continue
            if type(value) is str:
                used += len(value) + VALUE_BYTES
            else:
                value = self._copy(value)
                used += OBJECT_FACTOR * len(marshal.dumps(value, 2))
            values[key].append(value)
            if used > room:
                break
        if key is _NO_KEY:
            return False
        new_count = len(values) - old_count
        new_keys = islice(reversed(values), new_count)
        self._room -= used + new_count * KEY_BYTES + sum(map(length_hint, new_keys))
        return True

    def flush(self) -> None:
        keys = list(self._values)
        if self._other_keys:
            keys = list(map(self._other_keys.get, keys, keys))
        if keys:
            self._drain(keys, list(self._values.values()))
        self._values.clear()
        self._other_keys.clear()
        self._room = self._size

    def _identify(self, key: Any) -> bytes:
        """Python takes 1, 1.0 and True for one key, and cannot hash a list. Their bytes will do."""
        # Unlike later versions, the second gives equal objects equal bytes.
        try:
            identity = marshal.dumps(key, 2)
        except ValueError:
            identity = marshal.dumps(self._copy(key), 2)
        if identity not in self._other_keys:
            self._other_keys[identity] = self._copy(key)
            self._room -= KEY_BYTES + OBJECT_FACTOR * len(identity)
        return identity
