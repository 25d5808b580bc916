"""The systems that a release has a binary for."""

from __future__ import annotations

import platform
import sys
from typing import NamedTuple


class Target(NamedTuple):
    triple: str
    # As Node.js names them. Python has the same names for the systems.
    system: str
    cpu: str


# The Linux binaries are static, so they run on any glibc and on musl.
TARGETS = [
    Target("x86_64-unknown-linux-musl", "linux", "x64"),
    Target("aarch64-unknown-linux-musl", "linux", "arm64"),
    Target("x86_64-pc-windows-gnu", "win32", "x64"),
    Target("aarch64-apple-darwin", "darwin", "arm64"),
    Target("x86_64-apple-darwin", "darwin", "x64"),
]

CPUS = {"x86_64": "x64", "amd64": "x64", "aarch64": "arm64", "arm64": "arm64"}


def of_this_machine() -> Target | None:
    # A 32-bit Python installs no 64-bit wheel.
    if sys.maxsize < 2**32:
        return None
    for target in TARGETS:
        if (target.system, target.cpu) == (sys.platform, CPUS.get(platform.machine().lower())):
            return target
    return None
