// `CLAUDE_ENV_FILE`, for a host that lets a plugin set the variables of its shell.

import { execFile } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import { gitBash, isWindows } from "./launch.js";
/** @import { Verdict } from "./run.js" */

/** The shell sets these for itself. */
const SHELLS_OWN = ["_", "PWD", "OLDPWD", "SHLVL"];

/**
 * Runs the `SessionStart` hooks with a file to append to, and adds the variables that it exports to `variables`.
 * @type {(variables: Record<string, string>, folder: string, fire: (fields: object) => Promise<Verdict>) => Promise<Verdict>}
 */
export async function withEnvironmentFile(variables, folder, fire) {
  const place = fs.mkdtempSync(path.join(os.tmpdir(), "arcus-"));
  const file = path.join(place, "environment.sh");
  try {
    const verdict = await fire({ environment_file: file });
    if (fs.existsSync(file)) Object.assign(variables, await exportedBy(file, folder));
    return verdict;
  } finally {
    fs.rmSync(place, { recursive: true, force: true });
  }
}

/** @type {(file: string, cwd: string) => Promise<Record<string, string>>} */
async function exportedBy(file, cwd) {
  const listing = promisify(execFile)((isWindows && gitBash()) || "bash", ["-c", '. "$0" </dev/null >&2; env -0', file], { cwd, timeout: 60_000 });
  // A file that fails sets nothing, and must not keep the session from starting.
  const { stdout } = await listing.catch((error) => (console.error(error.message), { stdout: "" }));
  /** @type {Record<string, string>} */
  const changed = {};
  for (const entry of stdout.split("\0")) {
    const [, name, value] = /^(\w+)=(.*)/s.exec(entry) ?? [];
    if (name && value !== process.env[name] && !SHELLS_OWN.includes(name)) changed[name] = value;
  }
  return changed;
}
