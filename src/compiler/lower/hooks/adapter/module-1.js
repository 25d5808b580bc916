// The hooks of a plugin for OpenCode 1.

import { withEnvironmentFile } from "./environment.js";
import { selected } from "./occasions.js";
import { plan } from "./plan.js";
import { decide, refusal, sum } from "./run.js";
/** @import { Verdict } from "./run.js" */

/**
 * @typedef {object} Session
 * @property {string} [parent] The session that dispatched it.
 * @property {string} [agent]
 * @property {object} [model]
 * @property {string} [said] The last text of the model's.
 * @property {boolean} [continued] A hook has made it go on.
 * @property {boolean} [failed]
 */

/** @type {(host: {client: any, directory: string}) => Promise<Record<string, (input: any, output: any) => Promise<void>>>} */
export const server = async ({ client, directory }) => {
  const [host] = plan.hosts;
  /** @type {Map<string, Session>} */
  const sessions = new Map();
  const created = new Set();
  const compacted = new Set();
  /** Context from before a call, kept until there is a result to put it in. */
  const pending = new Map();

  /** @type {Map<string, Record<string, string>>} By main session, what its hooks have set for the shell. */
  const environments = new Map();

  /** @type {(id: string) => string} */
  const mainOf = (id) => {
    const parent = sessions.get(id)?.parent;
    return parent ? mainOf(parent) : id;
  };

  /** @type {(event: string, id: string, fields?: object) => Promise<Verdict>} */
  async function fire(event, id, fields) {
    const session = sessions.get(id);
    const agent = session?.parent ? { agent_id: id, agent_type: session.agent } : selected(session?.agent);
    const verdict = await decide(host, event, { session_id: mainOf(id), cwd: directory, ...agent, ...fields });
    const message = sum([{ notice: verdict.notice }, { notice: verdict.halt }]).notice;
    if (message) client.tui.showToast({ body: { message, variant: "warning" } }).catch(() => {});
    if (verdict.halt !== undefined && event.includes("ToolUse")) await client.session.abort({ path: { id } });
    return verdict;
  }

  /** @type {(id: string, source: string) => Promise<Verdict>} */
  async function start(id, source) {
    if (!host.events.SessionStart) return {};
    const variables = environments.get(id) ?? {};
    environments.set(id, variables);
    return withEnvironmentFile(variables, directory, (fields) => fire("SessionStart", id, { source, ...fields }));
  }

  /**
   * Asks the hooks whether a session may stop, and if not, runs one more turn of it.
   * @type {(event: string, id: string) => Promise<any>}
   */
  async function carryOn(event, id) {
    const session = sessions.get(id);
    if (!session || !host.events[event]) return undefined;
    const { block } = await fire(event, id, { stop_hook_active: Boolean(session.continued), last_assistant_message: session.said });
    session.continued = block !== undefined;
    if (!session.continued) return undefined;
    const parts = [{ type: "text", text: block, synthetic: true }];
    return client.session.prompt({ path: { id }, body: { agent: session.agent, model: session.model, parts } });
  }

  return {
    async event({ event: { type, properties } }) {
      const id = properties?.sessionID ?? properties?.info?.id;
      const session = sessions.get(id);
      if (type === "session.created") created.add(id);
      if (type === "session.compacted") compacted.add(id);
      if (type === "session.error" && session) session.failed = true;
      // A turn that failed or was interrupted has not chosen to stop.
      if (type === "session.idle" && session && !session.parent && !session.failed) await carryOn("Stop", id);
    },

    async "chat.message"({ sessionID: id }, { message, parts }) {
      const verdicts = [];
      const isFirst = !sessions.has(id);
      const session = sessions.get(id) ?? { parent: (await client.session.get({ path: { id } })).data?.parentID };
      sessions.set(id, Object.assign(session, { agent: message.agent, model: message.model, failed: false }));

      if (session.parent) {
        if (isFirst) verdicts.push(await fire("SubagentStart", id));
      } else {
        if (isFirst) verdicts.push(await start(id, created.delete(id) ? "startup" : "resume"));
        if (compacted.delete(id)) verdicts.push(await start(id, "compact"));
        /** @type {{text?: string}[]} */
        const typed = parts.filter((/** @type {any} */ part) => !part.synthetic);
        if (typed.length > 0) {
          const verdict = await fire("UserPromptSubmit", id, { prompt: typed.flatMap((part) => part.text ?? []).join("\n") });
          if (verdict.block !== undefined) throw new Error(verdict.block);
          verdicts.push(verdict);
        }
      }
      const text = sum(verdicts).context;
      if (text) parts.push({ id: `prt_${crypto.randomUUID()}`, sessionID: id, messageID: message.id, type: "text", text, synthetic: true });
    },

    async "experimental.text.complete"({ sessionID }, { text }) {
      Object.assign(sessions.get(sessionID) ?? {}, { said: text });
    },

    async "shell.env"({ sessionID }, { env }) {
      Object.assign(env, environments.get(mainOf(sessionID)));
    },

    async "tool.execute.before"({ tool, sessionID, callID }, { args }) {
      const verdict = await fire("PreToolUse", sessionID, { tool_name: tool, tool_input: args, tool_use_id: callID });
      const reason = refusal(verdict);
      if (reason !== undefined) throw new Error(reason);
      if (verdict.input) Object.assign(args, verdict.input);
      if (verdict.context) pending.set(callID, verdict.context);
    },

    async "tool.execute.after"({ tool, sessionID, callID, args }, result) {
      /** @type {(text?: string) => void} */
      const append = (text) => {
        // An MCP tool's result is a list of parts; any other's is one text.
        if (Array.isArray(result.content)) result.content.push({ type: "text", text });
        else result.output += `\n\n${text}`;
      };
      const child = result.metadata?.sessionId;
      for (let turn; sessions.get(child)?.parent && (turn = await carryOn("SubagentStop", child)); ) {
        append(turn.data?.parts.findLast((/** @type {any} */ part) => part.type === "text")?.text ?? "");
      }
      const response = result.output ?? result.content;
      const verdict = await fire("PostToolUse", sessionID, { tool_name: tool, tool_input: args, tool_use_id: callID, tool_response: response });
      if (verdict.output !== undefined) {
        if (Array.isArray(result.content)) result.content = [{ type: "text", text: verdict.output }];
        else result.output = verdict.output;
      }
      [pending.get(callID), verdict.block, verdict.context].filter(Boolean).forEach(append);
      pending.delete(callID);
    },
  };
};
