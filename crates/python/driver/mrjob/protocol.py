"""Protocols, which read a line as a key and a value, and write a key and a value as a line."""

from __future__ import annotations

import json
from json.encoder import encode_basestring_ascii as _quote
from typing import Any, Callable

from tabreduce_driver.values import to_json

_decode_json = json.JSONDecoder().decode


class _Protocol:
    """Encodes a key and a value alike, and puts a tab between them."""

    dumps: Callable[..., bytes]
    loads: Callable[..., Any]

    def read(self, line: bytes) -> tuple[Any, Any]:
        key, value = line.split(b"\t", 1)
        return self.loads(key), self.loads(value)

    def write(self, key: Any, value: Any) -> bytes:
        return self.dumps(key) + b"\t" + self.dumps(value)


class _ValueProtocol:
    """Encodes only the value. The key is dropped, and is read as None."""

    dumps: Callable[..., bytes]
    loads: Callable[..., Any]

    def read(self, line: bytes) -> tuple[Any, Any]:
        return None, self.loads(line)

    def write(self, key: Any, value: Any) -> bytes:
        return self.dumps(value)


class _RawProtocol(_Protocol):
    """A line with no tab has the value None, and None is written as no field."""

    def read(self, line: bytes) -> tuple[Any, Any]:
        text = self.loads(line)
        key, tab, value = text.partition("\t" if isinstance(text, str) else b"\t")
        return key, value if tab else None

    def write(self, key: Any, value: Any) -> bytes:
        return b"\t".join(self.dumps(field) for field in (key, value) if field is not None)


def _to_json(value: Any) -> bytes:
    return to_json(value).encode()


def json_keys(keys: list[Any]) -> list[bytes]:
    encode = _quote if set(map(type, keys)) == {str} else to_json
    return "\n".join(map(encode, keys)).encode().split(b"\n")


def _from_json(data: bytes) -> Any:
    return _decode_json(data.decode())


def _to_pickle(value: Any) -> bytes:
    import pickle

    return pickle.dumps(value).decode("latin-1").encode("unicode_escape")


def _from_pickle(data: bytes) -> Any:
    import pickle

    return pickle.loads(data.decode("unicode_escape").encode("latin-1"))


def _to_repr(value: Any) -> bytes:
    return repr(value).encode()


def _from_repr(data: bytes) -> Any:
    import ast

    # Python 3.8 does not take the empty set for a literal.
    return set() if data == b"set()" else ast.literal_eval(data.decode())


def _to_text(value: str) -> bytes:
    return value.encode()


def _from_text(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("latin-1")


def _same_bytes(data: bytes) -> bytes:
    return b"" + data


def decode_lines(block: bytes) -> list[str]:
    """Reads many lines, each ended by LF, as TextValueProtocol would read them one by one."""
    try:
        return block[:-1].decode().split("\n")
    except UnicodeDecodeError:
        return [_from_text(line) for line in block[:-1].split(b"\n")]


class JSONProtocol(_Protocol):
    dumps = staticmethod(_to_json)
    loads = staticmethod(_from_json)

    def write(self, key: Any, value: Any) -> bytes:
        # Most lines of most jobs pass through here, so the usual types take no further call.
        key = _quote(key) if type(key) is str else to_json(key)
        return f"{key}\t{value if type(value) is int else to_json(value)}".encode()


class JSONValueProtocol(_ValueProtocol):
    dumps = staticmethod(_to_json)
    loads = staticmethod(_from_json)


class PickleProtocol(_Protocol):
    dumps = staticmethod(_to_pickle)
    loads = staticmethod(_from_pickle)


class PickleValueProtocol(_ValueProtocol):
    dumps = staticmethod(_to_pickle)
    loads = staticmethod(_from_pickle)


class ReprProtocol(_Protocol):
    dumps = staticmethod(_to_repr)
    loads = staticmethod(_from_repr)


class ReprValueProtocol(_ValueProtocol):
    dumps = staticmethod(_to_repr)
    loads = staticmethod(_from_repr)


class TextProtocol(_RawProtocol):
    dumps = staticmethod(_to_text)
    loads = staticmethod(_from_text)


class TextValueProtocol(_ValueProtocol):
    dumps = staticmethod(_to_text)
    loads = staticmethod(_from_text)


class BytesProtocol(_RawProtocol):
    dumps = staticmethod(_same_bytes)
    loads = staticmethod(_same_bytes)


class BytesValueProtocol(_ValueProtocol):
    dumps = staticmethod(_same_bytes)
    loads = staticmethod(_same_bytes)


RawProtocol = TextProtocol
RawValueProtocol = TextValueProtocol
StandardJSONProtocol = JSONProtocol
StandardJSONValueProtocol = JSONValueProtocol


def _owner(method: object) -> type:
    return type(getattr(method, "__self__", None))


def is_json(method: object) -> bool:
    """Whether a `read` or `write` method is JSONProtocol's own. A subclass may do anything."""
    return _owner(method) is JSONProtocol


def is_text_value(method: object) -> bool:
    return _owner(method) is TextValueProtocol


def starts_with_key(method: object) -> bool:
    return issubclass(_owner(method), _Protocol) and _owner(method).__module__ == __name__
