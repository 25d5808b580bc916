// The entry for hosts that run a command: the event is the argument, the payload is on stdin. A hook in an agent's own
// file adds that agent.

import fs from "node:fs";
import path from "node:path";
import { agentInId, fill, printReply, readPayload, startingHost } from "./exchange.js";
import { dataFolder, lookUp, plan, reach } from "./plan.js";
import { decide, refusal, sum } from "./run.js";
/** @import { Host, HostEvent } from "./plan.js" */
/** @import { Verdict } from "./run.js" */

/**
 * The payload under Claude Code's keys.
 * @type {(host: Host, event: string, native: Record<string, any>) => Record<string, any>}
 */
function envelope(host, event, native) {
  const payload = { ...native };
  for (const [ours, theirs] of Object.entries(host.payload)) payload[ours] = reach(native, theirs) ?? native[ours];
  payload.session_id ??= payload.sessionId;
  payload.cwd ||= payload.project_folder ?? process.cwd();
  if (host.hasEncodedResults) payload.tool_response = decoded(payload.tool_response);
  if (host.mcp.serverKey) nameServer(host.mcp, native[host.mcp.serverKey], payload);
  if (host.hasAgentInId && payload.agent_id) payload.agent_type ??= agentInId(host, payload.agent_id);
  if (host.messageLine && event.endsWith("Stop")) payload.last_assistant_message ??= lastMessage(host.messageLine, payload.transcript_path);
  const isCommand = lookUp(host.tools, payload.tool_name)?.name === "Bash";
  if (event === "PostToolUseFailure" && isCommand && host.failedCommand && new RegExp(host.failedCommand).test(payload.tool_response)) {
    payload.error ??= payload.tool_response;
  }
  return payload;
}

/** @type {(value: unknown) => unknown} */
function decoded(value) {
  try {
    return typeof value === "string" ? JSON.parse(value) : value;
  } catch {
    return value;
  }
}

/**
 * Puts the server into an MCP tool's name. Where the host does not tell it, a matcher for every server still has to hold.
 * @type {(mcp: Host["mcp"], server: string | undefined, payload: Record<string, any>) => void}
 */
function nameServer({ prefix, separator }, server, payload) {
  const hasPrefix = payload.tool_name?.startsWith(prefix);
  if (!server && !hasPrefix) return;
  payload.tool_name = `${prefix}${server || "unknown"}${separator}${payload.tool_name.slice(hasPrefix ? prefix.length : 0)}`;
  payload.tool_input = decoded(payload.tool_input);
}

/** @type {(type: string, transcript: string) => string | undefined} */
function lastMessage(type, transcript) {
  try {
    const line = fs.readFileSync(transcript, "utf8").split("\n").findLast((text) => text.startsWith(`{"type":"${type}"`));
    return line && JSON.parse(line).data.content;
  } catch {
    // The hooks that do not need it still have to run.
    return undefined;
  }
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

/** What the user is told when the host has no reply for a key of the verdict. */
const LOSSES = {
  output: "replaced a tool's result, and the model may have seen the original",
  halt: "asked to stop the agent, which goes on",
  context: "gave context that the model does not get",
};

/**
 * Tells the user, once in a session, what the host cannot do.
 * @type {(host: Host, replies: HostEvent["replies"], verdict: Verdict, session: string) => Verdict}
 */
function ownUp(host, replies, verdict, session) {
  /** @type {Verdict[]} */
  const verdicts = [verdict];
  for (const [kind, loss] of Object.entries(LOSSES)) {
    if (kind in verdict && !replies[kind] && isNews(kind, session)) verdicts.push({ notice: `On ${host.name}, a hook of ${plan.plugin} ${loss}.` });
  }
  return sum(verdicts);
}

/** @type {(kind: string, session: string) => boolean} */
function isNews(kind, session) {
  const mark = path.join(dataFolder(), `.told-${kind}`);
  if (fs.existsSync(mark) && fs.readFileSync(mark, "utf8") === session) return false;
  fs.writeFile(mark, session, () => {});
  return true;
}

/** @type {(host: Host, replies: HostEvent["replies"], verdict: Verdict) => void} */
function respond(host, replies, verdict) {
  const reply = {};
  for (const [kind, value] of Object.entries(verdict)) {
    const template = replies[kind];
    if (typeof template === "object") fill(reply, template, value);
    else if (template && kind !== "block") console.log(value);
    else if (kind === "block" || kind === "notice") console.error(value);
    if (typeof template === "string" && kind === "block") process.exitCode = 2;
  }
  // One host counts an empty object as a failure, and another silence.
  if (host.needsReply || Object.keys(reply).length > 0) printReply(reply);
}

/** @type {(asked: string, owner?: string) => Promise<void>} */
async function answer(asked, owner) {
  const host = startingHost();
  const native = JSON.parse(readPayload() || "{}");
  // An agent's own `Stop` hook is started for either way in which it can end.
  const event = owner && asked === "Stop" ? native.hook_event_name : asked;
  const known = host && lookUp(host.events, event);
  if (!host || !known) return;
  const payload = envelope(host, event, native);
  if (host.hasOwnHooks) Object.assign(payload, { own_agent: owner, is_for_agent: Boolean(owner), agent_type: payload.agent_type ?? owner });
  if (known.skipsSubagents && payload.agent_id) return;
  if ((known.onlyWith && !payload[known.onlyWith]) || (known.onlyWithout && payload[known.onlyWithout])) return;
  const hasServer = Boolean(native[host.mcp.serverKey ?? ""]);
  // The hooks get this call when it comes again, with its server. That second event cannot change a call.
  if (known.namesServers && !hasServer && native.tool_name?.startsWith(host.mcp.prefix)) return respond(host, {}, {});
  const { input: _input, ...withoutInput } = known.replies;
  const replies = hasServer ? withoutInput : known.replies;

  const isUntold = event === "Stop" && payload.stop_hook_active === undefined;
  const verdict = await (isUntold ? decideStop(host, payload) : decide(host, event, payload));
  const held = event === "PreToolUse" ? holdBack(host, replies, verdict) : verdict;
  respond(host, replies, ownUp(host, replies, held, String(payload.session_id)));
}

void answer(process.argv[2], process.argv[3]);
