// Holds one call against what its agent is allowed. It only ever denies.

import fs from "node:fs";
import path from "node:path";
import { retell } from "../adapter/calls.js";
import { fits } from "../adapter/patterns.js";
import { lookUp, outputFolder, plan } from "../adapter/plan.js";
import { projectOf } from "./checkouts.js";
import { commandFault } from "./commands.js";
import { deniedBelow, limitsOf, mayUse } from "./files.js";
/** @import { Guard, Host, Limits, Rules } from "../adapter/plan.js" */
/** @import { Scene } from "./files.js" */

/**
 * @typedef {object} Request
 * @property {string} tool The host's name for it.
 * @property {any} input
 * @property {string} project
 * @property {string} folder Where the agent is working.
 */

/** The tool whose limits tell the model what it can do instead, for one that has none of its own. */
const INSTEAD = { Monitor: "Bash", PowerShell: "Bash", WebSearch: "WebFetch", Workflow: "Agent" };

/**
 * Why the call is denied, if it is. Never throws: what cannot be checked is denied.
 * @type {(host: Host, guard: Guard, request: Request) => string | undefined}
 */
export function judge(host, guard, { tool, input, project, folder }) {
  if (!guard.watched.some((name) => fits(name, tool))) return undefined;
  const start = path.resolve(folder, String(input?.[host.folderArgument ?? ""] ?? ""));
  const checkouts = projectOf(plan.inProject ? outputFolder() : project, folder);
  const scene = { guard, ...checkouts, folder: start, root: path.resolve(outputFolder(), plan.root) };
  /** @type {(name: string, fault: string) => string} */
  const denial = (name, fault) => `Denied for the agent ${guard.agent}: ${fault}. ${allowance(scene, name)}`.trim();

  const row = lookUp(host.tools, tool);
  if (row?.opaque || guard.closed.includes(tool)) return denial(row?.name ?? tool, `\`${tool}\` does not show what it acts on`);
  if (!row && tool.startsWith("mcp__")) return isNamed(limitsOf(scene, "mcp"), [tool]) ? undefined : denial("mcp", `\`${tool}\` is not allowed`);
  let name = row?.name ?? tool;
  try {
    for (const call of row ? retell(host, tool, input ?? {}, scene.folder) : [{ names: [tool], input: input ?? {} }]) {
      const skill = host.readsSkills && call.names[0] === "Read" && /skills[\\/]([^\\/]+)[\\/]SKILL\.md$/i.exec(call.input.file_path)?.[1];
      name = skill && lookUp(guard.bounds, "Skill")?.only?.length !== 0 ? "Skill" : call.names[0];
      const fault = faultOf(scene, name, skill ? { ...call.input, skill } : call.input);
      if (fault !== undefined) return denial(name, fault);
    }
  } catch (error) {
    return denial(name, `the call cannot be checked, since ${error instanceof Error ? error.message : error}`);
  }
  return undefined;
}

/**
 * Holds a call, which is in Claude Code's terms, against a project's permission rules.
 * @type {(rules: Rules, payload: Record<string, any>) => {block?: string, ask?: string}}
 */
export function judgeByRules({ asks, bounds }, { tool_name: tool, tool_input: input, cwd, working_folder: inner }) {
  const scene = { guard: { bounds }, isForAll: true, ...projectOf(outputFolder(), cwd), folder: path.resolve(cwd, inner ?? ""), root: outputFolder() };
  const isWhole = tool.startsWith("mcp__") || limitsOf(scene, tool).only;
  const fault = isWhole ? `\`${tool}\` is not allowed` : faultOf(scene, tool, input);
  if (fault === undefined) return {};
  if (asks) return { ask: `The project's settings ask before this call (${fault.replace(/ is (denied|not allowed)$/, "")}).` };
  return { block: `Denied by the project's settings: ${fault}.` };
}

/** @type {(isAllowed: boolean, subject: string) => string | undefined} */
const unless = (isAllowed, subject) => (isAllowed ? undefined : `\`${subject}\` is not allowed`);

/** @type {(scene: Scene, tool: string, input: Record<string, any>) => string | undefined} */
function faultOf(scene, tool, input) {
  const limits = limitsOf(scene, tool);
  switch (tool) {
    case "Bash":
    case "Monitor":
    case "PowerShell":
      return commandFault(scene, tool, textAt(input, "command"));
    case "Read":
    case "Edit":
    case "Write":
    case "NotebookEdit":
    case "LSP": {
      const file = textAt(input, ["file_path", "notebook_path", "filePath"].find((key) => key in input) ?? "file_path");
      return unless(mayUse(scene, tool, file), file);
    }
    case "Grep":
    case "Glob":
      return searchFault(scene, tool, input);
    case "WebFetch": {
      const site = new URL(textAt(input, "url")).hostname.replace(/\.$/, "");
      return unless(isNamed(limits, [`domain:${site}`]), site);
    }
    case "Agent":
    case "Skill": {
      const name = tool === "Agent" ? String(input.subagent_type || "general-purpose") : textAt(input, "skill").trim().replace(/^\//, "");
      // A host may take a name with or without its plugin's.
      const bare = name.replace(`${plan.plugin}:`, "");
      return unless(isNamed(limits, [name, bare, `${plan.plugin}:${bare}`]), name);
    }
    default:
      return unless(!limits.only && !limits.never, tool);
  }
}

/** @type {(input: Record<string, any>, key: string) => string} */
function textAt(input, key) {
  if (typeof input[key] !== "string") throw new Error(`it has no \`${key}\``);
  return input[key];
}

/**
 * `names` are the spellings of one thing.
 * @type {(limits: Limits, names: string[]) => boolean}
 */
function isNamed({ only, never = [] }, names) {
  /** @type {(pattern: string) => boolean} */
  const isFor = (pattern) => names.some((name) => fits(pattern.toLowerCase().replace(/:\*$/, ":**"), name.toLowerCase()));
  return !never.some(isFor) && (!only || only.some(isFor));
}

/**
 * A search cannot be made to skip a file, so it is denied if it would open one that the agent may not read.
 * @type {(scene: Scene, tool: string, input: Record<string, any>) => string | undefined}
 */
function searchFault(scene, tool, input) {
  const glob = String((tool === "Glob" ? input.pattern : input.glob) ?? "");
  if (/(^|[/{,\s])\.\.(\/|$)|^~/.test(glob)) return `\`${glob}\` may lead anywhere`;
  // A glob with a folder in front starts there, unless a host could take it for several.
  const [, front, rest] = /^([^*?[{!]*\/|)(.*)/s.exec(glob) ?? [];
  const isSingle = !/[\s,]/.test(rest.replace(/\{[^}/]*\}/g, "")) && (!/[\s,]/.test(front) || fs.existsSync(front));
  const start = isSingle ? front : "";
  for (const given of [input.path || "."].flat()) {
    const folder = path.isAbsolute(start) ? start : path.join(given, start);
    if (!mayUse(scene, tool, folder)) return `a search of \`${folder}\` is not allowed; give the absolute path of a folder or file that is`;
    const file = tool === "Grep" ? deniedBelow(scene, tool, folder, { glob, pattern: input.pattern }) : undefined;
    if (file) return `the search would show \`${file}\`; search another folder, or give a glob such as \`*.js\``;
  }
  return undefined;
}

/**
 * What the agent may do with a tool, for the model.
 * @type {(scene: Scene, tool: string) => string}
 */
function allowance(scene, tool) {
  const name = limitsOf(scene, tool).only?.length === 0 ? (lookUp(INSTEAD, tool) ?? tool) : tool;
  const { only, never } = limitsOf(scene, name);
  /** @type {(patterns: string[]) => string} */
  const listed = (patterns) => patterns.map((pattern) => (name === "mcp" ? pattern : `${name}(${pattern})`)).join(", ");
  const sentences = [];
  if (only?.length) sentences.push(`It may use only ${listed(only)}.`);
  else if (only && name === "Bash" && limitsOf(scene, "Read").only?.length !== 0) sentences.push("It may only read, with plain commands such as cat, ls and grep.");
  else if (only) sentences.push(`It may not use ${name}.`);
  if (never?.length) sentences.push(`It may never use ${listed(never)}.`);
  return sentences.join(" ");
}
