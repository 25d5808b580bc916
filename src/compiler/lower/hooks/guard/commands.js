// Which commands an agent may run.

import path from "node:path";
import { ASSIGNMENT, commandsOf, fits, mayBe } from "../adapter/patterns.js";
import { parseLine } from "../adapter/shell.js";
import { deniedBelow, holdsAnywhere, isWithin, limitsOf, mayUse, realPath } from "./files.js";
import { isHelper, mayOpen, pathOf } from "./helpers.js";
import { deniedFile, programNames } from "./operands.js";
/** @import { Line, Part, Redirect, Word } from "../adapter/shell.js" */
/** @import { Scene } from "./files.js" */

/** What may stand in front of an allowed command. Each is matched against the words as they are written. */
const HARMLESS_VARIABLE = /^(LANG|LC_ALL|TZ|TERM|NO_COLOR|FORCE_COLOR|CI|NODE_ENV|RUST_LOG|RUST_BACKTRACE|PYTHONUNBUFFERED|GOOS)=[\w./:-]+$/;
const HARMLESS_RUNNER = /^(?:timeout(?: -k \d+[smh]?| -s \w+| --signal=\w+| --foreground)* \d+(?:\.\d+)?[smhd]?|nice(?: -n \d+| -\d+)?|nohup|time|command|stdbuf(?: -[ioe][L0])+)(?= [^-])/;

/** Text that Claude Code approves by no rule, wherever it stands. */
// oxlint-disable-next-line no-control-regex
const DISGUISES = /[\0-\x08\x0b-\x1f\x7f\u00a0\u1680\u2000-\u200f\u2028-\u202f\u205f\u3000\ufeff]|\\[ \t]|[^ \t]\\\n|\/proc\/.*\/environ/;
/** On Windows the shell may be PowerShell, which has no backslash escape and more kinds of quote and comment. */
const POWERSHELL_DISGUISES = /\\[^\w.]|<#|[\u2018-\u201e]/;

/**
 * What is wrong with a command for this agent, if anything is.
 * @type {(scene: Scene, tool: string, command: string) => string | undefined}
 */
export function commandFault(scene, tool, command) {
  const { only, never = [] } = limitsOf(scene, tool);
  // A pattern may span commands, as `curl * | sh` does.
  if (never.some((pattern) => /[|;&]/.test(pattern) && fits(pattern, command.trim()))) return "the command is denied";
  const line = scene.isForAll ? parseLeniently(scene, never, command) : parseLine(command);
  for (const words of commandsOf(line)) {
    const byName = programNames(words[0].text).map((name) => [{ ...words[0], text: name, isComputed: /[$`)]/.test(name) }, ...words.slice(1)]);
    // A variable may stand for nothing.
    const readings = [words, ...byName, withRoots(scene, words), words.filter((word) => !word.raw.startsWith("$"))];
    const concerned = never.filter((pattern) => !scene.isForAll || !words[0].isComputed || mentions(command, pattern));
    const spellings = path.sep === "/" ? concerned : concerned.flatMap((pattern) => [pattern, pattern.replace(/^[\w-]+/, (name) => name.toLowerCase())]);
    if (spellings.some((pattern) => readings.some((reading) => mayBe(pattern, reading)))) return `\`${spelt(words)}\` is denied`;
  }
  const file = deniedFile(scene, line);
  if (file !== undefined) return `\`${file}\` is denied`;
  if (!only || only.includes(command.trim())) return undefined;

  if (DISGUISES.test(command) || (path.sep === "\\" && POWERSHELL_DISGUISES.test(command))) return "the command has characters that could hide what it does";
  if (line.oddity) return `the command has ${line.oddity}, which cannot be checked`;
  // A `cd` may fail, so what follows it has to be right in both folders.
  const folders = [scene.folder];
  const moves = line.parts.filter((part) => part.words[0]?.raw === "cd");
  for (const part of line.parts) {
    const redirect = part.redirects.find((each) => !mayRedirect(scene, each, moves.length > 0));
    if (redirect) return `\`${redirect.operator} ${redirect.target.raw}\` is not allowed`;
    if (only.some((pattern) => isAllowedBy(scene, pattern, part))) continue;
    const target = moves.length === 1 && part === moves[0] ? destination(scene, part.words) : undefined;
    if (target) folders.push(target);
    else if (!withoutRunners(part.words).some((words) => isHelper(scene, words, folders))) return `\`${spelt(part.words)}\` is not allowed`;
  }
  return undefined;
}

/**
 * Whether a text has the name that a pattern is about: its program, or the last plain name of its path.
 * @type {(text: string, pattern: string, isPath?: boolean) => boolean}
 */
function mentions(text, pattern, isPath = false) {
  const name = (pattern.match(/[\w.-]*\w/g) ?? []).at(isPath ? -1 : 0);
  return name !== undefined && text.split(/[^\w.-]+/).some((word) => (isPath ? word.includes(name) : word === name));
}

/**
 * A project's rules bind everyone's work, so a line that cannot be read passes unless it mentions something denied.
 * @type {(scene: Scene, never: string[], command: string) => Line}
 */
function parseLeniently(scene, never, command) {
  try {
    return parseLine(command);
  } catch (error) {
    const paths = ["Read", "Write"].flatMap((tool) => limitsOf(scene, tool).never ?? []);
    if (never.some((pattern) => mentions(command, pattern)) || paths.some((pattern) => mentions(command, pattern, true))) throw error;
    return { parts: [] };
  }
}

/** @type {(words: Word[]) => string} */
const spelt = (words) => words.map((word) => word.raw).join(" ");

/**
 * The command, and what is left of it without each harmless variable and runner in turn.
 * @type {(words: Word[]) => Word[][]}
 */
function withoutRunners(words) {
  const forms = [];
  let isAtStart = true;
  for (let rest = words; rest.length > 0; ) {
    forms.push(rest);
    isAtStart &&= HARMLESS_VARIABLE.test(rest[0].raw);
    const skipped = isAtStart ? 1 : HARMLESS_RUNNER.exec(spelt(rest))?.[0].split(" ").length;
    if (!skipped) break;
    rest = rest.slice(skipped);
  }
  return forms;
}

/** @type {(scene: Scene, pattern: string, part: Part) => boolean} */
function isAllowedBy(scene, pattern, { words, redirects }) {
  if (!pattern.includes("*") && words.slice(1).some((word) => word.gap !== " ")) return false;
  if (!pattern.endsWith("*") && redirects.some(({ operator }) => operator.startsWith("<<"))) return false;
  for (const [program, ...rest] of withoutRunners(words)) {
    // Only the program may be quoted otherwise than in the pattern.
    const name = /^[\w./+@-]+$/.test(program.text) ? program.text : program.raw;
    if (fits(pattern, spelt([{ ...program, raw: name }, ...rest]))) return true;
    // `xargs` adds arguments, so the pattern has to allow any.
    if (program.raw === "xargs" && /^\w[^*]*\*$/.test(pattern) && fits(pattern, spelt(rest))) return true;
    if (pattern.includes("${CLAUDE_") && fits(pattern.replace(/['"]/g, ""), spelt(withRoots(scene, [program, ...rest])))) return true;
  }
  return false;
}

/**
 * Spells the paths into the plugin and the project as a pattern does.
 * @type {(scene: Scene, words: Word[]) => Word[]}
 */
function withRoots(scene, words) {
  return words.map((word) => {
    if (!word.text.includes("/") || word.isComputed || ASSIGNMENT.test(word.raw)) return word;
    const real = realPath(scene.folder, pathOf(word));
    for (const [name, folder] of [["PLUGIN_ROOT", scene.root], ["PROJECT_DIR", scene.project]]) {
      const text = `\${CLAUDE_${name}}/${path.relative(realPath("/", folder), real).split(path.sep).join("/")}`;
      if (isWithin(folder, real) && !/\s/.test(text)) return { ...word, raw: text, text };
    }
    return word;
  });
}

/**
 * Where a `cd` leads, if that is allowed. Some hosts keep the folder for the next call and do not say so. The agent
 * therefore stays out of a folder from which a harmless path could lead to a file that it may not read.
 * @type {(scene: Scene, words: Word[]) => string | undefined}
 */
function destination(scene, [, target, ...rest]) {
  if (!target || rest.length > 0 || target.isComputed || target.hasGlob || /^[-~+]|\$HOME/.test(pathOf(target))) return undefined;
  const real = realPath(scene.folder, pathOf(target));
  if (real === realPath("/", scene.project)) return real;
  const { only, never = [] } = limitsOf(scene, "Read");
  const placed = { ...scene, guard: { bounds: { Read: { never: never.filter((pattern) => !holdsAnywhere(pattern)) } } } };
  const mayEnter = (only?.length === 0 || mayUse(scene, "Read", real)) && !deniedBelow(placed, "Read", real);
  return mayEnter && isWithin(scene.project, real) ? real : undefined;
}

/** @type {(scene: Scene, redirect: Redirect, hasMoved: boolean) => boolean} */
function mayRedirect(scene, { operator, target }, hasMoved) {
  if (operator.startsWith("<<")) return !target.isComputed;
  if (operator.endsWith("&")) return /^\d$/.test(target.raw);
  if (operator === "<>" || target.isComputed || target.hasGlob) return false;
  if (target.text === "/dev/null") return true;
  if (hasMoved || /^~|\$HOME|^\/dev\//.test(pathOf(target))) return false;
  return operator === "<" ? mayOpen(scene, target, false) : mayUse(scene, "Write", pathOf(target));
}
