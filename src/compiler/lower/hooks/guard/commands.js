// Which commands an agent may run.

import path from "node:path";
import { ASSIGNMENT, commandsOf, fits, mayBe } from "../adapter/patterns.js";
import { parseLine } from "../adapter/shell.js";
import { isDenied, isWithin, limitsOf, mayUse, realPath } from "./files.js";
import { isHelper, mayOpen, pathOf } from "./helpers.js";
/** @import { Line, Part, Redirect, Word } from "../adapter/shell.js" */
/** @import { Scene } from "./files.js" */

/** What may stand in front of an allowed command. Each is matched against the words as they are written. */
const HARMLESS_VARIABLE = /^(LANG|LC_ALL|TZ|TERM|NO_COLOR|FORCE_COLOR|CI|NODE_ENV|RUST_LOG|RUST_BACKTRACE|PYTHONUNBUFFERED|GOOS)=[\w./:-]+$/;
const HARMLESS_RUNNER = /^(?:timeout(?: -k \d+[smh]?| -s \w+| --signal=\w+| --foreground)* \d+(?:\.\d+)?[smhd]?|nice(?: -n \d+| -\d+)?|nohup|time|command|stdbuf(?: -[ioe][L0])+)(?= [^-])/;

/** Text that Claude Code approves by no rule, wherever it stands. */
// oxlint-disable-next-line no-control-regex
const DISGUISES = /[\0-\x08\x0b-\x1f\x7f\u00a0\u1680\u2000-\u200f\u2028-\u202f\u205f\u3000\ufeff]|\\[ \t]|[^ \t]\\\n|\/proc\/.*\/environ/;
/** On Windows the shell may be PowerShell, which has no backslash escape and more kinds of quote. */
const POWERSHELL_DISGUISES = /\\[^\w.]|[\u2018-\u201e]/;

/** The programs whose operands Claude Code holds against the denied paths. */
const READERS = /^(awk|base64|cat|cp|cut|diff|file|find|[ef]?grep|head|hexdump|jq|less|ls|more|mv|nl|od|rg|sed|sort|source|stat|strings|tac|tail|uniq|wc|xxd)$/;
const WRITERS = /^(chmod|cp|ln|mkdir|mv|rm|rmdir|sed|tee|touch|truncate)$/;

/**
 * What is wrong with a command for this agent, if anything is.
 * @type {(scene: Scene, tool: string, command: string) => string | undefined}
 */
export function commandFault(scene, tool, command) {
  const { only, never = [] } = limitsOf(scene, tool);
  const line = parseLine(command);
  for (const words of commandsOf(line)) {
    const name = path.posix.basename(words[0].text);
    const byName = [{ ...words[0], text: name, isComputed: /[$`)]/.test(name) }, ...words.slice(1)];
    // A variable may stand for nothing.
    const readings = [words, byName, withRoots(scene, words), words.filter((word) => !word.raw.startsWith("$"))];
    if (never.some((pattern) => readings.some((reading) => mayBe(pattern, reading)))) return `\`${spelt(words)}\` is denied`;
  }
  const file = deniedFile(scene, line);
  if (file !== undefined) return `\`${file}\` is denied`;
  if (!only) return undefined;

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
 * Where a `cd` leads, if that is allowed. Some hosts keep the folder for the next call and do not say so, which is why
 * an agent whose paths are limited stays where it is.
 * @type {(scene: Scene, words: Word[]) => string | undefined}
 */
function destination(scene, [, target, ...rest]) {
  if (!target || rest.length > 0 || target.isComputed || target.hasGlob || /^[-~+]|\$HOME/.test(pathOf(target))) return undefined;
  const real = realPath(scene.folder, pathOf(target));
  const hasPaths = ["Read", "Write"].map((tool) => limitsOf(scene, tool)).some(({ only, never }) => only?.length || never?.length);
  const isAllowed = hasPaths ? real === realPath("/", scene.project) : isWithin(scene.project, real);
  return isAllowed ? real : undefined;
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

/**
 * The first denied path that a line names in a redirection, or to a program that is known to open its operands.
 * @type {(scene: Scene, line: Line) => string | undefined}
 */
function deniedFile(scene, line) {
  /** @type {{tool: string, word: Word}[]} */
  const uses = [];
  const scenes = [scene];
  for (const { operator, target } of line.parts.flatMap((part) => part.redirects)) {
    if (!operator.startsWith("<<")) uses.push({ tool: operator === "<" ? "Read" : "Write", word: target });
  }
  for (const [program, ...rest] of commandsOf(line)) {
    const name = path.posix.basename(program.text);
    const operands = rest.filter((word) => !word.text.startsWith("-"));
    if (name === "cd" && operands[0]) scenes.push({ ...scene, folder: path.resolve(scenes[scenes.length - 1].folder, pathOf(operands[0])) });
    if (READERS.test(name)) uses.push(...operands.map((word) => ({ tool: "Read", word })));
    if (!WRITERS.test(name) || (name === "sed" && !rest.some((word) => /^-(\w*i|-in-place)/.test(word.text)))) continue;
    uses.push(...operands.slice(name === "cp" || name === "ln" ? -1 : 0).map((word) => ({ tool: "Write", word })));
  }
  return uses.find(({ tool, word }) => limitsOf(scene, tool).never && scenes.some((each) => isDenied(each, tool, pathOf(word))))?.word.text;
}
