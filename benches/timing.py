"""What the benchmarks in Python share."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

Command = list[str | Path]


@dataclass
class Cost:
    milliseconds: float
    megabytes: float
    status: int


def once(command: Command) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    return Cost((time.perf_counter() - start) * 1000, usage.ru_maxrss / 1000, process.returncode)


def medians(commands: list[Command], runs: int, prepare: Callable[[], None] = lambda: None) -> list[Cost]:
    """The commands take turns, so that a busy moment of the machine hits all of them."""
    costs: list[list[Cost]] = [[] for _ in commands]
    for _ in range(runs):
        for command, own in zip(commands, costs, strict=True):
            prepare()
            own.append(once(command))
    return [
        Cost(statistics.median(it.milliseconds for it in own), max(it.megabytes for it in own), own[-1].status)
        for own in costs
    ]
