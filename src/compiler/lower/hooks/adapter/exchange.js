// What the scripts that a host starts as commands have in common.

import fs from "node:fs";
import { plan } from "./plan.js";
/** @import { Host } from "./plan.js" */

/** Of the hosts that read one hooks file, the one that started this script. */
export const startingHost = () => plan.hosts.find(({ marker }) => marker && process.env[marker]) ?? plan.hosts.find(({ marker }) => !marker);

/**
 * This is quicker than `process.stdin`, which has streams to set up. From PowerShell a byte-order mark may come first.
 * @type {() => string}
 */
export const readPayload = () => fs.readFileSync(0, "utf8").trimStart();

/**
 * Prints JSON in ASCII, since PowerShell may pass it on in the system's code page.
 * @type {(reply: object) => void}
 */
export function printReply(reply) {
  console.log(JSON.stringify(reply).replace(/[\u0080-\uffff]/g, (letter) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}`));
}

/**
 * Writes `value` wherever the host's template has `{}`.
 * @type {(reply: Record<string, any>, template: object, value: any) => void}
 */
export function fill(reply, template, value) {
  for (const [key, part] of Object.entries(template)) {
    if (typeof part === "object") fill((reply[key] ??= {}), part, value);
    else if (part !== "{}") reply[key] = part;
    else reply[key] = reply[key] ? `${reply[key]}\n${value}` : value;
  }
}

/**
 * The id is the agent's name, a hyphen and the id of the call that started it. Either may have hyphens of its own.
 * @type {(host: Host, id: string) => string}
 */
export function agentInId(host, id) {
  let longest = "";
  for (const name of Object.keys(host.agents)) {
    if (id.startsWith(`${name}-`) && name.length > longest.length) longest = name;
  }
  return longest || id.replace(/-[^-]*$/, "");
}
