"""The steps of a job."""

from __future__ import annotations

from typing import Any, Iterable, Iterator, NoReturn

from tabreduce_driver.failure import Refusal
from tabreduce_driver.settings import Function, Pair

ROLES = ("mapper", "combiner", "reducer")
PYTHON_SUFFIXES = ("", "_init", "_final", "_pre_filter")
PARTS = [role + suffix for role in ROLES for suffix in (*PYTHON_SUFFIXES, "_cmd")]

# Only the arguments of the steps that are refused below hold these.
INPUT = "<input>"
OUTPUT = "<output>"
GENERIC_ARGS = "<generic args>"


class MRStep:
    def __init__(self, jobconf: dict[str, Any] | None = None, **parts: Any) -> None:
        self.jobconf = jobconf or {}
        self._parts = {name: part for name, part in parts.items() if part is not None}
        if self.defines("mapper_raw"):
            raise Refusal("mapper_raw is not supported")
        for name in self._parts.keys() - PARTS:
            raise TypeError(f"MRStep has no argument {name}")
        if not self._parts:
            raise ValueError("an MRStep needs a mapper, a combiner or a reducer")
        for role in ROLES:
            if self.defines(f"{role}_cmd") and self._has_python(role):
                raise ValueError(f"an MRStep with {role}_cmd can have no other part of a {role}")

    def defines(self, part: str) -> bool:
        return part in self._parts

    def has(self, role: str, step_number: int) -> bool:
        """A mapper that passes pairs on is implied in the first step, and before a combiner."""
        is_implied = role == "mapper" and (step_number == 0 or self.has("combiner", step_number))
        return is_implied or self._has_python(role) or self.defines(f"{role}_cmd")

    def runs_python(self, role: str, step_number: int) -> bool:
        return self.has(role, step_number) and not self.defines(f"{role}_cmd")

    def function(self, part: str) -> Function:
        """The step's own function, or else one that changes nothing."""
        passing_on: dict[str, Function] = {
            "mapper": _same_pair,
            "combiner": _same_values,
            "reducer": _same_values,
        }
        function: Function = self._parts.get(part) or passing_on.get(part, tuple)
        return function

    def command(self, part: str) -> str | None:
        command = self._parts.get(part)
        if command is None or isinstance(command, str):
            return command
        from .util import cmd_line

        return cmd_line(command)

    def _has_python(self, role: str) -> bool:
        return any(self.defines(role + suffix) for suffix in PYTHON_SUFFIXES)


def _same_pair(key: Any, value: Any) -> Iterator[Pair]:
    yield key, value


def _same_values(key: Any, values: Iterable[Any]) -> Iterator[Pair]:
    for value in values:
        yield key, value


class _UnsupportedStep:
    def __init__(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise Refusal(f"{type(self).__name__} is not supported; only MRStep is")


class JarStep(_UnsupportedStep):
    pass


class SparkStep(_UnsupportedStep):
    pass


class SparkJarStep(_UnsupportedStep):
    pass


class SparkScriptStep(_UnsupportedStep):
    pass
