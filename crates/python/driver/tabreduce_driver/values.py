"""Keys and values as JSON holds them. Anything else is refused."""

from __future__ import annotations

import json
from typing import Any, Callable

SCALARS = frozenset([str, int, float, bool, type(None)])


def json_encoder(*, ensure_ascii: bool) -> Callable[[Any], str]:
    """The same as json.dumps, which spends most of its time on setting up for each small value."""
    slow = json.JSONEncoder(ensure_ascii=ensure_ascii)
    make = getattr(json.encoder, "c_make_encoder", None)
    if make is None:
        return slow.encode
    text = json.encoder.encode_basestring_ascii if ensure_ascii else json.encoder.encode_basestring
    pieces = make(None, slow.default, text, None, ": ", ", ", False, False, True)
    return lambda value: "".join(pieces(value, 0))


to_json = json_encoder(ensure_ascii=True)


def copy_as_json(value: Any) -> Any:
    """What JSON would give back: a tuple becomes a list, and a dict's keys become text."""
    kind = type(value)
    if kind in SCALARS:
        return value
    if (kind is tuple or kind is list) and SCALARS.issuperset(map(type, value)):
        return list(value)
    return json.loads(to_json(value))


def copy_keeping_tuples(value: Any) -> Any:
    if isinstance(value, (tuple, list)):
        are_scalars = SCALARS.issuperset(map(type, value))
        items = value if are_scalars else map(copy_keeping_tuples, value)
        return tuple(items) if isinstance(value, tuple) else list(items)
    if isinstance(value, dict) and SCALARS.issuperset(map(type, value)):
        return {name: copy_keeping_tuples(item) for name, item in value.items()}
    return copy_as_json(value)
