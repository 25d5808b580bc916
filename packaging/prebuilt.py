"""Fetches the released wheel of this very source, if this revision has its checksum.

`python3 packaging/prebuilt.py FOLDER` puts the program into FOLDER. It leaves FOLDER alone if that has to be compiled.
"""

from __future__ import annotations

import hashlib
import http.client
import json
import sys
import urllib.request
import zipfile
from pathlib import Path

import targets

ROOT = Path(__file__).resolve().parent.parent
# The release workflow commits it, and tags that commit.
PINS = ROOT / "packaging" / "prebuilt.json"
# All that decides what the program does.
SOURCE = ["Cargo.lock", "Cargo.toml", "build.rs", "hosts", "src"]


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def source_digest() -> str:
    """The commits after a release still have its checksums. This tells them from the release."""
    lines = []
    for name in SOURCE:
        for path in [ROOT / name, *(ROOT / name).rglob("*")]:
            if path.is_file():
                lines.append(f"{path.relative_to(ROOT).as_posix()} {sha256(path.read_bytes())}\n")
    return sha256("".join(sorted(lines)).encode())


def no_wheel(reason: str) -> Path | None:
    print(f"arcus has to be compiled: {reason}.", file=sys.stderr)
    return None


def fetch_wheel() -> Path | None:
    if not PINS.exists():
        return no_wheel("this revision has no checksums")
    pins = json.loads(PINS.read_bytes())
    if pins["source"] != source_digest():
        return no_wheel("its source has changed since the last release")
    target = targets.of_this_machine()
    if target is None or target.triple not in pins["wheels"]:
        return no_wheel("the release has no binary for this system")

    pin = pins["wheels"][target.triple]
    url = f"{pins['url']}/{pin['file']}"
    # An installer asks twice, each time from a new process.
    wheel: Path = ROOT / "target" / "prebuilt" / pin["file"]
    if wheel.exists() and sha256(wheel.read_bytes()) == pin["sha256"]:
        return wheel
    try:
        with urllib.request.urlopen(url, timeout=30) as response:
            content = response.read()
    except (OSError, http.client.HTTPException) as error:
        return no_wheel(f"{url} cannot be fetched ({error})")
    if sha256(content) != pin["sha256"]:
        # Installers hide what a backend prints unless it fails, and nobody should miss this.
        sys.exit(f"error: {url} does not have the checksum that is committed")
    wheel.parent.mkdir(parents=True, exist_ok=True)
    wheel.write_bytes(content)
    return wheel


def program_in(wheel: Path) -> tuple[str, bytes]:
    """The name and the bytes of a wheel's one program."""
    with zipfile.ZipFile(wheel) as archive:
        [path] = [path for path in archive.namelist() if ".data/scripts/" in path]
        return path.rpartition("/")[2], archive.read(path)


def main(folder: Path) -> None:
    wheel = fetch_wheel()
    if wheel is None:
        return
    name, content = program_in(wheel)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(content)
    (folder / name).chmod(0o755)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
