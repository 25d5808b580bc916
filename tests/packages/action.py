"""Runs the steps of the action in the current folder, as a runner with an empty cache does.

`action.py FOLDER ARGS` takes the action from FOLDER.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

folder, args = sys.argv[1:]
outputs = {}


def is_due(condition):
    for term in filter(None, condition.split(" && ")):
        step, name = re.fullmatch(r"steps\.(\w+)\.outputs\.([\w-]+) != 'true'", term).groups()
        if outputs.get(step, {}).get(name) == "true":
            return False
    return True


with tempfile.TemporaryDirectory() as temporary:
    output = Path(temporary, "output")
    variables = {**os.environ, "GITHUB_ACTION_PATH": folder, "RUNNER_TEMP": temporary, "GITHUB_OUTPUT": str(output)}
    variables["GITHUB_PATH"] = f"{temporary}/path"
    for step in yaml.safe_load(Path(folder, "action.yml").read_text())["runs"]["steps"]:
        if "run" not in step or not is_due(step.get("if", "")):
            continue
        output.write_text("")
        own = {name: value.replace("${{ inputs.args }}", args) for name, value in step.get("env", {}).items()}
        status = subprocess.call(["bash", "-eo", "pipefail", "-c", step["run"]], env={**variables, **own})
        if status:
            sys.exit(status)
        outputs[step.get("id")] = dict(line.split("=", 1) for line in output.read_text().splitlines())
