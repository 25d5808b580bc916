//! `arcus explain`: what each item is on each host.

mod json;
mod mermaid;
mod pages;

use std::path::Path;

use clap::{Args, ValueEnum};

use super::Status;
use super::common::args::{self, Selection};
use super::common::{subjects, terminal};
use crate::base::error::{Error, Result};
use crate::base::page::Page;
use crate::base::words;
use crate::compiler::explanation::{self, Subject};
use crate::compiler::{self, lint};
use crate::frontend::project::Project;

/// Show what each agent may do on each host, and what becomes of each field
#[derive(Args)]
#[command(after_help = "Example:\n  arcus explain security-reviewer --host opencode")]
pub struct ExplainArgs {
    /// An agent, skill, command or plugin, or its file [default: a grid of all]
    name: Option<String>,
    #[command(flatten)]
    selection: Selection,
    /// How the answer is printed
    #[arg(long, default_value = "human")]
    format: ExplainFormat,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum ExplainFormat {
    Human,
    Json,
    Markdown,
    /// The graph of who dispatches and loads whom
    Mermaid,
}

impl ExplainArgs {
    pub fn run(self, folder: &Path) -> Result<Status> {
        let project = Project::load(folder, self.selection.options())?;
        let (catalog, compilation) = (project.catalog(), compiler::compile(&project)?);
        let verdict = &compilation.verdict;
        let mut subjects = explanation::gather(&project, &catalog, &compilation);
        if subjects.is_empty() {
            // A fault in arcus.toml or the marketplace left the source unread.
            let format = if self.format == ExplainFormat::Json { args::Format::Json } else { args::Format::Human };
            format.print(verdict, "");
            return Ok(Status::Findings);
        }
        let is_wanted = |subject: &Subject| self.name.as_ref().is_none_or(|name| subject.answers_to(name));
        if let Some(name) = &self.name
            && !subjects.iter().any(is_wanted)
        {
            return Err(no_such_item(name, &subjects));
        }
        if self.format == ExplainFormat::Mermaid {
            let plugins: Vec<_> = subjects.iter().filter(|it| it.item.is_none() && is_wanted(it)).collect();
            let is_drawn = |it: &Subject| is_wanted(it) || plugins.iter().any(|plugin| plugin.name == it.plugin);
            terminal::print(&mermaid::render(&subjects, &lint::instructions(&catalog), is_drawn));
            return Ok(Status::Passed);
        }
        subjects.retain(is_wanted);
        if self.format == ExplainFormat::Json {
            terminal::print_json(&json::render(&project, &subjects, verdict));
            return Ok(Status::Passed);
        }
        let is_markdown = self.format == ExplainFormat::Markdown;
        let mut page = Page::default();
        if self.name.is_some() {
            for subject in &subjects {
                pages::add_subject(&mut page, subject);
            }
        } else {
            for grid in subjects::grids(&subjects, &project.selected) {
                if is_markdown { grid.add_in_full(&mut page) } else { grid.add_compact(&mut page) }
            }
        }
        pages::add_verdict(&mut page, verdict);
        terminal::print(&if is_markdown { page.to_markdown() } else { page.to_terminal() });
        Ok(Status::Passed)
    }
}

fn no_such_item(name: &str, subjects: &[Subject]) -> Error {
    let names = subjects.iter().flat_map(|subject| [subject.name, &subject.label]);
    let advice = words::nearest(name, names)
        .map_or("`arcus explain` lists them".to_owned(), |meant| format!("did you mean `{meant}`?"));
    Error::Usage(format!("there is no agent, skill, command or plugin `{name}`; {advice}"))
}
