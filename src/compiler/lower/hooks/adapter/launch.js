// Which program runs a hook's command line.

import fs from "node:fs";
import path from "node:path";
/** @import { Hook } from "./plan.js" */

export const isWindows = process.platform === "win32";

/** The folders of `PATH`. Windows allows quotes around one. */
const programFolders = () => (process.env.PATH ?? "").replaceAll('"', "").split(path.delimiter).filter((folder) => path.isAbsolute(folder));

/**
 * Git's own Bash. Its installer does not put it on `PATH`, where `bash` is the way into a Linux that has other files.
 * @type {() => string | undefined}
 */
export function gitBash() {
  const places = [process.env.CLAUDE_CODE_GIT_BASH_PATH ?? ""];
  for (const folder of programFolders()) {
    // Git lies in `cmd`, or in `mingw64/bin` for a host that was started from its Bash.
    if (fs.existsSync(path.join(folder, "git.exe"))) places.push(path.join(folder, "../bin/bash.exe"), path.join(folder, "../../bin/bash.exe"));
  }
  if (process.env.ProgramFiles) places.push(path.join(process.env.ProgramFiles, "Git/bin/bash.exe"));
  return places.find((place) => fs.existsSync(place));
}

/**
 * The program and its arguments, chosen as Claude Code does: on Windows Git's Bash, and without that PowerShell.
 * @type {(hook: Hook) => string[]}
 */
export function inShell({ command, powershell }) {
  const shell = isWindows ? gitBash() : "/bin/sh";
  if (shell) return [shell, "-c", command];
  if (!powershell) throw new Error(`the hook \`${command}\` needs the Bash that comes with Git for Windows`);
  const hasVersion7 = programFolders().some((folder) => fs.existsSync(path.join(folder, "pwsh.exe")));
  // PowerShell would turn every failure into status 1, and status 2 is how a hook blocks.
  const script = `${powershell}; if (-not $?) { if ($LASTEXITCODE) { exit $LASTEXITCODE }; exit 1 }`;
  return [hasVersion7 ? "pwsh.exe" : "powershell.exe", "-NoProfile", "-NonInteractive", "-Command", script];
}

/**
 * Bash would read the backslashes of a path that a script pastes into a command as escapes. Windows takes either slash.
 * @type {(folder: string) => string}
 */
export const withSlashes = (folder) => (isWindows ? folder.replaceAll("\\", "/") : folder);
