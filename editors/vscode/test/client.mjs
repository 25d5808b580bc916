// An editor with no window: Microsoft's protocol library, talking to `arcus lsp`. The variable ARCUS names the program.

import { spawn } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import * as lsp from "vscode-languageserver-protocol/node";

export function folderWith(files) {
  const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "arcus é ")));
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(root, name)), { recursive: true });
    fs.writeFileSync(path.join(root, name), text);
  }
  return root;
}

export class Editor {
  /** The diagnostics that it shows, by file. */
  shown = new Map();
  texts = new Map();
  #version = 0;
  #waiting = [];

  static async start(root, initializationOptions) {
    const editor = new Editor();
    editor.root = root;
    editor.server = spawn(process.env.ARCUS, ["lsp"], { stdio: ["pipe", "pipe", "inherit"] });
    editor.connection = lsp.createProtocolConnection(editor.server.stdout, editor.server.stdin);
    editor.connection.onNotification(lsp.PublishDiagnosticsNotification.type, (params) => {
      editor.shown.set(editor.name(params.uri), params.diagnostics);
      editor.#waiting = editor.#waiting.filter((isDone) => !isDone(params));
    });
    editor.connection.listen();
    const capabilities = { workspace: { workspaceEdit: { documentChanges: true, resourceOperations: ["create"] } } };
    await editor.ask(lsp.InitializeRequest, { processId: null, rootUri: editor.uri(""), capabilities, initializationOptions });
    await editor.connection.sendNotification(lsp.InitializedNotification.type, {});
    return editor;
  }

  uri = (name) => pathToFileURL(path.join(this.root, name)).href;
  name = (uri) => path.relative(this.root, fileURLToPath(uri));
  ask = (request, params) => this.connection.sendRequest(request.type ?? request, params);
  text = (name) => this.texts.get(name) ?? (fs.existsSync(path.join(this.root, name)) ? fs.readFileSync(path.join(this.root, name), "utf8") : "");
  rules = (name) => (this.shown.get(name) ?? []).map(({ code }) => code);

  /** Resolves when a publication makes the test true. */
  until(test) {
    return new Promise((resolve) => this.#waiting.push((params) => test(params) && (resolve(), true)));
  }

  /** Opens or changes a file, and waits for its diagnostics. */
  async type(name, text = this.text(name)) {
    const [uri, version, isOpen] = [this.uri(name), ++this.#version, this.texts.has(name)];
    const published = this.until((params) => params.version === version);
    this.texts.set(name, text);
    if (isOpen) await this.connection.sendNotification(lsp.DidChangeTextDocumentNotification.type, { textDocument: { uri, version }, contentChanges: [{ text }] });
    else await this.connection.sendNotification(lsp.DidOpenTextDocumentNotification.type, { textDocument: { uri, version, languageId: "markdown", text } });
    await published;
  }

  /** The place right after the first `words` in a file. */
  after(name, words) {
    const text = this.text(name);
    if (!text.includes(words)) throw new Error(`${name} has no ${words}`);
    const lines = text.slice(0, text.indexOf(words) + words.length).split("\n");
    return { textDocument: { uri: this.uri(name) }, position: { line: lines.length - 1, character: lines.at(-1).length } };
  }

  #offset(name, { line, character }) {
    return this.text(name).split("\n").slice(0, line).reduce((sum, text) => sum + text.length + 1, 0) + character;
  }

  slice = (name, { start, end }) => this.text(name).slice(this.#offset(name, start), this.#offset(name, end));

  async apply({ changes = {}, documentChanges = [] }) {
    const inDocuments = documentChanges.filter((change) => change.edits).map((change) => [change.textDocument.uri, change.edits]);
    for (const [uri, [{ range, newText }]] of [...Object.entries(changes), ...inDocuments]) {
      const name = this.name(uri);
      await this.type(name, this.text(name).slice(0, this.#offset(name, range.start)) + newText + this.text(name).slice(this.#offset(name, range.end)));
    }
    // Any answer comes after the diagnostics of the other files.
    await this.ask("arcus/rule", { rule: "" });
  }

  async stop() {
    const ended = new Promise((resolve) => this.server.on("exit", resolve));
    await this.connection.sendRequest(lsp.ShutdownRequest.type);
    await this.connection.sendNotification(lsp.ExitNotification.type);
    this.connection.dispose();
    return ended;
  }
}
