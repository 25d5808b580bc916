// The files that a command names, held against the denied paths.

import fs from "node:fs";
import path from "node:path";
import { commandsOf, covers } from "../adapter/patterns.js";
import { homeFolder } from "../adapter/plan.js";
import { deniedBelow, isDenied, limitsOf } from "./files.js";
import { pathOf } from "./helpers.js";
/** @import { Line, Word } from "../adapter/shell.js" */
/** @import { Scene } from "./files.js" */

/**
 * @typedef {object} Use
 * @property {"Read" | "Write"} tool
 * @property {Word} word
 * @property {boolean} [isDeep] It also changes what is in a folder.
 */

/** The programs whose operands Claude Code holds against the denied paths. */
const READERS = /^(\.|awk|base64|cat|cp|cut|diff|file|find|[ef]?grep|head|hexdump|jq|less|ls|more|mv|nl|od|rg|sed|sort|source|stat|strings|tac|tail|uniq|wc|xxd)$/;
const WRITERS = /^(chmod|cp|ln|mkdir|mv|rm|rmdir|sed|tee|touch|truncate)$/;
/** Their first operand is a pattern or a script, unless an option gives that. */
const SCRIPTED = /^(awk|[ef]?grep|jq|rg|sed)$/;
const MOST_PATHS = 10_000;
/** PowerShell's names for one command, with the POSIX one first. */
const SYNONYMS = [
  "rm remove-item ri del erase rd rmdir",
  "cp copy-item cpi copy",
  "mv move-item mi move rename-item rni ren",
  "cat get-content gc type",
  "ls get-childitem gci dir",
  "mkdir md",
  "touch new-item ni",
  "tee tee-object set-content add-content ac out-file clear-content clc",
  "grep select-string sls",
  "curl wget invoke-webrequest iwr invoke-restmethod irm",
  "kill stop-process spps",
].map((names) => names.split(" "));

/**
 * Every name of a program. On Windows `git`, `GIT` and `git.exe` are one, and so are `rm` and `Remove-Item`.
 * @type {(program: string) => string[]}
 */
export function programNames(program) {
  if (path.sep === "/") return [path.basename(program)];
  const name = path.basename(program).toLowerCase().replace(/\.(exe|cmd|bat|com)$/, "");
  return SYNONYMS.find((names) => names.includes(name)) ?? [name];
}

/**
 * The first denied path that a line names in a redirection, or to a program that is known to open its operands.
 * @type {(scene: Scene, line: Line) => string | undefined}
 */
export function deniedFile(scene, line) {
  /** @type {Use[]} */
  const uses = [];
  const scenes = [scene];
  for (const { operator, target } of line.parts.flatMap((part) => part.redirects)) {
    if (!operator.startsWith("<<")) uses.push({ tool: operator === "<" ? "Read" : "Write", word: target });
  }
  for (const [program, ...rest] of commandsOf(line)) {
    const target = program.text === "cd" && rest.find((word) => !word.text.startsWith("-"));
    if (target) scenes.push({ ...scene, folder: path.resolve(scenes[scenes.length - 1].folder, pathOf(target)) });
    uses.push(...usesOf(programNames(program.text)[0], rest));
  }
  for (const { tool, word, isDeep } of uses.filter((use) => limitsOf(scene, use.tool).never?.length)) {
    for (const each of scenes) {
      const file = pathsOf(each.folder, word).find((it) => isDenied(each, tool, it) || (isDeep && deniedBelow(each, tool, it)));
      if (file !== undefined) return word.hasGlob ? path.relative(each.folder, file) : word.text;
    }
  }
  return undefined;
}

/** @type {(program: string, words: Word[]) => Use[]} */
function usesOf(program, words) {
  /** @type {(option: RegExp) => boolean} */
  const has = (option) => words.some((word) => option.test(word.text));
  const operands = words.filter((word) => !word.text.startsWith("-"));
  if (SCRIPTED.test(program) && !has(/^-([a-zA-Z]*[ef]|-(regexp|file|expression|from-file))/)) operands.shift();
  /** @type {Use[]} */
  const uses = READERS.test(program) ? operands.map((word) => ({ tool: "Read", word })) : [];
  if (!WRITERS.test(program) || (program === "sed" && !has(/^-(\w*i|-in-place)/))) return uses;
  const target = /^(cp|ln|mv)$/.test(program) ? operands.pop() : undefined;
  for (const word of operands) {
    if (program !== "cp" && program !== "ln") uses.push({ tool: "Write", word, isDeep: program === "rm" || program === "mv" });
    // The target may be a folder.
    if (target) uses.push({ tool: "Write", word: { ...target, text: `${target.text}/${path.posix.basename(word.text)}` } });
  }
  return target ? [...uses, { tool: "Write", word: target }] : uses;
}

/**
 * What the shell may make of a word: itself, each choice in its braces, and the files that its wildcards find.
 * @type {(folder: string, word: Word) => string[]}
 */
function pathsOf(folder, word) {
  const text = pathOf(word).replace(/^\$\{HOME\}/, homeFolder).replace(/^\$(PWD|\{PWD\}|\(pwd\))(?=\/)/, () => folder);
  const [, before, choices, after] = /^([^{]*)\{([^{}]*)\}(.*)/s.exec(text) ?? [];
  const texts = [text, ...(choices?.split(",").map((choice) => before + choice + after) ?? [])];
  return word.hasGlob ? texts.flatMap((each) => [path.resolve(folder, each), ...found(path.resolve(folder, each))]) : texts;
}

/** @type {(glob: string) => string[]} */
function found(glob) {
  const { root } = path.parse(glob);
  let files = [root];
  for (const name of glob.slice(root.length).split(path.sep)) {
    files = files.flatMap((folder) => (/[*?[]/.test(name) ? entriesLike(folder, name) : [path.join(folder, name)]));
    if (files.length > MOST_PATHS) throw new Error("a wildcard finds too many files");
  }
  return files;
}

/** @type {(folder: string, glob: string) => string[]} */
function entriesLike(folder, glob) {
  try {
    const names = fs.readdirSync(folder).filter((name) => !name.startsWith(".") || glob.startsWith("."));
    return names.map((name) => path.join(folder, name)).filter((file) => covers({ folder, glob, isAnchored: true }, file));
  } catch {
    // The shell finds nothing there either.
    return [];
  }
}
