"""Reads Hadoop's properties inside a task."""

from __future__ import annotations

import os
from functools import lru_cache
from typing import Any


@lru_cache(maxsize=None)
def _synonyms(variable: str) -> list[str]:
    """Each line of the file, which tabreduce writes, has Hadoop 1's name and today's."""
    with open(os.path.join(os.path.dirname(__file__), "renamed.txt"), encoding="ascii") as file:
        return [name for names in map(str.split, file) if variable in names for name in names]


def jobconf_from_env(variable: str, default: Any = None) -> Any:
    for name in [variable, *_synonyms(variable)]:
        exported = "".join(c if c.isascii() and c.isalnum() else "_" for c in name)
        if exported in os.environ:
            return os.environ[exported]
    return default
