// Which files an agent may read and change.

import fs from "node:fs";
import path from "node:path";
import { covers, pathRule } from "../adapter/patterns.js";
import { homeFolder, lookUp } from "../adapter/plan.js";
/** @import { PathRule } from "../adapter/patterns.js" */
/** @import { Guard, Limits } from "../adapter/plan.js" */

/**
 * @typedef {object} Scene One call's agent and surroundings.
 * @property {Pick<Guard, "bounds" | "memory">} guard
 * @property {boolean} [isForAll] The bounds are a project's, and bind everyone's work.
 * @property {string} project
 * @property {string[]} others Further folders from which a denial holds.
 * @property {string} folder Where relative paths start.
 * @property {string} root The plugin's folder.
 */

/** A search of more entries than this is not looked through for denied files. */
const MOST_ENTRIES = 200_000;
const UNSEARCHED = [".git", "node_modules"];
const LARGEST_TEXT = 100_000;
const MOST_LINKS = 40;

/** @type {(scene: Scene, tool: string) => Limits} */
export const limitsOf = ({ guard }, tool) => lookUp(guard.bounds, tool) ?? {};

/**
 * Where a path leads, also when its end is not there yet. `..` after a link starts from the link's target.
 * @type {(folder: string, written: string, links?: number) => string}
 */
export function realPath(folder, written, links = 0) {
  const file = onWindows(written);
  if (links > MOST_LINKS) throw new Error(`\`${file}\` has too many links`);
  const { root } = path.parse(file);
  let real = root ? path.resolve(folder, root) : realPath(folder, path.resolve(folder));
  for (const name of file.slice(root.length).split(path.sep === "/" ? "/" : /[\\/]/)) {
    const next = withLongName(path.join(real, name));
    real = isLink(next) ? realPath(real, fs.readlinkSync(next), links + 1) : next;
  }
  return real;
}

/**
 * The file that Windows opens. `C:` is also `/c` in Git's Bash, `\\?\C:` and `\\localhost\C$`, and a name is the same with dots or
 * a stream at its end.
 * @type {(file: string) => string}
 */
function onWindows(file) {
  if (path.sep === "/") return file;
  const withoutPrefix = file.replace(/^[\\/]{2}[?.][\\/]UNC[\\/]/i, "//").replace(/^[\\/]{2}[?.][\\/](?=[a-z]:)/i, "");
  const named = withoutPrefix.replace(/^(?:\/([a-z])|[\\/]{2}(?:localhost|127\.0\.0\.1)[\\/]([a-z])\$)(?:[\\/]|$)/i, "$1$2:/");
  const { root } = path.parse(named);
  return root + named.slice(root.length).replace(/(?<=[^\\/. ])[. ]*(?::[^\\/]*)?(?=[\\/]|$)/g, "");
}

/**
 * On Windows a file also answers to a short name, such as `SECRET~1`.
 * @type {(file: string) => string}
 */
function withLongName(file) {
  if (path.sep === "/" || !path.basename(file).includes("~") || !fs.existsSync(file)) return file;
  return fs.realpathSync.native(file);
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
 * As on Claude Code, the denials `./.env` and `secrets/**` hold in every folder.
 * @type {(pattern: string) => boolean}
 */
export const holdsAnywhere = (pattern) => /^(\.\/)?(\*\*\/)?[^/~$][^/]*(\/|\/\*\*)?$/.test(pattern);

/** @type {(scene: Scene, tool: string) => PathRule[]} */
function denials(scene, tool) {
  const rules = [];
  for (const pattern of limitsOf(scene, tool).never ?? []) {
    for (const project of new Set([scene.project, ...scene.others])) {
      const rule = ruleOf({ ...scene, project }, pattern);
      rules.push(holdsAnywhere(pattern) ? { ...rule, isAnchored: false } : rule);
    }
  }
  return rules;
}

/**
 * A denial ignores case. A link is denied by its own name, and by what it leads to.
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
const readings = ({ folder }, file) => [realPath(folder, file), realPath(folder, path.normalize(onWindows(file)))];

/** @type {(scene: Scene, tool: string, file: string) => boolean} */
export function mayUse(scene, tool, file) {
  if (isDenied(scene, tool, file)) return false;
  const { only } = limitsOf(scene, tool);
  if (!only) return true;
  // An agent's prompt points at the plugin's own files.
  const isOwn = (/** @type {string} */ real) => only.length > 0 && ((tool === "Read" && isOwnFile(scene, real)) || isMemory(scene, real));
  return readings(scene, file).every((real) => isOwn(real) || only.some((pattern) => covers(ruleOf(scene, pattern), real)));
}

/** @type {(scene: Scene, real: string) => boolean} */
function isMemory({ guard: { memory }, project, others }, real) {
  if (!memory) return false;
  const folders = [project, ...others, homeFolder()].map((folder) => path.join(folder, ".claude"));
  folders.push(process.env.CLAUDE_CONFIG_DIR || folders[0]);
  return folders.some((folder) => ["agent-memory", "agent-memory-local"].some((kind) => isWithin(path.join(folder, kind, memory), real)));
}

/**
 * A plugin that is tried out in its own repository has the project for its folder, and that is not meant.
 * @type {(scene: Scene, real: string) => boolean}
 */
export const isOwnFile = ({ root, project }, real) => isWithin(root, real) && !isWithin(root, realPath("/", project));

/**
 * The first denied file that a search of a folder could show.
 * @type {(scene: Scene, tool: string, folder: string, search?: {glob?: string, pattern?: unknown}) => string | undefined}
 */
export function deniedBelow(scene, tool, folder, { glob = "", pattern } = {}) {
  const start = realPath(scene.folder, folder);
  const rules = denials(scene, tool).filter((rule) => isWithin(rule.folder, start) || isWithin(start, rule.folder));
  if (rules.length === 0 || !fs.statSync(start, { throwIfNoEntry: false })?.isDirectory()) return undefined;
  // Hosts read a glob in different ways, and agree on what its ending means.
  const endings = /^[^!\s,{]*\*\.(\w+|\{[\w,]+\})$/.exec(glob)?.[1].toLowerCase().match(/\w+/g);
  let count = 0;
  for (const pending = [start]; pending.length > 0; ) {
    const current = pending.pop() ?? start;
    for (const entry of fs.readdirSync(current, { withFileTypes: true })) {
      if (++count > MOST_ENTRIES) throw new Error("the folder is too large to check; search a smaller one");
      const file = path.join(current, entry.name);
      if (entry.isDirectory() && !UNSEARCHED.includes(entry.name)) pending.push(file);
      if (!entry.isFile() || endings?.every((ending) => !entry.name.toLowerCase().endsWith(`.${ending}`))) continue;
      if (rules.some((rule) => covers(rule, file, "i")) && mayMatch(pattern, file)) return path.relative(start, file);
    }
  }
  return undefined;
}

/**
 * In doubt it may. The hosts' dialects agree with JavaScript's only on the plainer forms.
 * @type {(pattern: unknown, file: string) => boolean}
 */
function mayMatch(pattern, file) {
  if (typeof pattern !== "string" || /[^ -~]|\\[^\\bsdnw.*+?()[\]{}|^$/-]|\(\?|\[[^\]]*[[&]/.test(pattern) || fs.statSync(file).size > LARGEST_TEXT) return true;
  const text = fs.readFileSync(file, "utf8").replaceAll("\r\n", "\n");
  try {
    return /[^\n\t -~]/.test(text) || text.toLowerCase().includes(pattern.toLowerCase()) || new RegExp(pattern, "ims").test(text);
  } catch {
    return true;
  }
}
