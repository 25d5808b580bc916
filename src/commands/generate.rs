//! `arcus generate`: completions, the manual page and the schema, each made from the definitions in the code.

use std::io;
use std::path::Path;

use clap::{Args, Command, CommandFactory, Subcommand};
use clap_complete::Shell;
use clap_mangen::Man;

use super::common::terminal;
use super::{Cli, Status};
use crate::base::error::{IoContext, Result};
use crate::frontend::config;
use crate::syntax::emit;

/// Print shell completions, the manual page, or the JSON Schema of arcus.toml
#[derive(Args)]
#[command(after_help = "Examples:\n  source <(arcus generate completions bash)\n  arcus generate man | man -l -")]
pub struct GenerateArgs {
    #[command(subcommand)]
    what: What,
}

#[derive(Subcommand)]
enum What {
    /// Completions for a shell
    Completions { shell: Shell },
    /// The manual page, in roff
    Man,
    /// The JSON Schema of arcus.toml
    Schema,
}

impl GenerateArgs {
    pub fn run(self) -> Result<Status> {
        let mut bytes = Vec::new();
        match self.what {
            What::Completions { shell } => clap_complete::generate(shell, &mut public_command(), "arcus", &mut bytes),
            What::Man => bytes = manual().cannot("write", Path::new("the manual page"))?.into_bytes(),
            What::Schema => bytes = emit::json(&config::schema()).into_bytes(),
        }
        terminal::print_verbatim(&String::from_utf8_lossy(&bytes));
        Ok(Status::Passed)
    }
}

/// The generators of completions would offer the hidden commands too.
fn public_command() -> Command {
    let whole = Cli::command();
    let shown = whole.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    Command::new("arcus").version(env!("CARGO_PKG_VERSION")).args(whole.get_arguments()).subcommands(shown)
}

/// One page, with a section for each command.
fn manual() -> io::Result<String> {
    let mut arcus = Cli::command().disable_help_subcommand(true);
    arcus.build();
    let (top, mut page) = (Man::new(arcus.clone()), Vec::new());
    for render in
        [Man::render_title, Man::render_name_section, Man::render_synopsis_section, Man::render_options_section]
    {
        render(&top, &mut page)?;
    }
    let mut page = String::from_utf8_lossy(&page).into_owned() + &closing_words(&arcus);
    for command in arcus.get_subcommands().filter(|command| !command.is_hide_set()) {
        let (man, mut section) = (Man::new(command.clone()), Vec::new());
        for render in [Man::render_synopsis_section, Man::render_description_section, Man::render_options_section] {
            render(&man, &mut section)?;
        }
        page += &format!(".SH \"ARCUS {}\"\n", command.get_name().to_uppercase());
        page += &String::from_utf8_lossy(&section).replace("\n.SH ", "\n.SS ");
        page += &closing_words(command);
    }
    Ok(page)
}

/// The examples or the exit statuses, line for line.
fn closing_words(command: &Command) -> String {
    let text = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    format!(".PP\n.nf\n{}\n.fi\n", text.replace('\\', r"\e").replace('-', r"\-"))
}
