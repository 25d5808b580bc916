// The documents that the server writes: a file as a host will get it, and the page of a rule.

import * as path from "node:path";
import * as vscode from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

export const SCHEME = "arcus";

interface Preview {
  hosts: string[];
  files: { path: string; text: string }[];
}

/** The query of a preview's address. */
interface Subject {
  uri: string;
  host?: string;
}

/** A preview follows the typing after this many milliseconds of quiet. */
const PAUSE = 100;

export class Pages implements vscode.TextDocumentContentProvider, vscode.Disposable {
  private readonly changes = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changes.event;
  private readonly listeners: vscode.Disposable[];
  private timer?: NodeJS.Timeout;

  constructor(private readonly client: LanguageClient) {
    // Any file may bear on a preview, as `arcus.toml` does.
    this.listeners = [
      this.changes,
      vscode.workspace.onDidChangeTextDocument(({ document }) => document.uri.scheme === "file" && this.refresh()),
      vscode.workspace.onDidOpenTextDocument(({ uri }) => uri.scheme === "file" && this.refresh()),
      vscode.languages.onDidChangeDiagnostics(() => this.refresh()),
      vscode.window.onDidChangeWindowState(() => this.refresh()),
    ];
  }

  async openPreview(): Promise<void> {
    const uri = vscode.window.activeTextEditor?.document.uri.toString();
    const hosts = uri && (await this.preview({ uri }))?.hosts;
    if (!hosts) {
      void vscode.window.showInformationMessage("Open a file of a plugin or of a .claude folder first.");
      return;
    }
    const host = await vscode.window.showQuickPick(hosts, { placeHolder: "Show this file as which host gets it?" });
    if (!host) return;
    // The name says what the tab shows, and its ending picks the language.
    const name = path.posix.basename((await this.preview({ uri, host }))?.files[0]?.path ?? "nothing.txt");
    const address = vscode.Uri.from({ scheme: SCHEME, path: `/preview/${host} · ${name}`, query: JSON.stringify({ uri, host }) });
    await vscode.window.showTextDocument(address, { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true });
  }

  async provideTextDocumentContent(address: vscode.Uri): Promise<string> {
    if (address.path.startsWith("/rules/")) {
      const rule = path.posix.basename(address.path, ".md");
      return (await this.client.sendRequest<string | null>("arcus/rule", { rule })) ?? `There is no rule ${rule}.`;
    }
    const subject: Subject = JSON.parse(address.query);
    const preview = await this.preview(subject);
    if (!preview) return "The source of this preview is closed.";
    return preview.files[0]?.text ?? `${subject.host} gets nothing from this file as it stands.`;
  }

  dispose(): void {
    clearTimeout(this.timer);
    for (const listener of this.listeners) listener.dispose();
  }

  private preview(subject: Subject): Promise<Preview | null> {
    return this.client.sendRequest("arcus/preview", subject);
  }

  private refresh(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      for (const { uri } of vscode.workspace.textDocuments) {
        if (uri.scheme === SCHEME) this.changes.fire(uri);
      }
    }, PAUSE);
  }
}
