// Runs an event's hooks the way Claude Code does, and sums up what they decided.

import { spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { judgeByRules } from "../guard/judge.js";
import { namesOf, responseOf, retell, textOf } from "./calls.js";
import { inShell, isWindows, withSlashes } from "./launch.js";
import { isDue, noteLoading } from "./occasions.js";
import { commandsOf, covers, mayBe, pathRule } from "./patterns.js";
import { dataFolder, lookUp, outputFolder, plan } from "./plan.js";
import { parseLine } from "./shell.js";
/** @import { Hook, Host } from "./plan.js" */

/**
 * @typedef {object} Verdict A key is there only when some hook asked for it.
 * @property {string} [block] Why the call, the prompt or the end of the turn is refused.
 * @property {string} [ask] Why the user must approve the call.
 * @property {string} [allow] Why the call needs no approval.
 * @property {string} [halt] Why the agent must stop altogether.
 * @property {string} [context] Text for the model.
 * @property {string} [notice] Text for the user.
 * @property {object} [input] New arguments for the call, in the host's names.
 * @property {string} [output] What the model is to see in place of the call's result.
 */

const GATES = ["PreToolUse", "UserPromptSubmit"];
/** The keys of a verdict of which the last holds. The texts of any other add up. */
const REPLACEMENTS = ["input", "output"];
const WITHHELD = "The result is withheld, since a hook that has to see it first failed.";
const STOPS = ["Stop", "SubagentStop"];
const PRINTS_CONTEXT = ["SessionStart", "UserPromptSubmit"];

/**
 * Never throws: when the hooks cannot be asked, what they might have refused is refused.
 * @param {Host} host
 * @param {string} event
 * @param {Record<string, any>} payload In Claude Code's envelope, with the host's names inside.
 * @returns {Promise<Verdict>}
 */
export async function decide(host, event, payload) {
  try {
    return await consult(host, event, payload);
  } catch (error) {
    const reason = `The ${event} hooks of ${plan.plugin} could not run: ${error instanceof Error ? error.message : error}`;
    if (GATES.includes(event)) return { block: reason };
    const redacts = lookUp(host.events, event)?.hooks.some((hook) => hook.redacts);
    return redacts ? { notice: reason, output: WITHHELD } : { notice: reason };
  }
}

/** @type {typeof decide} */
async function consult(host, event, native) {
  const known = lookUp(host.events, event);
  if (!known) return {};
  const { subject, values } = known;
  const hooks = known.hooks.filter((hook) => isDue(hook, { own_agent: native.agent_type, ...native }));
  /** @type {Record<string, any>} */
  const payload = { ...native, hook_event_name: event };
  for (const name of host.hides ?? []) {
    delete payload[name];
    delete process.env[name];
  }
  if (payload.agent_type) payload.agent_type = lookUp(host.agents, payload.agent_type) ?? payload.agent_type;

  if (subject !== "tool_name") {
    if (subject) payload[subject] = lookUp(values, payload[subject] ?? "") ?? payload[subject];
    const chosen = hooks.filter((hook) => matches(hook, subject ? payload[subject] : ""));
    const verdict = sum(await Promise.all(chosen.map((hook) => run(hook, payload))));
    // Where blocking means carrying on, stopping outranks it.
    return STOPS.includes(event) && verdict.halt !== undefined ? { notice: verdict.halt } : verdict;
  }

  // A call that no hook asks about goes ahead, even if it cannot be read. A patch may hold calls of several tools.
  const tool = lookUp(host.tools, native.tool_name);
  const isSingle = tool && !tool.patch && typeof native.tool_input !== "string";
  if (isSingle && !hooks.some((hook) => namesOf(tool).some((name) => isFor(hook, name)))) return {};
  if (tool?.opaque) {
    const block = `A hook of ${plan.plugin} has to see what this call does, and \`${native.tool_name}\` does not show that. Use a plain command or edit.`;
    /** @type {(hook: Hook) => boolean} */
    const decides = (hook) => !hook.background || Boolean(hook.occasion?.rules?.bounds[tool.name]?.only);
    const isGuarded = hooks.some((hook) => decides(hook) && namesOf(tool).some((name) => isFor(hook, name)));
    return event === "PreToolUse" && isGuarded ? { block } : {};
  }

  const verdicts = [];
  for (const call of retell(host, native.tool_name, native.tool_input ?? {}, native.cwd)) {
    const answers = hooks.map((hook) => {
      const name = call.names.find((each) => isFor(hook, each) && holds(hook.condition, call.input, native.project_folder ?? native.cwd));
      if (!name) return {};
      return run(hook, { ...payload, ...(hook.occasion?.rules && { working_folder: call.input[host.folderArgument ?? ""] }), tool_name: name, tool_input: call.input, tool_response: responseOf(name, call.input, native.tool_response) });
    });
    const verdict = sum(await Promise.all(answers));
    if (verdict.input) {
      if (!call.restore) throw new Error("a hook changed an edit that is part of a larger one; edit the file alone");
      verdict.input = call.restore(verdict.input);
    }
    verdicts.push(verdict);
  }
  const verdict = sum(verdicts);
  // Approval of one file must not approve the others in the same patch.
  if (verdicts.some((each) => each.allow === undefined)) delete verdict.allow;
  return verdict;
}

/**
 * Whether a hook replaces the results of a tool, which has Claude Code's name.
 * @type {(host: Host, tool: string) => boolean}
 */
export function isRedacted(host, tool) {
  return (host.events.PostToolUse?.hooks ?? []).some((hook) => hook.redacts && isFor(hook, tool));
}

/** @type {(hook: Hook, subject?: string) => boolean} */
function matches({ matcher }, subject) {
  return !matcher || new RegExp(matcher).test(subject ?? "");
}

/** @type {(hook: Hook, tool: string) => boolean} */
function isFor(hook, tool) {
  return matches(hook, tool) && new RegExp(hook.condition?.tool ?? "").test(tool);
}

/** @type {(condition: Hook["condition"], input: Record<string, any>, folder: string) => boolean} */
function holds(condition, input, folder) {
  const { command, path: files } = condition ?? {};
  if (files) return covers(pathRule(files, folder), input.file_path);
  if (!command) return true;
  try {
    return commandsOf(parseLine(input.command)).some((words) => mayBe(command, words));
  } catch {
    // A hook has to see what cannot be read.
    return true;
  }
}

/** @type {(verdicts: Verdict[]) => Verdict} */
export function sum(verdicts) {
  /** @type {Record<string, any>} */
  const total = {};
  for (const [key, value] of verdicts.flatMap(Object.entries)) {
    if (value === undefined || value === null || total[key] === value) continue;
    if (total[key] === WITHHELD) continue;
    total[key] = !REPLACEMENTS.includes(key) && total[key] ? `${total[key]}\n${value}` : value;
  }
  if ("block" in total) delete total.ask;
  if ("block" in total || "ask" in total) delete total.allow;
  return total;
}

/**
 * Why a call must not go ahead, on a host that lets no hook put a question to the user.
 * @type {(verdict: Verdict) => string | undefined}
 */
export function refusal({ block, ask }) {
  return block ?? (ask === undefined ? undefined : `This call needs the user's approval: ${ask}`);
}

/** @type {(hook: Hook, payload: Record<string, any>) => Promise<Verdict>} */
function run(hook, { environment_file: environmentFile, own_agent: _agent, is_for_agent: _isForAgent, ...payload }) {
  if (hook.occasion?.rules) return Promise.resolve(judgeByRules(hook.occasion.rules, payload));
  if (hook.occasion?.loading) {
    noteLoading(hook.occasion.loading, payload);
    return Promise.resolve({});
  }
  const variables = rootVariables(payload.project_folder ?? payload.cwd);
  /** @type {(word: string) => string} */
  const expand = (word) => word.replace(/\$\{(\w+)\}/g, (whole, name) => lookUp(variables, name) ?? whole);
  const [program, ...args] = hook.args ? [hook.command, ...hook.args].map(expand) : inShell(hook);
  const output = hook.background ? "ignore" : "pipe";
  const child = spawn(program, args, {
    cwd: variables.CLAUDE_PROJECT_DIR,
    env: { ...process.env, ...variables, CLAUDE_CODE_SESSION_ID: payload.session_id, CLAUDE_ENV_FILE: environmentFile },
    stdio: ["pipe", output, output],
    // Its own process group lets a time-out end whatever the hook started.
    detached: !isWindows,
    windowsHide: true,
  });

  return new Promise((resolve, reject) => {
    child.on("error", reject);
    // A hook need not read its input.
    child.stdin?.on("error", () => {}).end(JSON.stringify(payload));
    if (hook.background) {
      child.unref();
      return resolve({});
    }
    let stdout = "";
    let stderr = "";
    child.stdout?.setEncoding("utf8").on("data", (text) => (stdout += text));
    child.stderr?.setEncoding("utf8").on("data", (text) => (stderr += text));

    /** @type {NodeJS.Timeout} */
    let timer;
    /** @type {(verdict: Verdict) => void} */
    const finish = (verdict) => {
      clearTimeout(timer);
      child.stdout?.destroy();
      child.stderr?.destroy();
      resolve(verdict);
    };
    /** @type {(status: number | null) => void} */
    const ended = (status) => finish(interpret(hook, payload.hook_event_name, status, stdout.trim(), stderr.trim()));
    timer = setTimeout(() => {
      try {
        process.kill(-Number(child.pid), "SIGKILL");
      } catch {
        child.kill("SIGKILL");
      }
      finish(failure(hook, `it ran for more than ${hook.seconds} s`));
    }, Math.min(hook.seconds * 1000, 2 ** 31 - 1));
    child.on("close", ended);
    // Something that the hook left running may hold its output open for ever.
    child.on("exit", (status) => {
      clearTimeout(timer);
      if (!child.stdout?.destroyed || !child.stderr?.destroyed) timer = setTimeout(ended, 1000, status);
    });
  });
}

/** @type {(sessionFolder: string) => Record<string, string>} */
function rootVariables(sessionFolder) {
  const output = outputFolder();
  const data = dataFolder();
  try {
    fs.mkdirSync(data, { recursive: true });
  } catch {
    // A read-only home folder troubles only the hooks that keep data.
  }
  return {
    ARCUS_OUTPUT: withSlashes(output),
    CLAUDE_PROJECT_DIR: withSlashes(plan.inProject ? output : sessionFolder),
    CLAUDE_PLUGIN_ROOT: withSlashes(path.resolve(output, plan.root)),
    CLAUDE_PLUGIN_DATA: withSlashes(data),
  };
}

/** @type {(hook: Hook, why: string) => Verdict} */
function failure(hook, why) {
  const said = { [hook.blocksOnFailure ? "block" : "notice"]: `The hook \`${hook.command}\` failed: ${why}` };
  // It may have failed on a result that this host shapes otherwise, so the secret must not pass as it would on Claude Code.
  return hook.redacts ? { ...said, output: WITHHELD } : said;
}

/** @type {(hook: Hook, event: string, status: number | null, stdout: string, stderr: string) => Verdict} */
function interpret(hook, event, status, stdout, stderr) {
  const refused = `Refused by a hook of ${plan.plugin}.`;
  let reply;
  try {
    reply = stdout.startsWith("{") ? JSON.parse(stdout) : undefined;
  } catch {
    // Text that only looks like JSON is plain text.
  }
  if (!reply && status === 0) return stdout && PRINTS_CONTEXT.includes(event) ? { context: stdout } : {};
  const failed = status === 0 || status === 2 ? {} : failure(hook, stderr || `exit status ${status}`);
  reply ??= {};

  const own = reply.hookSpecificOutput?.hookEventName === event ? reply.hookSpecificOutput : {};
  // A hook that finds itself on Copilot CLI gives its context in that host's form.
  const context = own.additionalContext ?? reply.additionalContext;
  /** @type {Record<string, any>} */
  const verdict = { context, notice: reply.systemMessage, input: own.updatedInput };
  const output = own.updatedToolOutput ?? own.updatedMCPToolOutput;
  // A host may take an empty text for no reply, and show the result after all.
  if (event === "PostToolUse" && output !== undefined) verdict.output = textOf(output) || "(no output)";
  const decision = own.permissionDecision ?? (reply.decision === "approve" ? "allow" : undefined);
  const reason = own.permissionDecisionReason || reply.reason;
  if (status === 2) verdict.block = reason || stderr || refused;
  else if (decision === "deny" || reply.decision === "block") verdict.block = reason || refused;
  // No host can put a call aside for later, and it must not run now.
  else if (decision === "defer") verdict.block = reason || `A hook of ${plan.plugin} puts this call off.`;
  else if (decision === "ask" || decision === "allow") verdict[decision] = reason || `Decided by a hook of ${plan.plugin}.`;
  if (reply.continue === false) {
    verdict.halt = reply.stopReason || refused;
    if (GATES.includes(event)) verdict.block = verdict.halt;
  }
  // At the end of a turn, the agent goes on to act on the context.
  if (STOPS.includes(event)) return sum([{ ...verdict, context: undefined }, { block: own.additionalContext || undefined }, failed]);
  return sum([verdict, failed]);
}
