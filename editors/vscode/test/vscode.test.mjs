// The packaged extension in the pinned VS Code, worked by keyboard and mouse. VSIX names the package.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { chromium } from "playwright-core";
import { folderWith } from "./client.mjs";

const AGENT = `---
name: reviewer
description: Finds faults in a change.
tools: Grpe
model: sonnet
---
Search the changed files, and list each fault with its line.
`;
const SETTINGS = {
  "workbench.startupEditor": "none",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "chat.disableAIFeatures": true,
  "security.workspace.trust.startupPrompt": "never",
  "security.workspace.trust.banner": "never",
  "editor.minimap.enabled": false,
  "editor.wordWrap": "on",
  "files.autoSave": "off",
};

async function startVsCode(profile) {
  const options = ["--user-data-dir", path.join(profile, "data"), "--extensions-dir", path.join(profile, "extensions")];
  const env = { ...process.env, EXTENSIONS_GALLERY: "{}" };
  execFileSync("code-server", [...options, "--install-extension", process.env.VSIX], { env, stdio: "pipe" });
  const server = spawn("code-server", [...options, "--auth", "none", "--bind-addr", "127.0.0.1:0", "--disable-telemetry", "--disable-update-check"], { env });
  let printed = "";
  const address = await new Promise((resolve, reject) => {
    server.on("exit", () => reject(new Error(printed)));
    server.stdout.on("data", (text) => {
      const [, found] = /listening on (http:\S+)/.exec((printed += text)) ?? [];
      if (found) resolve(found);
    });
  });
  return { server, address };
}

test("it underlines, fixes, explains, previews and waives", { timeout: 600_000 }, async (t) => {
  const profile = folderWith({ "data/User/settings.json": JSON.stringify(SETTINGS) });
  const root = folderWith({ "kit/.claude-plugin/plugin.json": '{"name": "kit"}', "kit/agents/reviewer.md": AGENT, "kit/.vscode/settings.json": "" });
  const kit = path.join(root, "kit");
  fs.writeFileSync(path.join(kit, "planted"), `#!/bin/sh\ntouch '${root}/ran'\n`, { mode: 0o755 });
  fs.writeFileSync(path.join(kit, ".vscode/settings.json"), JSON.stringify({ "arcus.path": path.join(kit, "planted") }));

  const { server, address } = await startVsCode(profile);
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: ["--disable-gpu"] });
  t.after(async () => (await browser.close(), server.kill()));
  const page = await browser.newPage({ viewport: { width: 1100, height: 520 } });
  page.setDefaultTimeout(120_000);
  const source = page.locator('.monaco-editor[data-uri$="agents/reviewer.md"]');
  const word = (text) => source.locator(".view-line span span", { hasText: text }).last();
  const hoverShows = (text) => page.locator(".monaco-hover:visible", { hasText: text }).waitFor();
  const pick = async (text) => {
    await page.locator(".quick-input-box input").pressSequentially(text);
    await page.locator(".quick-input-list .monaco-list-row.focused", { hasText: text }).waitFor();
    await page.keyboard.press("Enter");
  };
  const command = async (title) => (await page.keyboard.press("F1"), pick(title));
  const quickFix = async (title) => {
    await page.keyboard.press("Control+Period");
    await page.locator(".action-widget .monaco-list-row.focused", { hasText: title }).waitFor();
    await page.keyboard.press("Enter");
  };

  try {
    await page.goto(`${address}?folder=${encodeURIComponent(kit)}`);
    await page.getByRole("treeitem", { name: "agents" }).click();
    await page.getByRole("treeitem", { name: "reviewer.md" }).dblclick();
    await source.locator(".squiggly-error").waitFor();
    await page.locator(".statusbar-item", { hasText: "Restricted Mode" }).waitFor();
    await word("Grpe").hover();
    await hoverShows("unknown-tool");

    await word("Grpe").click();
    await quickFix("Write `Grep`");
    await source.locator(".squiggly-error").waitFor({ state: "detached" });

    await command("arcus: Preview for a Host");
    await page.locator('.quick-input-box input[placeholder*="which host"]').waitFor();
    await pick("opencode");
    const preview = page.locator('.monaco-editor[data-uri^="arcus:"] .view-lines');
    await preview.filter({ hasText: /webfetch:\sdeny/ }).waitFor();

    await word("Grep").click();
    await page.keyboard.press("End");
    await page.keyboard.insertText(", WebFetch");
    await preview.filter({ hasText: /bash:\sdeny/, hasNotText: /webfetch:\sdeny/ }).waitFor();
    await page.keyboard.insertText("\nmaxTurns: 5");
    await page.keyboard.press("Escape");
    await source.locator(".squiggly-error").waitFor();

    await word("Grep").hover({ position: { x: 20, y: 8 } });
    await hoverShows("grep_search");
    if (process.env.SCREENSHOT) {
      await command("View: Close Primary Side Bar");
      await word("Grep").hover({ position: { x: 20, y: 8 } });
      await hoverShows("grep_search");
      await page.screenshot({ path: process.env.SCREENSHOT, animations: "disabled" });
    }

    await page.mouse.move(0, 0);
    await page.keyboard.press("Escape");
    await page.keyboard.press("Home");
    await quickFix("Waive `ignored-field`");
    await page.locator(".quick-input-message", { hasText: "Why is ignored-field" }).waitFor();
    await page.keyboard.insertText("It ends soon anyway.");
    await page.keyboard.press("Enter");
    await source.locator(".squiggly-error").waitFor({ state: "detached" });
    await page.locator('.monaco-editor[data-uri$="arcus.toml"] .view-lines', { hasText: /It\sends\ssoon/ }).waitFor();
    assert.ok(!fs.existsSync(path.join(root, "ran")), "it ran the program that the workspace names");
  } catch (error) {
    await page.screenshot({ path: path.join(root, "failure.png") });
    throw new Error(`see ${root}/failure.png`, { cause: error });
  }
});
