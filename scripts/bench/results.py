"""What a row measured, how that stands against its target, and the file that keeps it."""

import json
from dataclasses import asdict, dataclass, field

from cache import RESULTS
from measure import Timing


@dataclass
class Result:
    id: str
    work: str
    input: str
    target: float | None
    memory: int | None
    ours: Timing | None = None
    peer: str = ""
    theirs: Timing | None = None
    reused: bool = False
    compared: bool = False
    problems: list[str] = field(default_factory=list)

    @property
    def ratio(self) -> float | None:
        return self.theirs.seconds / self.ours.seconds if self.ours and self.theirs else None

    @property
    def bound_mib(self) -> float | None:
        return 1.25 * self.memory + 16 if self.memory else None

    @property
    def met(self) -> bool | None:
        """None where there is no target, or nothing to hold against it."""
        verdicts = []
        if self.target and self.ratio:
            verdicts.append(self.ratio >= self.target)
        if self.bound_mib and self.ours:
            verdicts.append(self.ours.peak_mib <= self.bound_mib)
        return all(verdicts) if verdicts else None


def load() -> dict[str, Result]:
    results = {}
    for fields in json.loads(RESULTS.read_text()) if RESULTS.exists() else []:
        timings = {side: Timing(**fields[side]) for side in ("ours", "theirs") if fields[side]}
        results[fields["id"]] = Result(**(fields | timings))
    return results


def save(result: Result) -> None:
    results = load() | {result.id: result}
    RESULTS.write_text(json.dumps([asdict(each) for each in results.values()]))
