"""Helpers for the commands of `_cmd` steps and pre-filters."""

from __future__ import annotations

import shlex
from typing import Iterable


def cmd_line(args: Iterable[object]) -> str:
    return shlex.join(map(str, args))


def shlex_split(s: str) -> list[str]:
    return shlex.split(s)
