"""Runs a row: our command, its peers, and the comparison of their outputs."""

import shlex
from dataclasses import dataclass, field

import inputs
from measure import Command, Failure
from results import Result
from rows import Row

# A peer this many times slower than the best on its first run is not run again.
CLEARLY_SLOWER = 1.3


@dataclass
class Runner:
    runs: int
    ours_only: bool
    reuse_peers: bool
    # Rows that share a command share its measurement.
    commands: dict[str, Command] = field(default_factory=dict)

    def run(self, row: Row) -> Result:
        result = Result(row.id, row.work, describe(row.ours), row.target, row.memory)
        ours = self.measured(row.ours, self.runs, "ours", result)
        if ours:
            result.ours = ours.timing
        peers = {} if self.ours_only else self.peers(row, result)
        if peers:
            result.peer, best = min(peers.items(), key=lambda peer: peer[1].timing.seconds)
            result.theirs, result.reused = best.timing, best.recalled
        if ours and row.check:
            for name, peer in peers.items():
                result.compared = True
                if difference := row.check.difference(ours.output, peer.output):
                    result.problems.append(f"differs from {name}: {difference}")
        return result

    def peers(self, row: Row, result: Result) -> dict[str, Command]:
        peers = {}
        for name, line in row.peers.items():
            # A scale row's peer is our own binary, which may have changed since.
            if self.reuse_peers and not line.startswith("tabreduce"):
                self.command(line).recall()
            if peer := self.measured(line, 1, name, result):
                peers[name] = peer
        best = min((peer.timing.seconds for peer in peers.values()), default=0)
        for name, peer in list(peers.items()):
            close = peer.timing.seconds < best * CLEARLY_SLOWER
            if close and not self.measured(peer.line, self.runs, name, result):
                del peers[name]
        return peers

    def measured(self, line: str, runs: int, name: str, result: Result) -> Command | None:
        command = self.command(line)
        try:
            command.measure(runs)
        except Failure as failure:
            result.problems.append(f"{name} failed: {failure}")
            del self.commands[line]
            return None
        return command

    def command(self, line: str) -> Command:
        if line not in self.commands:
            warm(line)
            self.commands[line] = Command(line)
        return self.commands[line]


def inputs_of(line: str) -> list[str]:
    return [word for word in shlex.split(line) if word in inputs.MAKERS]


def warm(line: str) -> None:
    """Reads the inputs into the page cache, so that the first to run does not pay for the disk."""
    for name in inputs_of(line):
        for path in inputs.files(name):
            with path.open("rb") as file:
                while file.read(1 << 20):
                    pass


def describe(line: str) -> str:
    names = inputs_of(line)
    size = sum(file.stat().st_size for name in names for file in inputs.files(name))
    return " and ".join(names) + (f", {size / inputs.MB:.0f} MB" if size >= inputs.MB else "")
