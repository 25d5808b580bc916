"""The archive and the npm packages, each made from the binary in a wheel."""

from __future__ import annotations

import gzip
import io
import json
import tarfile
from pathlib import Path
from typing import Any, NamedTuple

from prebuilt import ROOT
from targets import TARGETS, Target

NAME = "arcus-compiler"
# 1 January 1980, so that the same binary gives the same bytes.
DATE = 315532800


class File(NamedTuple):
    name: str
    content: bytes
    mode: int = 0o644


def write(path: Path, top_folder: str, files: list[File]) -> None:
    files = [*files, File("LICENSE", (ROOT / "LICENSE").read_bytes())]
    path.parent.mkdir(parents=True, exist_ok=True)
    with gzip.GzipFile(path, "wb", mtime=DATE) as stream, tarfile.open(fileobj=stream, mode="w") as archive:
        for file in files:
            entry = tarfile.TarInfo(f"{top_folder}/{file.name}")
            entry.size, entry.mode, entry.mtime = len(file.content), file.mode, DATE
            archive.addfile(entry, io.BytesIO(file.content))


def readme() -> File:
    return File("README.md", (ROOT / "README.md").read_bytes())


def write_archive(out: Path, crate: dict[str, Any], target: Target, program: File) -> None:
    """`package.metadata.binstall` in Cargo.toml has the same names."""
    stem = f"arcus-{crate['version']}-{target.triple}"
    write(out / f"{stem}.tar.gz", stem, [program, readme()])


def write_package(out: Path, crate: dict[str, Any], manifest: dict[str, Any], files: list[File]) -> None:
    manifest = {**manifest, "version": crate["version"], "license": crate["license"]}
    if crate["repository"]:
        manifest["repository"] = {"type": "git", "url": f"git+{crate['repository']}.git"}
    stem = manifest["name"].removeprefix("@").replace("/", "-")
    listing = File("package.json", json.dumps(manifest, indent=2).encode() + b"\n")
    write(out / "npm" / f"{stem}-{crate['version']}.tgz", "package", [listing, *files])


def package_name(target: Target) -> str:
    return f"@{NAME}/{target.system}-{target.cpu}"


def write_platform_package(out: Path, crate: dict[str, Any], target: Target, program: File) -> None:
    manifest = {
        "name": package_name(target),
        "description": f"The binary of {NAME} for {target.system} on {target.cpu}",
        "os": [target.system],
        "cpu": ["x64", "arm64"] if target.system == "win32" else [target.cpu],
        # Yarn would otherwise keep it in a zip file, where it cannot be started.
        "preferUnplugged": True,
    }
    write_package(out, crate, manifest, [program])


def write_main_package(out: Path, crate: dict[str, Any]) -> None:
    manifest = {
        "name": NAME,
        "description": crate["description"],
        "keywords": crate["keywords"],
        "bin": {"arcus": "arcus.cjs"},
        "engines": {"node": ">=18"},
        "optionalDependencies": {package_name(target): crate["version"] for target in TARGETS},
    }
    launcher = File("arcus.cjs", (ROOT / "packaging" / "npm" / "arcus.cjs").read_bytes(), 0o755)
    write_package(out, crate, manifest, [launcher, readme()])
