// Which files an agent may read and change.

import fs from "node:fs";
import path from "node:path";
import { covers, pathRule } from "../adapter/patterns.js";
import { lookUp } from "../adapter/plan.js";
/** @import { PathRule } from "../adapter/patterns.js" */
/** @import { Guard, Limits } from "../adapter/plan.js" */

/**
 * @typedef {object} Scene One call's agent and surroundings.
 * @property {Guard} guard
 * @property {string} project
 * @property {string} folder Where relative paths start.
 * @property {string} root The plugin's folder.
 */

/** A search of more entries than this is not looked through for denied files. */
const MOST_ENTRIES = 200_000;
const MOST_LINKS = 40;

/** @type {(scene: Scene, tool: string) => Limits} */
export const limitsOf = ({ guard }, tool) => lookUp(guard.bounds, tool) ?? {};

/**
 * Where a path leads, also when its end is not there yet. `..` after a link starts from the link's target.
 * @type {(folder: string, file: string, links?: number) => string}
 */
export function realPath(folder, file, links = 0) {
  if (links > MOST_LINKS) throw new Error(`\`${file}\` has too many links`);
  const { root } = path.parse(file);
  let real = root ? path.resolve(folder, root) : realPath(folder, path.resolve(folder));
  for (const name of file.slice(root.length).split(path.sep === "/" ? "/" : /[\\/]/)) {
    const next = path.join(real, name);
    real = isLink(next) ? realPath(real, fs.readlinkSync(next), links + 1) : next;
  }
  return real;
}

/** @type {(file: string) => boolean} */
function isLink(file) {
  try {
    return fs.lstatSync(file).isSymbolicLink();
  } catch {
    return false;
  }
}

/** @type {(folder: string, file: string) => boolean} */
export const isWithin = (folder, file) => covers({ folder: realPath("/", folder), glob: "", isAnchored: true }, file);

/** @type {(scene: Scene, pattern: string) => PathRule} */
function ruleOf(scene, pattern) {
  const [, variable, rest] = /^\$\{CLAUDE_(PLUGIN_ROOT|PROJECT_DIR)\}(\/.*)/s.exec(pattern) ?? [];
  const rule = pathRule(rest ?? pattern, variable === "PLUGIN_ROOT" ? scene.root : scene.project);
  // The folders that it names may be links themselves, as `/tmp` is on macOS.
  const [, fixed = "", open = ""] = rule.isAnchored && /^[/~]/.test(pattern) ? (/^((?:[^*?[\\/]+\/)*)(.*)/s.exec(rule.glob) ?? []) : ["", "", rule.glob];
  return { ...rule, folder: realPath(rule.folder, fixed), glob: open };
}

/**
 * As on Claude Code, a denial ignores case, and `./.env` and `secrets/**` hold in every folder.
 * @type {(scene: Scene, tool: string) => PathRule[]}
 */
function denials(scene, tool) {
  const rules = [];
  for (const pattern of limitsOf(scene, tool).never ?? []) {
    const rule = ruleOf(scene, pattern);
    const isOneName = /^(\.\/)?[^/~$][^/]*(\/|\/\*\*)?$/.test(pattern);
    rules.push(isOneName ? { ...rule, isAnchored: false } : rule);
  }
  return rules;
}

/**
 * A link is denied by its own name, and by what it leads to.
 * @type {(scene: Scene, tool: string, file: string) => boolean}
 */
export function isDenied(scene, tool, file) {
  const names = [path.resolve(realPath("/", scene.folder), file), ...readings(scene, file)];
  return denials(scene, tool).some((rule) => names.some((name) => covers(rule, name, "i")));
}

/**
 * Some hosts take `..` out of a path before they follow its links.
 * @type {(scene: Scene, file: string) => string[]}
 */
const readings = ({ folder }, file) => [realPath(folder, file), realPath(folder, path.normalize(file))];

/** @type {(scene: Scene, tool: string, file: string) => boolean} */
export function mayUse(scene, tool, file) {
  if (isDenied(scene, tool, file)) return false;
  const { only } = limitsOf(scene, tool);
  if (!only) return true;
  // An agent's prompt points at the plugin's own files.
  const isOwn = (/** @type {string} */ real) => tool === "Read" && only.length > 0 && isOwnFile(scene, real);
  return readings(scene, file).every((real) => isOwn(real) || only.some((pattern) => covers(ruleOf(scene, pattern), real)));
}

/**
 * A plugin that is tried out in its own repository has the project for its folder, and that is not meant.
 * @type {(scene: Scene, real: string) => boolean}
 */
export const isOwnFile = ({ root, project }, real) => isWithin(root, real) && !isWithin(root, realPath("/", project));

/**
 * The first denied file that a search of a folder would open. `glob` narrows the search.
 * @type {(scene: Scene, tool: string, folder: string, glob?: string) => string | undefined}
 */
export function deniedBelow(scene, tool, folder, glob) {
  const rules = denials(scene, tool);
  const start = realPath(scene.folder, folder);
  if (rules.length === 0 || !fs.statSync(start, { throwIfNoEntry: false })?.isDirectory()) return undefined;
  // Hosts read a glob in different ways, and agree on what its ending means.
  const [, endings] = /^[^!\s,{]*\*\.(\w+|\{[\w,]+\})$/.exec(glob ?? "") ?? [];
  const isSearched = (/** @type {string} */ name) => !endings || (endings.match(/\w+/g) ?? []).some((ending) => name.toLowerCase().endsWith(`.${ending.toLowerCase()}`));
  let count = 0;
  for (const pending = [start]; pending.length > 0; ) {
    const current = pending.pop() ?? start;
    for (const entry of fs.readdirSync(current, { withFileTypes: true })) {
      if (++count > MOST_ENTRIES) throw new Error("the folder is too large to check; search a smaller one");
      const file = path.join(current, entry.name);
      if (entry.isDirectory() && entry.name !== ".git") pending.push(file);
      else if (isSearched(entry.name) && rules.some((rule) => covers(rule, file, "i"))) return path.relative(start, file);
    }
  }
  return undefined;
}
