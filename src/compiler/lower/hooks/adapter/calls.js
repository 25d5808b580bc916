// A host's tool call, retold as the Claude Code calls that hooks are written for.

import path from "node:path";
import { homeFolder, lookUp, reach } from "./plan.js";
/** @import { Host, Tool } from "./plan.js" */

/**
 * @typedef {object} Call
 * @property {string[]} names What the tool may be called in the source, likeliest first.
 * @property {Record<string, any>} input
 * @property {(input: Record<string, any>) => object} [restore] Gives an input the host's names again.
 */

/**
 * One call for each file that the host's call touches, so that a guard sees every one of them.
 * @param {Host} host
 * @param {string} name
 * @param {any} input
 * @param {string} folder
 * @returns {Call[]}
 */
export function retell(host, name, input, folder) {
  const tool = lookUp(host.tools, name);
  if (!tool) return [{ names: mcpNames(host, name), input, restore: (same) => same }];

  /** @type {Call[]} */
  let calls;
  if (tool.opaque) calls = [{ names: namesOf(tool), input }];
  else if (typeof input === "string") calls = readPatch(input);
  else if (tool.patch) calls = readPatch(input[tool.patch]);
  else if (tool.each) calls = input[tool.each].map((/** @type {any} */ one) => rename(tool, typeof one === "string" ? { [String(tool.each)]: one } : one));
  else calls = [{ ...rename(tool, input), restore: (changed) => restore(tool, input, changed) }];

  for (const { input: told } of calls) {
    if (told.file_path) told.file_path = path.resolve(folder, told.file_path.replace(/^~(?=\/)/, homeFolder));
    if (told.subagent_type) told.subagent_type = lookUp(host.agents, told.subagent_type) ?? told.subagent_type;
  }
  return calls;
}

/** @type {(tool: Tool, native: Record<string, any>) => Call} */
function rename(tool, native) {
  const input = { ...native };
  for (const [ours, theirs] of Object.entries(tool.arguments)) {
    const values = theirs.split(" ").map((keys) => reach(native, keys));
    delete input[theirs];
    input[ours] = values.length > 1 ? values.flat().join(" ").trim() : values[0];
  }
  if ("file_path" in tool.arguments && !input.file_path) throw new Error("the call names no file");
  return { names: namesOf(tool), input };
}

/** @type {(tool: Tool) => string[]} */
export const namesOf = (tool) => [tool.name, ...(tool.also ?? [])];

/** @type {(tool: Tool, native: Record<string, any>, changed: Record<string, any>) => object} */
function restore(tool, native, changed) {
  const input = { ...native };
  const before = rename(tool, native).input;
  for (const [ours, value] of Object.entries(changed)) {
    const theirs = lookUp(tool.arguments, ours) ?? ours;
    if (value === before[ours]) continue;
    if (/[. ]/.test(theirs)) throw new Error(`a hook changed \`${ours}\`, which this tool cannot take back`);
    input[theirs] = value;
  }
  return input;
}

/**
 * A host gives a result as text. For the tools whose text a hook looks for under a key, this is Claude Code's shape.
 * @type {(name: string, input: Record<string, any>, result: unknown) => unknown}
 */
export function responseOf(name, input, result) {
  if (result === undefined || result === null) return undefined;
  const text = textOf(result);
  const parts = [{ type: "text", text }];
  if (name.startsWith("mcp__")) return parts;
  if (name === "Bash") return { stdout: text, stderr: "", interrupted: false, isImage: false };
  if (name === "Read") return { type: "text", file: { filePath: input.file_path, content: text } };
  if (name === "Grep") return { mode: "content", filenames: [], content: text };
  if (name === "Glob") return { filenames: text.split("\n") };
  if (name === "WebFetch") return { url: input.url, result: text };
  if (name === "Agent") return { status: "completed", content: parts };
  return result;
}

/**
 * The text of a result that a hook gives back, in one of those shapes or as an MCP tool's list of parts.
 * @type {(response: any) => string}
 */
export function textOf(response) {
  if (typeof response === "string") return response;
  if (typeof response?.stdout === "string") return [response.stdout, response.stderr].filter(Boolean).join("\n");
  if (Array.isArray(response)) return response.map(textOf).join("\n");
  const inner = response?.file?.content ?? response?.content ?? response?.text ?? response?.result ?? response?.filenames;
  return inner === undefined ? JSON.stringify(response) : textOf(inner);
}

/** @typedef {{action: string, name: string, before: string[], after: string[]}} PatchedFile */

/**
 * Reads the `apply_patch` format. Adding, deleting or moving onto a file is a `Write`.
 * @param {string} patch
 * @returns {Call[]}
 */
function readPatch(patch) {
  /** @type {PatchedFile[]} */
  const files = [];
  /** @type {PatchedFile | undefined} */
  let file;
  for (const line of patch.split(/\r?\n/)) {
    const [, action, name] = /^\s*\*\*\* (Add File|Update File|Delete File|Move to):(.*)/s.exec(line) ?? [];
    if (action === "Move to") files.push({ action, name, before: [], after: file?.after ?? [] });
    else if (action) files.push((file = { action, name, before: [], after: [] }));
    else if (file) {
      if (/^[- ]/.test(line)) file.before.push(line.slice(1));
      if (/^[+ ]/.test(line)) file.after.push(line.slice(1));
    }
  }
  if (files.length === 0) throw new Error("the patch names no file");
  return files.map(({ action, name, before, after }) =>
    action === "Update File"
      ? { names: ["Edit"], input: { file_path: name.trim(), old_string: before.join("\n"), new_string: after.join("\n") } }
      : { names: ["Write"], input: { file_path: name.trim(), content: after.join("\n") } },
  );
}

/**
 * A host's separator can also be part of either name, so every split is a possible reading.
 * @type {(host: Host, name: string) => string[]}
 */
function mcpNames({ mcp, servers }, name) {
  if (!name.startsWith(mcp.prefix)) return [name];
  const words = name.slice(mcp.prefix.length).split(mcp.separator);
  /** @type {(word: string) => string[]} */
  const spellings = (word) => {
    const bare = mcp.suffix ? word.replace(new RegExp(mcp.suffix), "") : word;
    const plain = [word, bare].map((each) => each.replaceAll(".", "_"));
    // A matcher may spell out only the start of a name.
    const respelt = Object.entries(mcp.words).map(([theirs, ours]) => word.replace(theirs, ours));
    return [...new Set([...plain, ...respelt])];
  };
  /** @type {[string[], string[]]} */
  const [known, guessed] = [[], []];
  for (let cut = 1; cut < words.length; cut++) {
    const server = words.slice(0, cut).join(mcp.separator);
    const authored = lookUp(servers, server);
    const tools = [...new Set([mcp.separator, "_"])].flatMap((separator) => spellings(words.slice(cut).join(separator)));
    for (const owner of authored ? [authored] : spellings(server)) {
      (authored ? known : guessed).push(...tools.map((tool) => `mcp__${owner}__${tool}`));
    }
  }
  known.push(...Object.keys(mcp.cut).filter((whole) => new RegExp(mcp.cut[whole]).test(name)));
  if (known.length > 0) return known;
  return guessed.length > 0 ? guessed : [name];
}
