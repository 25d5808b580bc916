// Times the diagnostics that follow a keystroke, and watches the server's memory.
// Usage: ARCUS=path/to/arcus node benches/lsp.mjs PLUGIN…, after `npm ci` in editors/vscode.

import fs from "node:fs";
import path from "node:path";
import { Editor } from "../editors/vscode/test/client.mjs";

const EDITS = 1000;

console.log("| Plugin | Median ms | 95th percentile | MB after 100 edits | After 1,000 |\n|---|--:|--:|--:|--:|");
for (const plugin of process.argv.slice(2)) {
  const editor = await Editor.start(fs.realpathSync(plugin));
  const name = `agents/${fs.readdirSync(path.join(plugin, "agents"))[0]}`;
  const [text, times, memory] = [editor.text(name), [], []];
  await editor.type(name);
  for (let edit = 1; edit <= EDITS; edit++) {
    const start = performance.now();
    await editor.type(name, `${text}Word ${edit}.\n`);
    times.push(performance.now() - start);
    const [, kilobytes] = /VmRSS:\s+(\d+)/.exec(fs.readFileSync(`/proc/${editor.server.pid}/status`, "utf8"));
    memory.push(kilobytes / 1000);
  }
  times.sort((a, b) => a - b);
  const figures = [times[EDITS / 2], times[EDITS * 0.95], memory[99], memory.at(-1)];
  console.log(`| ${path.basename(plugin)} | ${figures.map(Math.round).join(" | ")} |`);
  await editor.stop();
}
