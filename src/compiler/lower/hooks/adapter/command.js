// The entry for hosts that run a command: the event is the argument, the payload is on stdin.

import fs from "node:fs";
import path from "node:path";
import { lookUp, plan, reach } from "./plan.js";
import { dataFolder, decide, refusal } from "./run.js";
/** @import { Host, HostEvent } from "./plan.js" */
/** @import { Verdict } from "./run.js" */

/**
 * Writes `value` wherever the host's template has `{}`.
 * @type {(reply: Record<string, any>, template: object, value: any) => void}
 */
function fill(reply, template, value) {
  for (const [key, part] of Object.entries(template)) {
    if (typeof part === "object") fill((reply[key] ??= {}), part, value);
    else if (part !== "{}") reply[key] = part;
    else reply[key] = reply[key] ? `${reply[key]}\n${value}` : value;
  }
}

/**
 * The payload under Claude Code's keys.
 * @type {(host: Host, native: Record<string, any>) => Record<string, any>}
 */
function envelope(host, native) {
  const payload = { ...native };
  for (const [ours, theirs] of Object.entries(host.payload)) payload[ours] = reach(native, theirs) ?? undefined;
  payload.session_id ??= payload.sessionId;
  payload.cwd ??= process.cwd();
  payload.tool_response ??= payload.tool_result?.text_result_for_llm;
  return payload;
}

/**
 * A `Stop` hook that is not told that it has already prolonged the turn would prolong it for ever.
 * @type {(host: Host, payload: Record<string, any>) => Promise<Verdict>}
 */
async function decideStop(host, payload) {
  const mark = path.join(dataFolder(), `.prolonged-${encodeURIComponent(payload.session_id)}`);
  const verdict = await decide(host, "Stop", { ...payload, stop_hook_active: fs.existsSync(mark) });
  if (verdict.block === undefined) fs.rmSync(mark, { force: true });
  else fs.writeFileSync(mark, "");
  return verdict;
}

/**
 * A call that a hook did not let through as it is must not go ahead because the host has no reply for the rest.
 * @type {(host: Host, replies: HostEvent["replies"], verdict: Verdict) => Verdict}
 */
function holdBack(host, replies, verdict) {
  const held = { ...verdict };
  if (held.ask !== undefined && !replies.ask) held.block = refusal(held);
  if (held.input && !replies.input) {
    held.block ??= `${host.name} cannot let a hook change a call. Make it again with ${JSON.stringify(held.input)}`;
  }
  // Beside a denial, each of these could be read as an approval.
  return held.block === undefined ? held : { ...held, ask: undefined, allow: undefined, input: undefined };
}

/** @type {(replies: HostEvent["replies"], verdict: Verdict) => void} */
function respond(replies, verdict) {
  const reply = {};
  for (const [kind, value] of Object.entries(verdict)) {
    const template = replies[kind];
    if (value === undefined) continue;
    if (kind === "output" && !template) console.error(`A hook of ${plan.plugin} changed a result, and this host shows the model the original.`);
    else if (typeof template === "object") fill(reply, template, value);
    else if (template && kind !== "block") console.log(value);
    else if (typeof value === "string" && kind !== "allow") console.error(value);
    if (typeof template === "string" && kind === "block") process.exitCode = 2;
  }
  // A host may count an empty object as a failure.
  if (Object.keys(reply).length > 0) console.log(JSON.stringify(reply));
}

/** @param {string} event */
async function answer(event) {
  const host = plan.hosts.find(({ marker }) => marker && process.env[marker]) ?? plan.hosts.find(({ marker }) => !marker);

  let text = "";
  for await (const chunk of process.stdin.setEncoding("utf8")) text += chunk;
  const known = host && lookUp(host.events, event);
  if (!host || !known) return;
  const payload = envelope(host, JSON.parse(text || "{}"));
  if (known.skipsSubagents && payload.agent_id) return;
  if ((known.onlyWith && !payload[known.onlyWith]) || (known.onlyWithout && payload[known.onlyWithout])) return;

  const isUntold = event === "Stop" && payload.stop_hook_active === undefined;
  const verdict = await (isUntold ? decideStop(host, payload) : decide(host, event, payload));
  respond(known.replies, event === "PreToolUse" ? holdBack(host, known.replies, verdict) : verdict);
}

await answer(process.argv[2]);
