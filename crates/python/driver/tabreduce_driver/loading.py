"""Runs a job's file, to get at its functions or its mrjob class."""

from __future__ import annotations

import os
import sys
from types import ModuleType

from mrjob.job import Launched, MRJob

from .failure import DRIVER_FOLDER, Refusal, blaming
from .settings import Settings


def prepare(settings: Settings) -> str:
    """Sets up imports as `python JOB` would, and returns the job's full path."""
    path = os.path.abspath(settings.job)
    # Our mrjob comes before any other. Modules that were shipped are in the task's folder.
    sys.path[:1] = [DRIVER_FOLDER, os.path.dirname(path)]
    sys.path.append(os.getcwd())
    sys.argv[:] = [settings.job, *settings.arguments]
    return path


def load_module(path: str, name: str = "__job__") -> ModuleType:
    """Runs the file. Under any name but `__main__`, its main block is left out."""
    module = ModuleType(name)
    module.__file__ = path
    sys.modules[name] = module
    with blaming(f"loading {os.path.basename(path)}"):
        with open(path, "rb") as file:
            code = compile(file.read(), path, "exec", dont_inherit=True)
        try:
            exec(code, vars(module))
        except Launched as launched:
            vars(module)["__launched__"] = launched.job_class
    return module


def load_class(path: str) -> type[MRJob]:
    """The class whose `run()` the file calls or, if it calls none, its only one."""
    module = load_module(path, "__main__")
    if launched := vars(module).get("__launched__"):
        return launched  # type: ignore[no-any-return]
    classes = job_classes(module)
    leaves = [one for one in classes if not any(one in other.__mro__[1:] for other in classes)]
    if len(leaves) != 1:
        names = ", ".join(sorted(leaf.__name__ for leaf in leaves))
        raise Refusal(f"{os.path.basename(path)} must call run() on one of its classes: {names}")
    return leaves[0]


def job_classes(module: ModuleType) -> set[type[MRJob]]:
    classes = (item for item in vars(module).values() if isinstance(item, type))
    return {item for item in classes if issubclass(item, MRJob) and item is not MRJob}
