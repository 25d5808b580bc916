// The programs that Claude Code runs with no rule, in the forms that only print or read.

import { homeFolder, lookUp } from "../adapter/plan.js";
import { deniedBelow, isOwnFile, isWithin, limitsOf, mayUse, realPath } from "./files.js";
/** @import { Word } from "../adapter/shell.js" */
/** @import { Scene } from "./files.js" */

/**
 * @typedef {object} Helper Any option that is not here is refused.
 * @property {RegExp} [flags] Whole words.
 * @property {RegExp} [valued] The options that take the next word.
 * @property {RegExp} [script] What the first operand has to look like, where that is no file.
 * @property {"files" | "folders" | "text"} [operands] `folders` stand for the current one if none is given. Without this, it takes none.
 */

const SEARCH = { valued: /^-[ABCm]$/, script: /^[^$]*$/ };
const ENDS = { flags: /^-(\d+|[nc]\d+|[qv])$/, valued: /^-[nc]$/, operands: /** @type {const} */ ("files") };

/** @type {Record<string, Helper>} */
const HELPERS = {
  true: {},
  false: {},
  pwd: {},
  echo: { flags: /^-/, operands: "text" },
  printf: { script: /^([^%]|%[sd])*$/, operands: "text" },
  sleep: { script: /^\d+$/ },
  tr: { flags: /^-[cds]+$/, operands: "text" },
  uniq: { flags: /^-[cdiu]$/ },
  jq: { flags: /^-[cr]$/, script: /^(?!.*(env|import|include|input))[^$]*$/s, operands: "files" },
  sed: { flags: /^-n$/, script: /^(\d+(,\d+)?p|s\/[\w .^-]+\/[\w .-]*\/g?)$/, operands: "files" },
  head: ENDS,
  tail: ENDS,
  cat: { flags: /^-[An]$/, operands: "files" },
  nl: { flags: /^-ba$/, operands: "files" },
  tac: { operands: "files" },
  wc: { flags: /^-[clmw]+$/, operands: "files" },
  sort: { flags: /^-[fhnru]+$/, valued: /^-[kt]$/, operands: "files" },
  cut: { flags: /^-([cf][\d,-]+|d.)$/, valued: /^-[cdf]$/, operands: "files" },
  grep: { ...SEARCH, flags: /^-([EFHPchilnoqrvw]+|[ABCm]\d+|-include=[\w*.]+)$/, operands: "folders" },
  rg: { ...SEARCH, flags: /^-([Fcilnovw]+|[ABCm]\d+|-files)$/, valued: /^-[ABCgmt]$/, operands: "folders" },
  ls: { flags: /^-[1ARSadhlrt]+$/, operands: "folders" },
  find: { flags: /^-(not|o|print)$/, valued: /^-(i?name|path|type|m(ax|in)depth)$/, operands: "folders" },
  test: { flags: /^-[def]$/, operands: "files" },
};

/** @type {(word: Word) => string} */
export const pathOf = ({ raw, text }) => (/^(~|"?\$HOME)(\/|"?$|"\/)/.test(raw) ? text.replace(/^(~|\$HOME)/, homeFolder) : text);

/**
 * Whether a command only prints, or reads what the agent may read in the project.
 * @type {(scene: Scene, words: Word[], folders: string[]) => boolean}
 */
export function isHelper(scene, [program, ...rest], folders) {
  const isBracketed = program.raw === "[" && rest.at(-1)?.raw === "]";
  const name = isBracketed ? "test" : program.raw;
  const helper = lookUp(HELPERS, name);
  const operands = helper && operandsOf(helper, isBracketed ? rest.slice(0, -1) : rest);
  if (!operands || rest.some((word) => word.isComputed)) return false;
  // Only for a model with no other way to find files, since Claude Code asks.
  const listsFiles = rest.some((word) => word.raw === "--files");
  if (listsFiles && limitsOf(scene, "Bash").only?.length !== 0) return false;
  if (helper.script && !listsFiles) {
    const script = operands.shift();
    if (!script || script.hasGlob || !helper.script.test(script.text)) return false;
  }
  if (helper.operands === "text") return !rest.some((word) => word.hasGlob);
  if (!helper.operands) return operands.length === 0;

  const isOfFolders = name === "grep" ? rest.some((word) => /^-[a-zA-Z]*r/.test(word.text)) : helper.operands === "folders";
  // A listing shows names only.
  const searches = isOfFolders && Boolean(helper.script) && !listsFiles;
  const files = operands.length === 0 && isOfFolders ? [{ ...program, raw: ".", text: "." }] : operands;
  return folders.every((folder) => files.every((file) => mayOpen({ ...scene, folder }, file, searches)));
}

/**
 * Nothing if the words have an option that the helper must not be given.
 * @type {(helper: Helper, words: Word[]) => Word[] | undefined}
 */
function operandsOf({ flags, valued }, words) {
  const operands = [];
  for (let at = 0; at < words.length; at++) {
    const { text, hasGlob } = words[at];
    if (!/^-./.test(text)) operands.push(words[at]);
    else if (valued?.test(text) && words[at + 1]?.hasGlob === false) at++;
    else if (!flags?.test(text) || hasGlob) return undefined;
  }
  return operands;
}

/** @type {(scene: Scene, word: Word, searches: boolean) => boolean} */
export function mayOpen(scene, word, searches) {
  const { only, never } = limitsOf(scene, "Read");
  const file = pathOf(word);
  // What a wildcard or another user's home stands for is not known here.
  if (word.isComputed || /^~|\$HOME/.test(file) || (word.hasGlob && (only || never || /(^|\/)\.[^/]*[*?[]|\.\./.test(file)))) return false;
  const real = realPath(scene.folder, file);
  if (!isWithin(scene.project, real) && !isOwnFile(scene, real)) return false;
  return mayUse(scene, "Read", file) && !(searches && deniedBelow(scene, "Read", file));
}
