// The guard's entry for hosts that run a command. The payload is on stdin. A hook in an agent's own file names that agent.

import { agentInId, fill, printReply, readPayload, startingHost } from "../adapter/exchange.js";
import { plan, reach } from "../adapter/plan.js";
import { judge } from "./judge.js";

/** @param {string} [owner] */
function guardCall(owner) {
  const payload = JSON.parse(readPayload());
  // Two hosts that read one file have no tool's name in common, while a variable can pass from one to the other.
  const host = plan.hosts.find(({ tools }) => Object.hasOwn(tools, payload.tool_name)) ?? startingHost();
  if (!host) return;
  const agent = owner ?? (host.hasAgentInId && payload.agent_id ? agentInId(host, payload.agent_id) : payload.agent_type);
  if (owner && !Object.hasOwn(host.agents, owner)) throw new Error(`this guard was built without ${owner}`);
  const guard = host.guards.find((each) => each.agent === agent);
  if (!guard) return;

  const folder = payload.cwd ?? process.cwd();
  // Another host's variable may have come down from the terminal that this one was started in.
  const project = reach(payload, host.payload.project_folder ?? "") ?? (host.denial ? undefined : process.env.CLAUDE_PROJECT_DIR) ?? folder;
  const reason = judge(host, guard, { tool: payload.tool_name, input: payload.tool_input, project, folder });
  if (reason === undefined) return;
  const reply = {};
  fill(reply, host.denial ?? { hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "deny", permissionDecisionReason: "{}" } }, reason);
  printReply(reply);
}

guardCall(process.argv[2]);
