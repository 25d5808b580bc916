//! The protocol's life cycle, and which module answers which message.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, Sender};
use std::time::Duration;

use gen_lsp_types as lsp;
use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::watcher::DiskWatcher;
use super::workspace::Workspace;
use super::{actions, completion, diagnostics, hover, navigation, preview};
use crate::commands::Status;

/// A checkout or a build is many changes on disk, and one check after them will do.
const SETTLING: Duration = Duration::from_millis(50);

pub enum Input {
    /// `None` at the end of the stream.
    Editor(io::Result<Option<Message>>),
    /// With no path, anything may have changed.
    DiskChange(Vec<PathBuf>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Starting,
    Serving,
    ShutDown,
}

pub struct LanguageServer {
    phase: Phase,
    workspace: Workspace,
    published: diagnostics::Published,
    watcher: DiskWatcher,
    abilities: actions::Abilities,
    /// Something has changed since the diagnostics were sent.
    is_behind: bool,
}

impl LanguageServer {
    pub fn new(inputs: Sender<Input>) -> Self {
        Self {
            phase: Phase::Starting,
            workspace: Workspace::default(),
            published: diagnostics::Published::default(),
            watcher: DiskWatcher::new(inputs),
            abilities: actions::Abilities::default(),
            is_behind: false,
        }
    }

    /// As the protocol asks, the status is 1 if the editor leaves without a `shutdown`.
    pub fn serve(mut self, inputs: &Receiver<Input>) -> io::Result<Status> {
        loop {
            // Keystrokes that came during one check share the next.
            let input = match inputs.try_recv() {
                Ok(input) => input,
                Err(_) => {
                    self.catch_up()?;
                    inputs.recv().map_err(io::Error::other)?
                }
            };
            match input {
                Input::DiskChange(paths) => self.disk_has_changed(&paths),
                // The whole message has been read, so the next one can be.
                Input::Editor(Err(error)) if error.kind() == io::ErrorKind::InvalidData => {
                    let message =
                        "arcus skipped a message that is not valid UTF-8 or JSON; a file may have a stray byte";
                    notify("window/showMessage", json!({"type": 2, "message": message}))?;
                }
                Input::Editor(read) => match read? {
                    Some(Message::Request(request)) => self.reply(request)?,
                    Some(Message::Notification(told)) if told.method != "exit" => self.take_note(told)?,
                    Some(Message::Response(_)) => {}
                    Some(Message::Notification(_)) | None => return Ok(Status::of(self.phase == Phase::ShutDown)),
                },
            }
        }
    }

    fn disk_has_changed(&mut self, paths: &[PathBuf]) {
        if !self.workspace.forget_around(paths) {
            return;
        }
        if !self.is_behind {
            std::thread::sleep(SETTLING);
        }
        self.watcher.expire();
        self.is_behind = true;
    }

    /// The known folders are watched before the check reads them, so that no change falls in between. Only the check
    /// can tell which new folders there are, so those are watched after it, and then checked once more.
    fn catch_up(&mut self) -> io::Result<()> {
        if !std::mem::take(&mut self.is_behind) || self.phase != Phase::Serving {
            return Ok(());
        }
        self.watcher.renew();
        for failure in self.workspace.refresh() {
            notify("window/showMessage", json!({"type": 1, "message": failure}))?;
        }
        for params in self.published.update(&self.workspace) {
            notify("textDocument/publishDiagnostics", params)?;
        }
        if let Err(error) = self.watcher.follow(&self.workspace) {
            notify("window/logMessage", json!({"type": 2, "message": format!("cannot watch the source: {error}")}))?;
        }
        Ok(())
    }

    fn take_note(&mut self, Notification { method, params }: Notification) -> io::Result<()> {
        if self.phase != Phase::Serving {
            return Ok(());
        }
        let workspace = &mut self.workspace;
        let noted = match method.as_str() {
            "textDocument/didOpen" => with(params, |opened| workspace.open(opened)),
            "textDocument/didChange" => with(params, |changed| workspace.change(changed)),
            "textDocument/didClose" => with(params, |closed| workspace.close(closed)),
            "textDocument/didSave" => with(params, |saved| workspace.save(saved)),
            "workspace/didChangeWatchedFiles" => with(Value::Null, |()| workspace.forget_around(&[])),
            _ => return Ok(()),
        };
        self.is_behind = true;
        match noted {
            Ok(_) => Ok(()),
            Err(error) => notify("window/logMessage", json!({"type": 1, "message": format!("{method}: {error}")})),
        }
    }

    fn reply(&mut self, Request { id, method, params }: Request) -> io::Result<()> {
        self.catch_up()?;
        let refusal = |code: ErrorCode, message: String| Response::new_err(id.clone(), code as i32, message);
        let response = match (self.phase, method.as_str()) {
            (Phase::Starting, "initialize") => Response::new_ok(id, self.initialize(&params)),
            (Phase::Starting, _) => refusal(ErrorCode::ServerNotInitialized, "`initialize` comes first".to_owned()),
            (Phase::ShutDown, _) => refusal(ErrorCode::InvalidRequest, "the server is shut down".to_owned()),
            (Phase::Serving, "shutdown") => {
                self.phase = Phase::ShutDown;
                Response::new_ok(id, ())
            }
            // A bug in one answer must not end the server.
            (Phase::Serving, _) => match catch_unwind(AssertUnwindSafe(|| self.answer(&method, params))) {
                Ok(Some(Ok(result))) => Response::new_ok(id, result),
                Ok(Some(Err(error))) => refusal(ErrorCode::InvalidParams, error.to_string()),
                Ok(None) => refusal(ErrorCode::MethodNotFound, format!("arcus has no `{method}`")),
                Err(_) => refusal(ErrorCode::InternalError, "this is a bug in arcus".to_owned()),
            },
        };
        Message::Response(response).write(&mut io::stdout().lock())
    }

    fn answer(&self, method: &str, params: Value) -> Option<serde_json::Result<Value>> {
        let workspace = &self.workspace;
        Some(match method {
            "textDocument/hover" => with(params, |place| hover::at(&workspace.cursor(&place)?)),
            "textDocument/completion" => with(params, |place| Some(completion::at(&workspace.cursor(&place)?))),
            "textDocument/definition" => {
                with(params, |place| Some(navigation::definitions(&workspace.cursor(&place)?)))
            }
            "textDocument/references" => with(params, |asked: lsp::ReferenceParams| {
                let cursor = workspace.cursor(&asked.text_document_position_params)?;
                Some(navigation::references(&cursor, &asked.context))
            }),
            "textDocument/codeAction" => with(params, |asked| actions::offer(workspace, &asked, self.abilities)),
            "workspace/executeCommand" => with(params, |asked: lsp::ExecuteCommandParams| {
                let place = asked.arguments?.pop().filter(|_| asked.command == actions::SHOW_COMMAND)?;
                let request = Request::new("show".to_owned().into(), "window/showDocument".to_owned(), place);
                Message::Request(request).write(&mut io::stdout().lock()).ok()
            }),
            "arcus/waiver" => with(params, |wanted| actions::waiver(workspace, &wanted, self.abilities)),
            "arcus/preview" => with(params, |wanted| preview::of(workspace, &wanted)),
            "arcus/rule" => with(params, |wanted| diagnostics::rule_page(&wanted)),
            _ => return None,
        })
    }

    fn initialize(&mut self, params: &Value) -> Value {
        self.phase = Phase::Serving;
        self.abilities = actions::Abilities::of(params);
        let folders = params["workspaceFolders"].as_array().into_iter().flatten().map(|folder| &folder["uri"]);
        for uri in folders.chain([&params["rootUri"]]).filter_map(|uri| uri.as_str()?.parse().ok()) {
            self.workspace.add_folder(&uri);
        }
        json!({
            "serverInfo": {"name": "arcus", "version": env!("CARGO_PKG_VERSION")},
            "capabilities": {
                // The editor sends the whole text, which is small beside the work of a check.
                "textDocumentSync": {"openClose": true, "change": 1, "save": true},
                "hoverProvider": true,
                "completionProvider": {"triggerCharacters": [":", "(", "\""]},
                "definitionProvider": true,
                "referencesProvider": true,
                "executeCommandProvider": {"commands": [actions::SHOW_COMMAND]},
                "codeActionProvider": {"codeActionKinds": ["quickfix"]},
            },
        })
    }
}

/// Calls a handler with the parameters of a message.
fn with<P: DeserializeOwned, R: Serialize>(params: Value, handler: impl FnOnce(P) -> R) -> serde_json::Result<Value> {
    serde_json::to_value(handler(serde_json::from_value(params)?))
}

fn notify(method: &str, params: impl Serialize) -> io::Result<()> {
    Message::Notification(Notification::new(method.to_owned(), params)).write(&mut io::stdout().lock())
}
