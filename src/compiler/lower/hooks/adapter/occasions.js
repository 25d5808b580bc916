// When a hook from an agent's or a skill's frontmatter runs.

import fs from "node:fs";
import path from "node:path";
import { dataFolder, plan } from "./plan.js";
/** @import { Hook, Loading } from "./plan.js" */

/** @type {(skill: string, conversation: string) => string} */
const markOf = (skill, conversation) => path.join(dataFolder(), ".skills", encodeURIComponent(`${conversation} ${skill}`));

/**
 * `payload.own_agent` is the host's name for the agent that is acting.
 * @type {(hook: Hook, payload: Record<string, any>) => boolean}
 */
export function isDue({ occasion }, payload) {
  if (occasion?.agent) return occasion.agent === payload.own_agent;
  // A hook in an agent's file starts this script once more, for that agent's hooks alone.
  if (payload.is_for_agent) return false;
  // As on Claude Code, a skill's hooks are the session's, and do not see the calls of a subagent that did not load it.
  return !occasion?.skill || fs.existsSync(markOf(occasion.skill, (payload.tool_name && payload.agent_id) || payload.session_id));
}

/** @type {(name: string) => string} */
const bareName = (name) => name.replace(/^\//, "").replace(`${plan.plugin}:`, "");

/**
 * Leaves a mark if this event loads the skill.
 * @type {(loading: Loading, payload: Record<string, any>) => void}
 */
export function noteLoading({ skill, typed, line }, payload) {
  const { tool_input: input, prompt = "" } = payload;
  const asked = input?.skill ?? /skills[\\/]([^\\/]+)[\\/]SKILL\.md$/.exec(input?.file_path)?.[1] ?? /^\s*\/(\S+)/.exec(prompt)?.[1];
  if (![skill, typed].map(bareName).includes(bareName(asked ?? "")) && !(line && prompt.includes(line))) return;
  for (const conversation of [payload.session_id, payload.agent_id].filter(Boolean)) {
    const mark = markOf(skill, conversation);
    fs.mkdirSync(path.dirname(mark), { recursive: true });
    fs.writeFileSync(mark, "");
  }
}

/**
 * What a payload says of the main conversation's agent: its name, if a person has selected one of the plugin's.
 * @type {(agent?: string) => {agent_type?: string}}
 */
export const selected = (agent) => (agent && Object.hasOwn(plan.hosts[0].agents, agent) ? { agent_type: agent } : {});
