"""The parser of a job's own command line."""

from __future__ import annotations

import argparse
from typing import Any, NoReturn

from tabreduce_driver.failure import Refusal

from .step import ROLES


class OptionParser(argparse.ArgumentParser):
    def __init__(self) -> None:
        super().__init__(usage=argparse.SUPPRESS, add_help=False)
        self.option_names: set[str] = set()
        self.job_group = self.add_argument_group("Options of this job")
        hidden: dict[str, Any] = {"help": argparse.SUPPRESS}
        self.add_argument("args", nargs="*", **hidden)
        self.add_argument("-r", "--runner", type=_runner, **hidden)
        self.add_argument("-v", "--verbose", action="store_true", **hidden)
        self.add_argument("--no-conf", action="store_true", **hidden)
        self.add_argument("--step-num", type=int, default=0, **hidden)
        for role in ROLES:
            self.add_argument(f"--{role}", dest=f"run_{role}", action="store_true", **hidden)

    def add_job_option(self, *names: str, **details: Any) -> None:
        self.option_names.update(self.job_group.add_argument(*names, **details).option_strings)

    def error(self, message: str) -> NoReturn:
        raise Refusal(message)


def _runner(name: str) -> str:
    if name not in ("inline", "local"):
        advice = "pass --hadoop" if name == "hadoop" else "jobs run here, or with --hadoop"
        raise Refusal(f"-r {name} is not supported; {advice}")
    return name
