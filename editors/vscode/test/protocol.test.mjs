// Each feature of the server, driven by a real client.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import * as lsp from "vscode-languageserver-protocol/node";
import { Editor, folderWith } from "./client.mjs";

const AGENT = "agents/a.md";
const SKILL = "skills/s/SKILL.md";
const HOOKS = "hooks/hooks.json";
const agent = (fields, body = "Go.") => `---\nname: a\ndescription: Does a.\n${fields}\n---\n${body}\n`;
const KIT = {
  ".claude-plugin/plugin.json": '{"name": "kit", "keywords": ["k"]}',
  [AGENT]: agent("tools: Read, Grep\nmodel: sonnet\ncolor: red"),
  "agents/lead.md": "---\nname: lead\ndescription: Leads.\ntools: Agent(a)\n---\nLead.\n",
  [SKILL]: "---\nname: s\ndescription: Does s.\n---\n😀 日本語 The kit:a agent reads [this](notes.md).\n",
  "skills/s/notes.md": "See kit:a.\n",
  [HOOKS]: '{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "true"}]}]}}',
};

function feature(title, check, { files = {}, options } = {}) {
  test(title, { timeout: 120_000 }, async () => {
    const editor = await Editor.start(folderWith({ ...KIT, ...files }), options);
    try {
      await check(editor);
    } finally {
      assert.equal(await editor.stop(), 0);
      fs.rmSync(editor.root, { recursive: true });
    }
  });
}

const hover = async (editor, name, words) => (await editor.ask(lsp.HoverRequest, editor.after(name, words)))?.contents.value;

async function actions(editor, name, words) {
  const { textDocument, position } = editor.after(name, words);
  return editor.ask(lsp.CodeActionRequest, { textDocument, range: { start: position, end: position }, context: { diagnostics: [] } });
}

feature("a diagnostic is at its word, links to its rule and clears when mended", async (editor) => {
  await editor.type(AGENT, agent("tools: Read, Grpe"));
  const [diagnostic] = editor.shown.get(AGENT);
  assert.deepEqual([diagnostic.code, diagnostic.severity, editor.slice(AGENT, diagnostic.range)], ["unknown-tool", 1, "Grpe"]);
  assert.match(diagnostic.codeDescription.href, /rules.*unknown-tool/);
  assert.match(await editor.ask("arcus/rule", { rule: diagnostic.code }), /^## `unknown-tool`[^]*Remedy/);
  await editor.type(AGENT, agent("tools: Read, Grep"));
  assert.deepEqual(editor.rules(AGENT), []);
});

feature("an unsaved edit shows in another file, at the right place behind CRLF, emoji and CJK", async (editor) => {
  await editor.type(SKILL, KIT[SKILL].replaceAll("\n", "\r\n").replace("kit:a", "kit:b"));
  assert.equal(editor.slice(SKILL, editor.shown.get(SKILL)[0].range), "kit:b");
  const mended = editor.until(() => editor.rules(SKILL).length === 0);
  await editor.type("agents/b.md", agent("tools: Read").replace("name: a", "name: b"));
  await mended;
  assert.ok(!fs.existsSync(path.join(editor.root, "agents/b.md")));
});

feature("hovers", async (editor) => {
  await Promise.all([AGENT, SKILL, HOOKS, ".claude-plugin/plugin.json"].map((name) => editor.type(name)));
  const field = await hover(editor, AGENT, "col");
  assert.match(field, /\| claude-code \| kept \| from the source of 2\./);
  assert.match(field, /\| copilot-cli \| dropped/);
  const tool = await hover(editor, AGENT, "Gr");
  assert.match(tool, /\| vscode \| `grep_search`.* \| read \| measured on 1\./);
  assert.match(tool, /\| opencode \| `grep` \| read \|/);
  assert.match(await hover(editor, AGENT, "son"), /\| copilot-cli \| `claude-sonnet-[\d.]+` \|/);
  assert.match(await hover(editor, AGENT, "name: a"), /\| agent \| claude-code \| copilot-cli \| vscode \| opencode \|\n.*\n\| `a` \| read/);
  assert.equal(await hover(editor, SKILL, "The kit:"), await hover(editor, AGENT, "name: a"));
  assert.match(await hover(editor, HOOKS, "PreTool"), /\| vscode \| `PreToolUse` \| measured/);
  assert.match(await hover(editor, HOOKS, '"Ba'), /\| vscode \| .*`run_in_terminal`.* \| shell/);
  assert.match(await hover(editor, ".claude-plugin/plugin.json", "keyw"), /\| claude-code \| kept/);
  assert.equal(await hover(editor, SKILL, "agent rea"), undefined);
});

feature("completions", async (editor) => {
  // The cursor is at the bar.
  const offers = async (name, text, wanted, unwanted) => {
    await editor.type(name, text.replace("|", ""));
    const items = await editor.ask(lsp.CompletionRequest, editor.after(name, text.split("|")[0]));
    const labels = items.map(({ label }) => label);
    assert.ok(labels.includes(wanted) && !labels.includes(unwanted), `${text}: ${labels}`);
    return editor.slice(name, items[0].textEdit.range);
  };
  assert.equal(await offers(AGENT, agent("disallowedT|"), "disallowedTools", "allowed-tools"), "disallowedT");
  await offers(AGENT, agent("|\nmodel: opus"), "tools", "model");
  await offers(SKILL, "---\nname: s\nal|", "allowed-tools", "tools");
  assert.equal(await offers(AGENT, agent("tools: [Read, Gr|"), "Grep", "sonnet"), "Gr");
  await offers(AGENT, agent("tools: Read, Agent(l|"), "lead", "Grep");
  await offers(AGENT, agent("model: |"), "haiku", "Grep");
  await offers(AGENT, agent("skills:\n  - |"), "s", "lead");
  await offers(AGENT, agent("arcus:\n  hosts: [v|"), "vscode", "read-only");
  await offers(AGENT, agent("arcus:\n  waive:\n    host-|"), "host-only-tool", "invalid-yaml");
  await offers(AGENT, agent("arcus:\n  opencode:\n    t|"), "temperature", "maxTurns");
  await offers(AGENT, agent("hooks:\n  P|"), "PreToolUse", "tools");
  assert.equal(await offers(AGENT, agent("tools: Read", "😀 Ask kit:l|"), "kit:lead", "tools"), "kit:l");
  await offers(AGENT, agent("tools: Read", "<!-- only: o|"), "opencode", "kit:lead");
  await offers(HOOKS, '{"hooks": {"Stop": [], "Pre|', "PreCompact", "Bash");
  await offers(HOOKS, '{"hooks": {"PreToolUse": [{"matcher": "B|', "Bash", "Stop");
  await offers("arcus.toml", 'hosts = ["c|', "codex", "scope");
  await offers("arcus.toml", "[rules]\nimp|", "implicit-tools", "hosts");
  await offers("arcus.toml", '[[waive]]\nrule = "u|', "unknown-tool", "reason");
  await editor.type("arcus.toml", "");
  await offers(HOOKS, '{"hooks": {"Stop": [{"hooks": [{"type": "command", "ti|', "timeout", "Stop");
  await offers(".mcp.json", '{"mcpServers": {"db": {"|', "command", "Stop");
  await offers(AGENT, agent("tools: [\n  Read,\n  G|"), "Grep", "model");

  const inserts = async (name, text, label) => {
    await editor.type(name, text.replace("|", ""));
    const items = await editor.ask(lsp.CompletionRequest, editor.after(name, text.split("|")[0]));
    return items.find((item) => item.label === label)?.textEdit.newText;
  };
  assert.equal(await inserts(AGENT, agent("model:|"), "opus"), " opus");
  assert.equal(await inserts(AGENT, agent("# to|"), "tools"), undefined);
  assert.equal(await inserts(HOOKS, '{"hooks": {|}}', "Stop"), '"Stop"');
  assert.equal(await inserts(HOOKS, '{"hooks": {"Stop": [{"matcher": "Bash"|', "Read"), undefined);
  assert.equal(await inserts("arcus.toml", "hosts = [|]", "vscode"), '"vscode"');
  assert.equal(await inserts("arcus.toml", "|", "hosts"), "hosts");
  await editor.type(AGENT, agent("tools: Read", "Plain words"));
  assert.deepEqual(await editor.ask(lsp.CompletionRequest, editor.after(AGENT, "Plain wo")), []);
});

feature("a fix gives what `check --fix` saves, and says whether it is safe", async (editor) => {
  for (const [fields, isSafe] of [
    ["tools: Grpe", false],
    ["tools: Read\ndisallowed-tools: Edit", false],
    ["<example>\nuser: go\n</example>\ntools: Read", true],
  ]) {
    const text = agent(fields).replaceAll("\n", "\r\n");
    fs.writeFileSync(path.join(editor.root, AGENT), text);
    await editor.type(AGENT, text);
    const [{ range }] = editor.shown.get(AGENT);
    const [fix] = await editor.ask(lsp.CodeActionRequest, { textDocument: { uri: editor.uri(AGENT) }, range, context: { diagnostics: [] } });
    assert.deepEqual([fix.title.includes("unsafe"), fix.isPreferred], [!isSafe, isSafe], fix.title);
    await editor.apply(fix.edit);
    try {
      execFileSync(process.env.ARCUS, ["check", "--fix", ...(isSafe ? [] : ["--unsafe-fixes"])], { cwd: editor.root, stdio: "ignore" });
    } catch (error) {
      assert.equal(error.status, 1);
    }
    assert.notEqual(editor.text(AGENT), text);
    assert.equal(editor.text(AGENT), fs.readFileSync(path.join(editor.root, AGENT), "utf8"));
  }
  // The key is there already, so `check --fix` does not rename this one either.
  await editor.type(AGENT, agent("disallowedTools: Bash\ndisallowed-tools: Edit"));
  assert.deepEqual((await actions(editor, AGENT, "disallowed-t")).filter(({ title }) => title.startsWith("Write")), []);
});

feature("a waiver stays a finding until it has a reason", async (editor) => {
  await editor.type(AGENT, agent("tools: Read\nmaxTurns: 5"));
  const [waiver] = await actions(editor, AGENT, "maxT");
  await editor.apply(waiver.edit);
  assert.match(editor.shown.get("arcus.toml")[0].message, /gives no reason/);
  await editor.type("arcus.toml", editor.text("arcus.toml").replace('reason = ""', 'reason = "It is short."'));
  await editor.apply({});
  assert.deepEqual([editor.rules(AGENT), editor.rules("arcus.toml")], [[], []]);
  assert.match(editor.text("arcus.toml"), /files = \["\/agents\/a.md"\]\nhosts = \[.*"vscode"/);
  await editor.type(AGENT, "---\ntools: [");
  assert.deepEqual(await actions(editor, AGENT, "---"), []);
});

feature(
  "an editor that can ask gets the waiver with its reason",
  async (editor) => {
    await editor.type(AGENT, agent("tools: Read\nmaxTurns: 5"));
    const [{ command }] = await actions(editor, AGENT, "maxT");
    assert.equal(command.command, "arcus.waive");
    await editor.apply(await editor.ask("arcus/waiver", { ...command.arguments[0], reason: 'It\'s "fine" \\ so.' }));
    assert.deepEqual([editor.rules(AGENT), editor.rules("arcus.toml")], [[], []]);
    assert.ok(editor.text("arcus.toml").startsWith("# Mine.\r\nscope = 'plugin'\r\n\r\n[[waive]]\r\n"));
  },
  { files: { "arcus.toml": "# Mine.\r\nscope = 'plugin'" }, options: { asksForReason: true } },
);

feature("definitions and references", async (editor) => {
  await Promise.all([AGENT, SKILL].map((name) => editor.type(name)));
  const places = (locations) => locations.map(({ uri, range }) => `${editor.name(uri)} ${editor.slice(editor.name(uri), range)}`).toSorted();
  assert.deepEqual(places(await editor.ask(lsp.DefinitionRequest, editor.after(SKILL, "The kit"))), ["agents/a.md a"]);
  assert.deepEqual(places(await editor.ask(lsp.DefinitionRequest, editor.after(SKILL, "(note"))), ["skills/s/notes.md "]);
  const uses = ["agents/lead.md a", "skills/s/SKILL.md kit:a", "skills/s/notes.md kit:a"];
  const find = async (place, includeDeclaration) => places(await editor.ask(lsp.ReferencesRequest, { ...place, context: { includeDeclaration } }));
  assert.deepEqual(await find(editor.after(AGENT, "name: a"), false), uses);
  assert.deepEqual(await find(editor.after(SKILL, "The kit"), true), ["agents/a.md a", ...uses]);
});

feature(
  "a preview starts with the file that the host loads",
  async (editor) => {
    const first = async (name, host) => (await editor.type(name), (await editor.ask("arcus/preview", { uri: editor.uri(name), host })).files[0]);
    assert.equal((await first(".mcp.json", "opencode")).path, "opencode/opencode.json");
    assert.match((await first(HOOKS, "opencode")).path, /^opencode\/plugins\//);
    assert.deepEqual(await first("team/.claude/agents/a.md", "claude-code"), { path: ".claude/agents/a.md", text: agent("tools: Read") });
  },
  { files: { ".mcp.json": '{"mcpServers": {"db": {"command": "db"}}}', "team/.claude/agents/a.md": agent("tools: Read") } },
);

feature("a preview has the bytes that a build of the same text writes", async (editor) => {
  const text = agent("tools: Read, Bash", "Unsaved.");
  await Promise.all([editor.type(AGENT, text), editor.type(HOOKS)]);
  const { hosts } = await editor.ask("arcus/preview", { uri: editor.uri(AGENT) });
  const previews = [];
  for (const host of hosts) {
    for (const name of [AGENT, HOOKS]) previews.push((await editor.ask("arcus/preview", { uri: editor.uri(name), host })).files[0]);
  }
  fs.writeFileSync(path.join(editor.root, AGENT), text);
  execFileSync(process.env.ARCUS, ["build"], { cwd: editor.root, stdio: "ignore" });
  assert.deepEqual(previews.slice(4, 6).map((file) => file.path), ["vscode/agents/a.md", "vscode/hooks/hooks.json"]);
  for (const file of previews) assert.equal(file.text, fs.readFileSync(path.join(editor.root, "dist", file.path), "utf8"));
});
