#!/usr/bin/env python3
"""Makes a release of arcus, on Linux or macOS. It needs rustup, and installs maturin and zig for itself."""

from __future__ import annotations

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path
from typing import Any

import prebuilt
import tarballs
import targets
from prebuilt import ROOT, sha256
from targets import TARGETS, Target


def tools() -> Path:
    """The folder with the programs of requirements.txt."""
    requirements = ROOT / "packaging" / "requirements.txt"
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    prefix = cache / "arcus" / "release-tools" / sha256(requirements.read_bytes())[:12]
    if not (prefix / "complete").exists():
        venv.create(prefix, clear=True, symlinks=True, with_pip=True)
        install = ["install", "--quiet", "--disable-pip-version-check", "--requirement", str(requirements)]
        subprocess.run([prefix / "bin" / "pip", *install], check=True)
        (prefix / "complete").touch()
    return prefix / "bin"


def read_crate() -> dict[str, Any]:
    command = ["cargo", "metadata", "--no-deps", "--format-version", "1"]
    crate: dict[str, Any] = json.loads(subprocess.check_output(command, cwd=ROOT))["packages"][0]
    return crate


def release_options(target: Target) -> list[str]:
    subprocess.run(["rustup", "--quiet", "target", "add", target.triple], check=True, cwd=ROOT)
    options = ["--profile", "dist", "--target", target.triple]
    if target.system == "linux":
        options += ["--compatibility", "manylinux2014", "musllinux_1_1"]
    if target.system != "darwin":
        options.append("--zig")
    return options


def build_wheel(out: Path, options: list[str]) -> Path:
    path = f"{tools()}{os.pathsep}{os.environ['PATH']}"
    variables = {**os.environ, "PATH": path, "MATURIN_NO_MISSING_BUILD_BACKEND_WARNING": "1"}
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["maturin", "build", "--out", folder, *options], check=True, cwd=ROOT, env=variables)
        [wheel] = Path(folder).iterdir()
        return Path(shutil.copy(wheel, out))


def build(out: Path, target: Target, options: list[str]) -> None:
    source, crate = prebuilt.source_digest(), read_crate()
    (out / "built").mkdir(parents=True, exist_ok=True)
    wheel = build_wheel(out, options)
    program = tarballs.File(*prebuilt.program_in(wheel), mode=0o755)
    tarballs.write_archive(out, crate, target, program)
    tarballs.write_platform_package(out, crate, target, program)
    tarballs.write_main_package(out, crate)
    # Several machines build one release, and `pin` has to know what each has compiled.
    (out / "built" / f"{target.triple}.json").write_text(json.dumps({"source": source, "file": wheel.name}))


def pin(out: Path, url: str) -> None:
    source, wheels = prebuilt.source_digest(), {}
    for record in sorted(out.glob("built/*.json")):
        built = json.loads(record.read_bytes())
        if built["source"] != source:
            sys.exit(f"error: {record.stem} was built from another source; build it again")
        wheels[record.stem] = {"file": built["file"], "sha256": sha256((out / built["file"]).read_bytes())}
    if not wheels:
        sys.exit(f"error: nothing is built in {out}")
    prebuilt.PINS.write_text(json.dumps({"source": source, "url": url.rstrip("/"), "wheels": wheels}, indent=2) + "\n")
    files = sorted([*out.glob("*.whl"), *out.glob("*.tar.gz"), *out.glob("*.vsix")])
    (out / "SHA256SUMS").write_text("".join(f"{sha256(file.read_bytes())}  {file.name}\n" for file in files))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=ROOT / "target" / "packages", help="default: target/packages")
    commands = parser.add_subparsers(dest="command", required=True)
    building = commands.add_parser("build", help="build a wheel, an archive and an npm package for each target")
    choice = building.add_mutually_exclusive_group()
    triples = [target.triple for target in TARGETS]
    choice.add_argument("--target", action="append", choices=triples, help="default: all that this system can link")
    choice.add_argument("--debug", action="store_true", help="a quick build that is for this machine alone")
    pinning = commands.add_parser("pin", help="write SHA256SUMS, and packaging/prebuilt.json for you to commit")
    pinning.add_argument("url", help="the folder from which the wheels will be served")
    arguments = parser.parse_args()
    out = arguments.out.resolve()

    if arguments.command == "pin":
        return pin(out, arguments.url)
    if arguments.debug:
        own = targets.of_this_machine() or sys.exit("error: a release has no binary for this system")
        return build(out, own, ["--profile", "dev", "--compatibility", "off"])
    for target in TARGETS:
        # Only a Mac has Apple's frameworks.
        can_link = (target.system == "darwin") == (sys.platform == "darwin")
        if target.triple in arguments.target if arguments.target else can_link:
            build(out, target, release_options(target))


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as failure:
        sys.exit(f"error: {failure.cmd[0]} failed")
