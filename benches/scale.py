#!/usr/bin/env python3
"""scale.py ARCUS [NAME...]: times `check` as each dimension of a source grows tenfold, and fails if a cost grows 12 times."""

import json
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from timing import Cost, medians

Files = dict[str, str]
MOST_GROWTH = 12
PLUGIN = {".claude-plugin/plugin.json": '{"name": "kit"}'}


def definition(name: str, fields: str = "", body: str = "Do the work.") -> str:
    return f"---\nname: {name}\ndescription: Does {name}.\n{fields}\n---\n{body}\n"


def agents(count: int, fields: str = "tools: Read") -> Files:
    return PLUGIN | {f"agents/a{n}.md": definition(f"a{n}", fields) for n in range(count)}


def one_agent(key: str, entries: list[str], body: str = "Do the work.") -> Files:
    return PLUGIN | {"agents/a.md": definition("a", f"{key}: {json.dumps(entries)}", body)}


def skills(count: int) -> Files:
    files = dict(PLUGIN)
    for n in range(count):
        body = "Read [more](references/a.md) and `references/gone.md`, and run ${CLAUDE_SKILL_DIR}/run.sh."
        files[f"skills/s{n}/SKILL.md"] = definition(f"s{n}", body=body)
        files |= {f"skills/s{n}/references/a.md": "See kit:gone.", f"skills/s{n}/run.sh": "cat ../a"}
    return files


def resources(count: int) -> Files:
    return agents(1) | {f"docs/d{n % 50}/f{n}.md": f"See [the first](../d0/f0.md), {n}." for n in range(count)}


def plugins(count: int) -> Files:
    entries = [{"name": f"p{n}", "source": f"./p{n}"} for n in range(count)]
    files = {".claude-plugin/marketplace.json": json.dumps({"name": "m", "owner": {"name": "o"}, "plugins": entries})}
    for n in range(count):
        files[f"p{n}/agents/a{n}.md"] = definition(f"a{n}", "")
        files[f"p{n}/.mcp.json"] = json.dumps({"mcpServers": {f"s{n}": {"command": "db"}}})
    return files


def hooks(count: int) -> Files:
    commands = [{"type": "command", "command": f'sh "${{CLAUDE_PLUGIN_ROOT}}/h/{n}.sh"'} for n in range(count)]
    groups = [{"matcher": "Bash", "hooks": [command]} for command in commands]
    files = {f"h/{n}.sh": "exit 2" for n in range(count)}
    return PLUGIN | files | {"hooks/hooks.json": json.dumps({"hooks": {"PreToolUse": groups}})}


def servers(count: int) -> Files:
    return PLUGIN | {".mcp.json": json.dumps({"mcpServers": {f"s{n}": {"command": "db"} for n in range(count)}})}


def permissions(count: int) -> Files:
    rules = {"deny": [f"Bash(tool{n}:*)" for n in range(count)], "ask": [f"Read(d{n}/**)" for n in range(count)]}
    return {".claude/settings.json": json.dumps({"permissions": rules})}


def imports(count: int) -> Files:
    files = {
        f"docs/{n}.md": f"Rule number {n} says to keep every function short, and to name it well." for n in range(count)
    }
    return files | {"CLAUDE.md": "\n".join(f"@{path}" for path in files), ".claude/settings.json": "{}"}


def entries(table: str, keys: str, count: int) -> Files:
    return agents(count, "") | {
        "arcus.toml": "".join(f'[[{table}]]\nfiles = ["agents/a{n}.md"]\n{keys}\n' for n in range(count))
    }


def one_line(words: int) -> Files:
    piece = "Use kit:s and `Read`, see [a](a.md) or $1 !`date` ${CLAUDE_SKILL_DIR}/a.md "
    return PLUGIN | {"skills/s/SKILL.md": definition("s", body=piece * (words // 10)), "skills/s/a.md": ""}


# Each has the size of a large real source.
DIMENSIONS: dict[str, tuple[int, Callable[[int], Files]]] = {
    "agents": (200, agents),
    "skills with files": (200, skills),
    "resources": (2000, resources),
    "plugins": (100, plugins),
    "MCP tools of an agent": (100, lambda count: one_agent("tools", [f"mcp__s__t{n}" for n in range(count)])),
    "allowed commands": (100, lambda count: one_agent("tools", [f"Bash(c{n}:*)" for n in range(count)])),
    "denied commands": (100, lambda count: one_agent("disallowedTools", [f"Bash(c{n}:*)" for n in range(count)])),
    "a team's rules": (100, permissions),
    "hooks": (50, hooks),
    "MCP servers": (50, servers),
    "references": (1000, lambda count: one_agent("tools", ["Read"], "Ask kit:a.\n\n" * count)),
    "findings": (1000, lambda count: one_agent("tools", ["Read"], "".join(f"See kit:b{n}.\n" for n in range(count)))),
    "words in a line": (5000, one_line),
    "instruction imports": (100, imports),
    "`[[only]]` entries": (200, lambda count: entries("only", 'hosts = ["vscode"]', count)),
    "`[[waive]]` entries": (200, lambda count: entries("waive", 'rule = "implicit-tools"\nreason = "Meant."', count)),
}


def cost(arcus: str, files: Files) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        for path, text in files.items():
            Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, path).write_text(text)
        [found] = medians([[arcus, "-C", folder, "check"]], 3)
    if found.status not in (0, 1):
        sys.exit(f"arcus ended with {found.status}")
    return found


def main() -> None:
    arcus, *names = sys.argv[1:]
    print("| Dimension | Size | `check` | At ten times | × time | × memory |\n|---|--:|--:|--:|--:|--:|")
    worst = 0.0
    for name in names or DIMENSIONS:
        size, make = DIMENSIONS[name]
        usual, large = cost(arcus, make(size)), cost(arcus, make(size * 10))
        time, memory = large.milliseconds / usual.milliseconds, large.megabytes / usual.megabytes
        worst = max(worst, time, memory)
        print(
            f"| {name} | {size:,} | {usual.milliseconds:.0f} | {large.milliseconds:.0f} | {time:.1f} | {memory:.1f} |"
        )
    sys.exit(worst > MOST_GROWTH)


if __name__ == "__main__":
    main()
