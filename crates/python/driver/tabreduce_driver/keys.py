"""An order-preserving encoding of keys, which holds no tab and no line break.

Text sorts as its bytes, numbers as numbers, and tuples field by field. Keys of different types sort
by type: None, booleans, numbers, text, tuples, dicts.
"""

from __future__ import annotations

import json
import re
from typing import Any, Iterable

# Ends a field of a tuple. It is below every character of an encoded field.
END = "\x1e"
# Precedes a control character, which is then written as a capital: "\x1fI" is a tab.
ESCAPE = "\x1f"

_ESCAPES = {code: ESCAPE + chr(code + 0x40) for code in range(0x20)}
_COMPLEMENT = str.maketrans("0123456789", "9876543210")
_has_control = re.compile(b"[\x00-\x1f]").search


def encode_all(keys: list[Any]) -> list[bytes]:
    if set(map(type, keys)) == {str} and "".join(keys).isprintable():
        text = "s" + "\ns".join(keys)
    else:
        text = "\n".join(map(_encode, keys))
    return text.encode(errors="surrogatepass").split(b"\n")


def escape_all(keys: list[bytes]) -> Iterable[bytes]:
    return map(escape, keys)


def escape(text: bytes) -> bytes:
    """Encodes a key that a protocol has already turned into bytes."""
    if not _has_control(text):
        return text
    return text.decode("latin-1").translate(_ESCAPES).encode("latin-1")


def _encode(key: Any) -> str:
    kind = type(key)
    if kind is str:
        return f"s{key if key.isprintable() else key.translate(_ESCAPES)}"
    if kind is int or kind is float:
        return _encode_number(key)
    if kind is tuple or kind is list:
        return "t" + "".join([_encode(field) + END for field in key])
    if key is None:
        return "a"
    return f"b{key}" if kind is bool else "u" + json.dumps(key)


def _encode_number(number: float) -> str:
    text = repr(number)
    if text in ("-inf", "inf", "nan"):
        return {"-inf": "l", "inf": "o", "nan": "p"}[text]
    if "e" in text:
        from decimal import Decimal

        text = f"{Decimal(text):f}"
        text += "" if "." in text else ".0"
    # A number with more digits before its point is larger.
    magnitude = text.lstrip("-")
    ordered = f"{len(magnitude.partition('.')[0]):04}{magnitude}"
    # The tilde puts -1 after -1.5, which it would otherwise start.
    return f"m{ordered.translate(_COMPLEMENT)}~" if text[0] == "-" else "n" + ordered
