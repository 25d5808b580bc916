// The guard's entry for OpenCode, which loads this file as a plugin. Version 1 takes `server`, and version 2 `setup`.

import { fileURLToPath } from "node:url";
import { plan } from "../adapter/plan.js";
import { judge } from "./judge.js";
/** @import { Host } from "../adapter/plan.js" */

/** An agent's file denies each guarded tool. The start-up script gives it back to the agents that are listed here. */
function announce() {
  const guarded = (/** @type {any} */ (globalThis)[Symbol.for("arcus.guarded")] ??= new Set());
  for (const { agent } of plan.hosts[0].guards) guarded.add(agent);
}

/** @type {(host: Host, agent: string | undefined, tool: string, input: unknown, folder: string) => string | undefined} */
function denialOf(host, agent, tool, input, folder) {
  const guard = host.guards.find((each) => each.agent === agent);
  return guard && judge(host, guard, { tool, input, project: folder, folder });
}

async function server(/** @type {{client: any, directory: string}} */ { client, directory }) {
  /** @type {Map<string, string>} By session. Asking the host for each call would take up to 30 ms. */
  const agents = new Map();
  announce();
  return {
    // `chat.params` would not do: it also fires for the agent that writes a session's title.
    "chat.message": async (/** @type {any} */ { sessionID }, /** @type {any} */ { message }) => void agents.set(sessionID, message.agent),
    "tool.execute.before": async (/** @type {any} */ { tool, sessionID: id }, /** @type {any} */ { args }) => {
      const agent = agents.get(id) ?? (await client.session.get({ path: { id } })).data?.agent;
      const reason = denialOf(plan.hosts[0], agent, tool, args, directory);
      if (reason !== undefined) throw new Error(reason);
    },
  };
}

async function setup(/** @type {any} */ context) {
  // Version 1 calls this too, with a context that has no hooks.
  if (!context.tool) return;
  const [{ tools, nextTools, ...rest }] = plan.hosts;
  const host = { ...rest, tools: { ...tools, ...nextTools } };
  const { directory } = context.location;
  await context.tool.hook("execute.before", (/** @type {any} */ call) => {
    const reason = denialOf(host, call.agent, call.tool, call.input, directory);
    if (reason !== undefined) throw new Error(reason);
  });
  // A script's `fetch` passes no tool hook, and shows only here.
  await context.permission.hook("evaluate", async (/** @type {any} */ request) => {
    if (request.action !== "webfetch") return;
    const agent = request.agent ?? (await context.session.get({ sessionID: request.sessionID })).agent;
    for (const url of request.resources) {
      const message = denialOf(host, agent, "webfetch", { url }, directory);
      if (message !== undefined) Object.assign(request, { effect: "deny", message });
    }
  });
  announce();
}

export default { id: fileURLToPath(import.meta.url), server, setup };
