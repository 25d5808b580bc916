// Types the scripted prompts into VS Code's chat, each in a new conversation.

const fs = require("node:fs");
const path = require("node:path");
const { setTimeout: sleep } = require("node:timers/promises");
const vscode = require("vscode");

/** @type {{nextPrompt: string, model: string, finished: string}} */
const orders = JSON.parse(fs.readFileSync(path.join(__dirname, "orders.json"), "utf8"));
const modelSelector = { vendor: "customendpoint", id: orders.model };
const { executeCommand } = vscode.commands;

/**
 * Polls without a limit of its own: arcus ends a host that makes no progress.
 * @template T
 * @param {() => T | PromiseLike<T>} look
 * @returns {Promise<NonNullable<T>>}
 */
async function until(look) {
  for (;;) {
    const found = await look();
    if (found) return found;
    await sleep(200);
  }
}

async function enableChat() {
  // Opening the model manager switches the bundled chat extension on, with no sign-in.
  const manageModels = "workbench.action.chat.manage";
  await until(async () => (await vscode.commands.getCommands()).includes(manageModels));
  await executeCommand(manageModels);
  await (await until(() => vscode.extensions.getExtension("github.copilot-chat"))).activate();
  await until(async () => (await vscode.lm.selectChatModels(modelSelector)).length > 0);
  await executeCommand("workbench.action.closeAllEditors");
  // Skips the dialog that confirms the auto-approve setting, where that is on.
  await executeCommand("setContext", "vscode.chat.tools.global.autoApprove.testMode", true);
}

async function listAgents() {
  return JSON.stringify(await executeCommand("workbench.action.chat.getHandoffs"));
}

/** Definitions load in the background and nothing announces the end, so this waits for the agents to stop changing. */
async function settle() {
  await until(async () => {
    const before = await listAgents();
    await sleep(2000);
    return before === (await listAgents());
  });
}

async function typePrompts() {
  for (;;) {
    const prompt = /** @type {{text: string, agent: string | null} | null} */ (await (await fetch(orders.nextPrompt)).json());
    if (!prompt) return;
    await executeCommand("workbench.action.chat.newChat");
    const options = { mode: prompt.agent ?? "agent", query: prompt.text, modelSelector, blockOnResponse: true };
    await executeCommand("workbench.action.chat.open", options);
  }
}

exports.activate = () => {
  enableChat()
    .then(settle)
    .then(typePrompts)
    .then(() => "", String)
    .then((error) => {
      fs.writeFileSync(`${orders.finished}.part`, error);
      fs.renameSync(`${orders.finished}.part`, orders.finished);
    });
};
