// The hooks of a plugin for OpenCode 2.

import { withEnvironmentFile } from "./environment.js";
import { selected } from "./occasions.js";
import { plan } from "./plan.js";
import { decide, isRedacted, refusal } from "./run.js";
/** @import { Verdict } from "./run.js" */

/** The tool that runs a script, from which the model calls MCP tools and `fetch`. Those calls have the script's id. */
const SCRIPT_TOOL = "execute";

/** @type {(context: any) => Promise<void>} */
export async function setup(context) {
  // Version 1 calls this too, with a context that has no hooks.
  if (!context.tool) return;
  const [{ tools, nextTools, ...rest }] = plan.hosts;
  const host = { ...rest, tools: { ...tools, ...nextTools } };

  /** @type {Fire} */
  async function fire(event, id, fields) {
    const session = await context.session.get({ sessionID: id });
    const agent = session.parentID ? { agent_id: id, agent_type: session.agent } : selected(session.agent);
    let main = session;
    while (main.parentID) main = await context.session.get({ sessionID: main.parentID });
    const verdict = await decide(host, event, { session_id: main.id, cwd: context.location.directory, ...agent, ...fields });
    // A plugin cannot show the user anything, so this goes to the log.
    for (const text of [verdict.notice, verdict.halt].filter(Boolean)) console.error(text);
    if (verdict.halt !== undefined && event.includes("ToolUse")) await context.session.interrupt({ sessionID: id });
    return verdict;
  }

  await watchCalls(context, fire);
  await watchSessions(context, fire);
}

/** @typedef {(event: string, sessionId: string, fields?: object) => Promise<Verdict>} Fire */

/** @type {(context: any, fire: Fire) => Promise<void>} */
async function watchCalls(context, fire) {
  /** The ids of the scripts that are running. */
  const scripts = new Set();
  /** @type {Map<string, string[]>} By call, text for the model that waits for a result to go into. */
  const pending = new Map();
  /** @type {(id: string, ...texts: (string | undefined)[]) => void} */
  const keep = (id, ...texts) => void pending.set(id, [...(pending.get(id) ?? []), ...texts.flatMap((text) => text || [])]);

  await context.tool.hook("execute.before", async (/** @type {any} */ call) => {
    // The output of a command in the background arrives as a message, which no hook sees.
    if (call.tool === "shell" && call.input?.background && isRedacted(plan.hosts[0], "Bash")) {
      throw new Error("A hook has to see this command's output. Run it in the foreground.");
    }
    const verdict = await fire("PreToolUse", call.sessionID, { tool_name: call.tool, tool_input: call.input, tool_use_id: call.id });
    const reason = refusal(verdict);
    if (reason !== undefined) throw new Error(reason);
    if (verdict.input) call.input = verdict.input;
    if (call.tool === SCRIPT_TOOL) scripts.add(call.id);
    keep(call.id, verdict.context);
  });

  // A script's `fetch` passes no tool hook, and shows only here.
  await context.permission.hook("evaluate", async (/** @type {any} */ request) => {
    const id = request.source?.id;
    if (request.action !== "webfetch" || !scripts.has(id)) return;
    for (const url of request.resources) {
      const verdict = await fire("PreToolUse", request.sessionID, { tool_name: "webfetch", tool_input: { url }, tool_use_id: id });
      const needsTool = verdict.input || isRedacted(plan.hosts[0], "WebFetch");
      const reason = refusal(verdict) ?? (needsTool ? "A hook changes this request or its result. Make it with the `webfetch` tool." : undefined);
      if (reason !== undefined) Object.assign(request, { effect: "deny", message: reason });
      keep(id, verdict.context);
    }
  });

  await context.tool.hook("execute.after", async (/** @type {any} */ call) => {
    const isInScript = scripts.has(call.id) && call.tool !== SCRIPT_TOOL;
    const { content = [] } = call.result ?? {};
    /** @type {{type: string, text?: string}[]} */
    let parts = typeof content === "string" ? [{ type: "text", text: content }] : content;
    if (call.status === "completed") {
      const response = parts.flatMap((part) => part.text ?? []).join("\n");
      const verdict = await fire("PostToolUse", call.sessionID, { tool_name: call.tool, tool_input: call.input, tool_use_id: call.id, tool_response: response });
      keep(call.id, verdict.block, verdict.context);
      if (verdict.output !== undefined) {
        parts = [{ type: "text", text: verdict.output }];
        // A script is given `output`, and the model `content`.
        call.result = { ...call.result, content: parts, ...(isInScript && { output: verdict.output }) };
      }
    }
    // The model sees the script's result, and not those of the calls inside it.
    if (isInScript) return;
    const texts = pending.get(call.id) ?? [];
    if (call.result && texts.length > 0) call.result = { ...call.result, content: [...parts, ...texts.map((text) => ({ type: "text", text }))] };
    pending.delete(call.id);
    scripts.delete(call.id);
  });
}

/** @type {(context: any, fire: Fire) => Promise<void>} */
async function watchSessions(context, fire) {
  const started = new Set();
  const compacted = new Set();
  /** The sessions that a hook has made go on. */
  const continued = new Set();
  /** @type {(sessionID: string) => Promise<boolean>} */
  const isChild = async (sessionID) => Boolean((await context.session.get({ sessionID })).parentID);

  /** @type {Record<string, string>} A shell does not say whose it is, so it gets what the latest session's hooks set. */
  const variables = {};
  /** @type {(sessionID: string, source: string) => Promise<Verdict>} */
  async function start(sessionID, source) {
    if (!plan.hosts[0].events.SessionStart) return {};
    return withEnvironmentFile(variables, context.location.directory, (fields) => fire("SessionStart", sessionID, { source, ...fields }));
  }

  await context.shell.hook("create.before", (/** @type {any} */ { env }) => void Object.assign(env, variables));
  await context.session.hook("compaction", (/** @type {any} */ { sessionID }) => void compacted.add(sessionID));

  await context.session.hook("prompt", async (/** @type {any} */ { sessionID, prompt }) => {
    /** @type {(verdict: Verdict) => Promise<void>} */
    const tell = async ({ context: text }) => text && context.session.synthetic({ sessionID, text, resume: false });
    const isFirst = !started.has(sessionID);
    started.add(sessionID);
    if (await isChild(sessionID)) {
      if (isFirst) await tell(await fire("SubagentStart", sessionID));
      return;
    }
    if (isFirst) {
      /** @type {{type: string}[]} */
      const history = await context.session.context({ sessionID });
      const source = history.some((message) => message.type === "assistant") ? "resume" : "startup";
      await tell(await start(sessionID, source));
    }
    if (compacted.delete(sessionID)) await tell(await start(sessionID, "compact"));
    const verdict = await fire("UserPromptSubmit", sessionID, { prompt: prompt.text });
    if (verdict.block !== undefined) throw new Error(verdict.block);
    await tell(verdict);
  });

  await context.session.hook("experimental.idle", async (/** @type {any} */ { sessionID }) => {
    const event = (await isChild(sessionID)) ? "SubagentStop" : "Stop";
    if (!plan.hosts[0].events[event]) return;
    /** @type {{type: string, content: {type: string, text: string}[]}[]} */
    const history = await context.session.context({ sessionID });
    const said = history.findLast(({ type }) => type === "assistant")?.content.findLast(({ type }) => type === "text")?.text;
    const { block } = await fire(event, sessionID, { stop_hook_active: continued.delete(sessionID), last_assistant_message: said });
    if (block === undefined) return;
    continued.add(sessionID);
    await context.session.synthetic({ sessionID, text: block });
  });
}
