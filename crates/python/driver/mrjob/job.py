"""The base class of a job."""

from __future__ import annotations

import sys
from typing import IO, TYPE_CHECKING, Any, Callable, ClassVar, NoReturn, Sequence

from tabreduce_driver import reports
from tabreduce_driver.failure import Refusal

from .protocol import JSONProtocol, RawValueProtocol
from .step import PARTS, ROLES, MRStep

if TYPE_CHECKING:
    from .options import OptionParser


class Launched(BaseException):
    """Ends the job's script where it calls `run()`, and tells the driver the class."""

    def __init__(self, job_class: type[MRJob]) -> None:
        self.job_class = job_class


class MRJob:
    INPUT_PROTOCOL: ClassVar[type] = RawValueProtocol
    INTERNAL_PROTOCOL: ClassVar[type] = JSONProtocol
    OUTPUT_PROTOCOL: ClassVar[type] = JSONProtocol
    SORT_VALUES: ClassVar[bool | None] = None
    JOBCONF: ClassVar[dict[str, Any]] = {}
    PARTITIONER: ClassVar[str | None] = None
    FILES: ClassVar[Sequence[str]] = []
    DIRS: ClassVar[Sequence[str]] = []
    # A job that sets one of these four is refused.
    ARCHIVES: ClassVar[Sequence[str]] = []
    LIBJARS: ClassVar[Sequence[str]] = []
    HADOOP_INPUT_FORMAT: ClassVar[str | None] = None
    HADOOP_OUTPUT_FORMAT: ClassVar[str | None] = None

    # The driver sets these two in a task.
    shipped_names: ClassVar[dict[str, str]] = {}
    forced_output_protocol: ClassVar[Callable[[], Any] | None] = None

    def __init__(self, args: Sequence[str] | None = None) -> None:
        self._configure()
        self.load_args(sys.argv[1:] if args is None else args)

    def _configure(self) -> None:
        # Plain functions have no need of argparse, which is slow to load.
        from .options import OptionParser

        self.arg_parser = OptionParser()
        self.file_arguments: list[str] = []
        self.configure_args()

    @classmethod
    def parser_alone(cls) -> OptionParser:
        """The job's options, which are needed before its arguments can be told from tabreduce's."""
        job = cls.__new__(cls)
        job._configure()
        return job.arg_parser

    @classmethod
    def run(cls) -> NoReturn:
        raise Launched(cls)

    def make_runner(self) -> NoReturn:
        raise Refusal("make_runner() is not supported; call run() on the job's class")

    def configure_args(self) -> None:
        pass

    def add_passthru_arg(self, *names: str, **details: Any) -> None:
        self.arg_parser.add_job_option(*names, **details)

    def add_file_arg(self, *names: str, **details: Any) -> None:
        def locate(path: str) -> str:
            self.file_arguments.append(path)
            return self.shipped_names.get(path, path)

        self.arg_parser.add_job_option(*names, **{**details, "type": locate})

    def pass_arg_through(self, opt_str: str) -> None:
        """Tasks get all of the job's arguments anyway."""

    def load_args(self, args: Sequence[str] | None) -> None:
        self.options = self.arg_parser.parse_intermixed_args(list(args or ()))

    def is_task(self) -> bool:
        return any(getattr(self.options, f"run_{role}") for role in ROLES)

    def steps(self) -> list[MRStep]:
        if hasattr(self, "spark"):
            raise Refusal("Spark steps are not supported")
        parts = {
            name: getattr(self, name) for name in (*PARTS, "mapper_raw") if hasattr(self, name)
        }
        for name, part in parts.items():
            if name.endswith(("_cmd", "_pre_filter")):
                parts[name] = part()
        return [MRStep(**parts)] if parts else []

    def input_protocol(self) -> Any:
        return self.INPUT_PROTOCOL()

    def internal_protocol(self) -> Any:
        return self.INTERNAL_PROTOCOL()

    def output_protocol(self) -> Any:
        return self.OUTPUT_PROTOCOL()

    def pick_protocols(self, step_num: int, step_type: str) -> tuple[Any, Any]:
        """The job's first Python mapper or reducer reads the input, and its last writes the output.

        A combiner reads and writes what its mapper writes.
        """
        stages = [
            (number, role)
            for number, step in enumerate(self.steps())
            for role in ("mapper", "reducer")
            if step.runs_python(role, number)
        ]
        stage = (step_num, "mapper" if step_type == "combiner" else step_type)
        if stage not in stages:
            return RawValueProtocol().read, RawValueProtocol().write
        output_protocol = MRJob.forced_output_protocol or self.output_protocol
        reader = self.input_protocol() if stage == stages[0] else self.internal_protocol()
        writer = output_protocol() if stage == stages[-1] else self.internal_protocol()
        return (writer if step_type == "combiner" else reader).read, writer.write

    def increment_counter(self, group: str, counter: str, amount: int = 1) -> None:
        if not isinstance(amount, int):
            raise TypeError(f"a counter's amount must be an integer, not {amount!r}")
        reports.count(group, counter, amount)

    def set_status(self, msg: str) -> None:
        reports.set_status(msg)

    @property
    def stderr(self) -> IO[bytes]:
        return sys.stderr.buffer

    def sort_values(self) -> bool | None:
        return self.SORT_VALUES

    def jobconf(self) -> dict[str, Any]:
        return dict(self.JOBCONF)

    def partitioner(self) -> str | None:
        return self.PARTITIONER

    def files(self) -> Sequence[str]:
        return self.FILES

    def dirs(self) -> Sequence[str]:
        return self.DIRS

    def archives(self) -> Sequence[str]:
        return self.ARCHIVES

    def libjars(self) -> Sequence[str]:
        return self.LIBJARS

    def hadoop_input_format(self) -> str | None:
        return self.HADOOP_INPUT_FORMAT

    def hadoop_output_format(self) -> str | None:
        return self.HADOOP_OUTPUT_FORMAT
