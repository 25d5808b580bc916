// The entry for hosts that run a command: the event is the argument, the payload is on stdin.

import { lookUp, plan } from "./plan.js";
import { decide } from "./run.js";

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

/** @param {string} event */
async function answer(event) {
  const host = plan.hosts.find(({ marker }) => marker && process.env[marker]) ?? plan.hosts.find(({ marker }) => !marker);

  let text = "";
  for await (const chunk of process.stdin.setEncoding("utf8")) text += chunk;
  const payload = JSON.parse(text);
  payload.session_id ??= payload.sessionId;
  payload.cwd ??= process.cwd();
  payload.tool_response ??= payload.tool_result?.text_result_for_llm;

  const known = host && lookUp(host.events, event);
  if (!host || !known || (known.skipsSubagents && payload.agent_id)) return;
  const reply = {};
  for (const [kind, value] of Object.entries(await decide(host, event, payload))) {
    if (known.replies[kind]) fill(reply, known.replies[kind], value);
    else if (typeof value === "string") console.error(value);
  }
  console.log(JSON.stringify(reply));
}

await answer(process.argv[2]);
