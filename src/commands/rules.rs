//! `arcus rules`: the reference of the rules.

use clap::Args;

use super::Status;
use super::common::args::PageFormat;
use crate::base::page::Page;
use crate::diagnostics::Rule;
use crate::diagnostics::reference::{self, RuleEntry};

/// List the rules, or show one rule's reason and remedy
#[derive(Args)]
#[command(after_help = "Example:\n  arcus rules ignored-field")]
pub struct RulesArgs {
    /// The rule's name, as a finding shows it
    #[arg(value_parser = Rule::named)]
    rule: Option<Rule>,
    /// How the answer is printed
    #[arg(long, default_value = "human")]
    format: PageFormat,
}

impl RulesArgs {
    pub fn run(self) -> Status {
        let entries = self.rule.map_or_else(reference::all, |rule| vec![RuleEntry::of(rule)]);
        let mut page = if self.rule.is_some() { Page::default() } else { reference::overview(&entries) };
        if self.rule.is_some() || self.format == PageFormat::Markdown {
            for entry in &entries {
                entry.add_to(&mut page);
            }
        }
        self.format.print(&page, "rules", &entries);
        Status::Passed
    }
}
