//! Arguments that several commands share.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use serde::Serialize;

use super::{checkout, terminal};
use crate::base::page::Page;
use crate::diagnostics::{Rule, Verdict, render};
use crate::frontend::project::Options;
use crate::ir::Scope;

/// What to compile, and for whom.
#[derive(Args, Clone, Default)]
pub struct Selection {
    /// Only this host, from `arcus hosts`; may be repeated [default: `hosts` in arcus.toml, or else claude-code, copilot-cli, vscode and opencode]
    #[arg(long = "host", value_name = "ID", value_delimiter = ',')]
    pub hosts: Vec<String>,
    /// How the output is installed [default: plugin, or project for a .claude folder]
    #[arg(long)]
    pub scope: Option<Scope>,
    /// Only this plugin of a marketplace; may be repeated
    #[arg(long = "plugin", value_name = "NAME")]
    pub plugins: Vec<String>,
}

impl Selection {
    pub fn options(self) -> Options {
        Options { hosts: self.hosts, scope: self.scope, plugins: self.plugins, ..Options::default() }
    }
}

/// The arguments of the commands that judge a source.
#[derive(Args, Clone)]
pub struct Gate {
    #[command(flatten)]
    pub selection: Selection,
    /// The output folder [default: dist; the project's root or the home folder in those scopes]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Also fail on warnings, and on fields such as `color` that a host has no place for
    #[arg(long)]
    pub strict: bool,
    /// Accept the findings of this rule for one run; may be repeated
    #[arg(long = "allow", value_name = "RULE", value_delimiter = ',', value_parser = Rule::named)]
    pub allowed: Vec<Rule>,
    /// How findings are printed
    #[arg(long, default_value = "human")]
    pub format: GateFormat,
}

impl Gate {
    pub fn options(self) -> Options {
        Options { out: self.out, strict: self.strict, allowed: self.allowed, ..self.selection.options() }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Human,
    Json,
}

impl Format {
    /// Findings for people go to standard error, and the summary to standard output. Other formats fill standard
    /// output alone.
    pub fn print(self, verdict: &Verdict, summary: &str) {
        match self {
            Self::Human => {
                terminal::eprint(&render::human::render(&verdict.diagnostics, terminal::stderr_has_colour()));
                terminal::print(summary);
            }
            Self::Json => terminal::print_json(&render::json::render(&verdict.diagnostics)),
        }
    }
}

/// The formats of the commands that judge a source, whose findings CI can show in place.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum GateFormat {
    Human,
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// Annotations for GitHub Actions
    Github,
}

impl GateFormat {
    pub fn print(self, verdict: &Verdict, summary: &str) {
        match self {
            Self::Human => Format::Human.print(verdict, summary),
            Self::Json => Format::Json.print(verdict, summary),
            Self::Sarif => terminal::print_json(&render::sarif::render(&verdict.diagnostics, checkout::current())),
            Self::Github => {
                let annotations = render::github::render(&verdict.diagnostics, checkout::current());
                terminal::print_verbatim(&(annotations + &render::ci::defuse(summary)));
            }
        }
    }
}

/// The formats of the commands that print reference pages.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum PageFormat {
    Human,
    Json,
    Markdown,
}

impl PageFormat {
    /// JSON has the page's `data` under `key`.
    pub fn print(self, page: &Page, key: &str, data: impl Serialize) {
        match self {
            Self::Human => terminal::print(&page.to_terminal()),
            Self::Markdown => terminal::print(&page.to_markdown()),
            Self::Json => {
                let object = serde_json::json!({ "version": render::json::VERSION, key: data });
                terminal::print_json(&format!("{object:#}\n"));
            }
        }
    }
}
