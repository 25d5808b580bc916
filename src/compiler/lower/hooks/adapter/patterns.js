// The patterns in a tool's brackets, read as Claude Code reads them in a denial and in a hook's `if`.

import path from "node:path";
import { homeFolder } from "./plan.js";
/** @import { Line, Word } from "./shell.js" */

/** Programs that run the command that follows them. */
const RUNNERS = ["builtin", "command", "doas", "env", "exec", "flock", "ionice", "nice", "nohup", "setsid", "stdbuf", "sudo", "time", "timeout", "watch", "xargs"];
export const ASSIGNMENT = /^([A-Za-z_]\w*)\+?=/;

/** @type {(text: string) => string} */
const escaped = (text) => text.replace(/[\\^$.|?*+()[\]{}]/g, "\\$&");

/**
 * `*` stands for any text. `git log:*` and `git log *` also match `git log`.
 * @type {(pattern: string, text: string) => boolean}
 */
export function fits(pattern, text) {
  const [, start] = /^([^*]*)[: ]\*$/s.exec(pattern) ?? [];
  if (start !== undefined) return text === start || text.startsWith(`${start} `);
  const [first, ...rest] = pattern.replace(/:\*$/, " *").split("*");
  const last = rest.pop();
  if (last === undefined || !text.startsWith(first)) return text === pattern;
  let at = first.length;
  for (const piece of rest) {
    const found = text.indexOf(piece, at);
    if (found < 0) return false;
    at = found + piece.length;
  }
  return text.length - last.length >= at && text.endsWith(last);
}

/**
 * Each command that a line may run: without the variables in front of it, and also without its runners.
 * @type {(line: Line) => Word[][]}
 */
export function commandsOf({ parts }) {
  const commands = [];
  for (const { words } of parts) {
    let isBehindRunner = false;
    let mayBeValue = false;
    for (const [at, word] of words.entries()) {
      if (ASSIGNMENT.test(word.raw)) continue;
      const name = path.posix.basename(word.text);
      const isOption = isBehindRunner && /^[-\d{]/.test(word.text);
      if (!isOption) commands.push(words.slice(at));
      if (!isOption && !mayBeValue && !RUNNERS.includes(name)) break;
      isBehindRunner = true;
      // An option's value looks like a program, as in `sudo -u bob`, and so does the file of `flock`.
      mayBeValue = /^-(\D|-[^=]+)$/.test(word.text) || name === "flock";
    }
  }
  return commands;
}

/**
 * Whether a command may be one that the pattern names. A variable in the place of one of its words may be that word.
 * @type {(pattern: string, words: Word[]) => boolean}
 */
export function mayBe(pattern, words) {
  const texts = words.map((word) => word.text);
  const unquoted = pattern.replace(/['"]/g, "");
  if (fits(unquoted, texts.join(" ")) || fits(pattern, words.map((word) => word.raw).join(" "))) return true;
  // `$dir/run.sh` is some `run.sh`, whatever the folder.
  const computed = words.findIndex((word, at) => word.isComputed && (at > 0 || !/\/[\w.-]+$/.test(word.text)));
  const fixed = unquoted.replace(/:?\*.*/s, "").trim().split(" ");
  return computed >= 0 && computed < fixed.length && texts.slice(0, computed).every((text, at) => text === fixed[at]);
}

/**
 * @typedef {object} PathRule
 * @property {string} folder Where the pattern starts.
 * @property {string} glob As in `.gitignore`.
 * @property {boolean} isAnchored Otherwise it holds in every folder below too.
 */

/**
 * `//` starts at the root of the disk, `~/` at home, and anything else in the project.
 * @type {(pattern: string, project: string) => PathRule}
 */
export function pathRule(pattern, project) {
  const [, start, glob] = /^(\/\/|~\/|\.\/|\/|)(.*)/s.exec(pattern) ?? [];
  // On Windows `//c/` is the drive `C:`.
  const [, drive, onDrive] = (path.sep === "\\" && start === "//" && /^([a-z]):?\/(.*)/is.exec(glob)) || [];
  if (drive) return pathRule(`/${onDrive}`, `${drive}:\\`);
  const folder = start === "//" ? path.parse(project).root : start === "~/" ? homeFolder() : project;
  const [, up, rest] = /^((?:\.\.\/)*)(.*?)\/?$/s.exec(glob) ?? [];
  return { folder: path.resolve(folder, up), glob: rest, isAnchored: start + up !== "" || rest.includes("/") };
}

/**
 * Whether a rule names a file, or a folder that holds it.
 * @type {(rule: PathRule, file: string, flags?: string) => boolean}
 */
export function covers({ folder, glob, isAnchored }, file, flags = "") {
  const inner = path.relative(folder, file).split(path.sep).join("/");
  if (inner === ".." || inner.startsWith("../") || path.isAbsolute(inner)) return false;
  let source = isAnchored ? "^" : "(?:^|/)";
  for (const name of glob.split("/").filter((each) => each !== "" && each !== ".")) {
    source += name === "**" ? "(?:.*/)?" : `${name.replace(/\\.|\[!?[^\]]+\]|\*+|./gs, globPiece)}/`;
  }
  return new RegExp(source, `s${flags}`).test(`${inner}/`);
}

/** @type {(piece: string) => string} */
function globPiece(piece) {
  if (piece.startsWith("*")) return "[^/]*";
  if (piece === "?") return "[^/]";
  if (piece.length > 2) return piece.replace("[!", "[^");
  return escaped(piece.slice(-1));
}
