//! The arguments of `arcus diff`, and what it prints.

use std::path::Path;

use clap::Args;

use crate::base::error::Result;
use crate::commands::Status;
use crate::commands::common::args::{Format, PageFormat, Selection};
use crate::commands::common::terminal;

/// Show the powers, models, hooks, servers and waivers that changed since a git revision
#[derive(Args)]
#[command(after_help = "Example:\n  arcus diff origin/main --deny-widening --format markdown")]
pub struct DiffArgs {
    /// The commit to compare the working tree with
    #[arg(value_name = "REV", default_value = "HEAD")]
    revision: String,
    #[command(flatten)]
    selection: Selection,
    /// Exit with 1 when any power is gained
    #[arg(long)]
    deny_widening: bool,
    /// How the changes are printed
    #[arg(long, default_value = "human")]
    format: PageFormat,
}

impl DiffArgs {
    pub fn run(self, folder: &Path) -> Result<Status> {
        let diff = match crate::commands::diff::diff(folder, &self.revision, &self.selection.options())? {
            Ok(diff) => diff,
            Err(verdict) => {
                let format = if self.format == PageFormat::Json { Format::Json } else { Format::Human };
                format.print(&verdict, "");
                return Ok(Status::Findings);
            }
        };
        match self.format {
            PageFormat::Human => terminal::print(&diff.page().to_terminal()),
            PageFormat::Markdown => terminal::print(&diff.page().to_markdown()),
            PageFormat::Json => terminal::print_json(&diff.json()),
        }
        Ok(Status::of(!(self.deny_widening && diff.widens())))
    }
}
