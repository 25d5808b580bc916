"""The build backend (PEP 517) for an install from this repository: the released wheel, or else maturin's."""

from __future__ import annotations

import shutil
from typing import Any

import prebuilt

MATURIN = "maturin>=1.16,<2"


def get_requires_for_build_wheel(config_settings: Any = None) -> list[str]:
    if prebuilt.fetch_wheel():
        return []
    # With puccinialin, maturin fetches a Rust toolchain for itself.
    return [MATURIN] if shutil.which("cargo") else [MATURIN, "puccinialin"]


def build_wheel(wheel_directory: str, config_settings: Any = None, metadata_directory: str | None = None) -> str:
    wheel = prebuilt.fetch_wheel()
    if wheel:
        shutil.copy(wheel, wheel_directory)
        return wheel.name

    import maturin

    return str(maturin.build_wheel(wheel_directory, config_settings, metadata_directory))
