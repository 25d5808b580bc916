//! `arcus lsp`: a language server. It runs the compiler on the editor's text, and has no rule of its own.

mod actions;
mod analysis;
mod completion;
mod diagnostics;
mod discovery;
mod documents;
mod hover;
mod navigation;
mod preview;
mod server;
mod watcher;
mod workspace;

use std::io;
use std::sync::mpsc;

use clap::Args;
use lsp_server::Message;

use self::server::{Input, LanguageServer};
use super::Status;
use crate::base::error::{Error, Result};

/// Serve an editor: findings, hovers, completion and fixes while you type
#[derive(Args)]
#[command(after_help = "Example, as an editor starts it to speak on standard input and output:\n  arcus lsp")]
pub struct LspArgs {
    /// Changes nothing. Some editors pass it to every server
    #[arg(long)]
    stdio: bool,
}

impl LspArgs {
    pub fn run(self) -> Result<Status> {
        let (sender, inputs) = mpsc::channel();
        let from_editor = sender.clone();
        std::thread::spawn(move || {
            loop {
                let read = Message::read(&mut io::stdin().lock());
                let has_more =
                    read.as_ref().map_or_else(|error| error.kind() == io::ErrorKind::InvalidData, Option::is_some);
                if from_editor.send(Input::Editor(read)).is_err() || !has_more {
                    return;
                }
            }
        });
        let served = LanguageServer::new(sender).serve(&inputs);
        served.map_err(|error| Error::Usage(format!("the connection to the editor is broken: {error}")))
    }
}
