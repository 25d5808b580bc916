// Starts `arcus lsp`. All that the extension knows of plugins comes from there.

import * as path from "node:path";
import * as vscode from "vscode";
import { LanguageClient, WorkspaceEdit } from "vscode-languageclient/node";
import { Pages, SCHEME } from "./pages";

/** What the server wants waived, and gets back with a reason. */
interface Waiver {
  rule: string;
}

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const client = new LanguageClient(
    "arcus",
    "arcus",
    { command: program(context), args: ["lsp"] },
    {
      // By name and not by language, since VS Code has languages of its own for agents and skills.
      documentSelector: ["**/*.md", "**/*.json", "**/arcus.toml"].map((pattern) => ({ scheme: "file", pattern })),
      initializationOptions: { asksForReason: true },
    },
  );
  const pages = new Pages(client);
  context.subscriptions.push(
    client,
    pages,
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, pages),
    vscode.commands.registerCommand("arcus.preview", () => pages.openPreview()),
    vscode.commands.registerCommand("arcus.waive", (waiver: Waiver) => waive(client, waiver)),
  );
  await client.start();
}

/** A workspace must not choose what runs: not by its settings, and not by being where a relative path starts. */
function program(context: vscode.ExtensionContext): string {
  const chosen = vscode.workspace.getConfiguration("arcus").get<string>("path");
  if (!chosen) return context.asAbsolutePath(process.platform === "win32" ? "bin/arcus.exe" : "bin/arcus");
  if (!path.isAbsolute(chosen)) {
    const message = `The setting arcus.path is "${chosen}", and has to be an absolute path.`;
    void vscode.window.showErrorMessage(message);
    throw new Error(message);
  }
  return chosen;
}

async function waive(client: LanguageClient, waiver: Waiver): Promise<void> {
  const reason = await vscode.window.showInputBox({
    prompt: `Why is ${waiver.rule} acceptable here? The reason goes into arcus.toml.`,
    validateInput: (text) => (text.trim() ? undefined : "A waiver needs a reason."),
  });
  if (!reason) return;
  const edit = await client.sendRequest<WorkspaceEdit | null>("arcus/waiver", { ...waiver, reason });
  const change = edit && (await client.protocol2CodeConverter.asWorkspaceEdit(edit));
  if (!change || !(await vscode.workspace.applyEdit(change))) {
    void vscode.window.showErrorMessage(`The waiver could not be added to arcus.toml. Your reason was: ${reason}`);
    return;
  }
  // `arcus check` fails until the file is saved, so it must not stay out of sight.
  for (const [uri] of change.entries()) await vscode.window.showTextDocument(uri, { viewColumn: vscode.ViewColumn.Beside });
}
