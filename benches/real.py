#!/usr/bin/env python3
"""real.py ARCUS AGNIX FOLDER: times arcus on whole real repositories, which it clones into FOLDER unless they are there."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import Command, medians

REPOSITORIES = {
    "affaan-m/everything-claude-code": "c40b6c0c",
    "Apicurio/apicurio-registry": "b40e017382",
    "wshobson/agents": "367cb6a",
    "trailofbits/skills": "293fb74",
    "2anki/server": "fb15d2bd",
    "KhourySpecialProjects/odyssey": "59d72572",
    "getsentry/sentry-mcp": "4a109327",
    "anthropics/skills": "9d2f1ae1",
    "obra/superpowers": "44c9b2d6",
    "piyushbhargava1412/arcus-plugin": "69c292f",
    "VoltAgent/awesome-claude-code-subagents": "c9e51ec",
}
LARGE_BUILD = 1000


def clone(name: str, folder: Path) -> Path:
    path = folder / name.replace("/", "+")
    if not path.exists():
        subprocess.run(
            ["git", "clone", "--quiet", "--filter=blob:none", f"https://github.com/{name}", path], check=True
        )
        subprocess.run(["git", "-C", path, "checkout", "--quiet", REPOSITORIES[name]], check=True)
    return path


def make_pass(arcus: Path, source: Path) -> bool:
    """Allows every rule that fails the source, and then excludes each file with an error that cannot be allowed."""
    rules: set[str] = set()
    files: set[str] = set()
    for _ in range(4):
        report = subprocess.run([arcus, "-C", source, "check", "--format", "json"], capture_output=True, check=False)
        if report.returncode != 1:
            return report.returncode == 0
        errors = [it for it in json.loads(report.stdout)["diagnostics"] if it["severity"] == "error"]
        files |= {"/" + place["file"] for it in errors if it["rule"] in rules for place in it["locations"]}
        rules |= {it["rule"] for it in errors}
        levels = "".join(f'{rule} = "allow"\n' for rule in sorted(rules))
        (source / "arcus.toml").write_text(f"exclude = {json.dumps(sorted(files))}\n[rules]\n{levels}")
    return False


def builds(arcus: Path, name: str, repository: Path, work: Path) -> None:
    source, built, out = work / "source", work / "built", work / "out"
    shutil.copytree(repository, source, symlinks=True)
    run: Command = [arcus, "-C", source]
    if not make_pass(arcus, source):
        return
    subprocess.run([*run, "build", "--out", built], capture_output=True, check=True)
    count = sum(len(files) for _, _, files in os.walk(built))
    if count <= LARGE_BUILD:
        return

    # Nothing is removed between runs, since ext4 is slow to reuse the inodes that it has just freed.
    def set_aside() -> None:
        if out.exists():
            out.rename(tempfile.mkdtemp(dir=work))
        os.sync()

    first, copy = medians([[*run, "build", "--out", out], ["cp", "-r", built, out]], 5, set_aside)
    again: list[Command] = [[*run, "build", "--out", built], [*run, "check", "--out", built], [*run, "check"]]
    rebuild, check, bare = (it.milliseconds for it in medians(again, 7))
    print(
        f"| {name} | {count:,} | {first.milliseconds:.0f} | {copy.milliseconds:.0f} "
        f"| {first.milliseconds / copy.milliseconds:.2f} | {rebuild:.0f} | {rebuild / check:.2f} | {rebuild / bare:.2f} |"
    )


def main() -> None:
    arcus, agnix, folder = (Path(argument).resolve() for argument in sys.argv[1:])
    repositories = {name: clone(name, folder) for name in REPOSITORIES}
    print("| Repository | `check` | agnix | × faster | MB |\n|---|--:|--:|--:|--:|")
    for name, path in repositories.items():
        own, peer = medians([[arcus, "-C", path, "check"], [agnix, path]], 11)
        ratio = peer.milliseconds / own.milliseconds
        print(f"| {name} | {own.milliseconds:.0f} | {peer.milliseconds:.0f} | {ratio:.1f} | {own.megabytes:.0f} |")
    print("\n| Repository | Files | `build` | `cp -r` | × `cp -r` | Rebuild | × `check` | × `check` with no output |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for name, path in repositories.items():
        with tempfile.TemporaryDirectory() as work:
            builds(arcus, name, path, Path(work))


if __name__ == "__main__":
    main()
