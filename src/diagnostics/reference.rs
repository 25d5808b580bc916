//! The rules, from their doc comments.

use itertools::Itertools;
use serde::Serialize;
use strum::{EnumMessage, VariantArray};

use crate::base::page::{Page, code};
use crate::diagnostics::Rule;

/// A rule's documentation. It is also the wire format of `rules --format json`: add to it, and change nothing.
#[derive(Serialize)]
pub struct RuleEntry {
    pub name: String,
    pub default: String,
    pub waivable: bool,
    pub summary: String,
    pub reason: String,
    pub remedy: String,
}

impl RuleEntry {
    pub fn of(rule: Rule) -> Self {
        let documentation = rule.get_documentation().unwrap_or_default();
        let mut paragraphs = documentation.trim().split("\n\n").map(|it| it.split_whitespace().join(" ")).collect_vec();
        let remedy = paragraphs.pop().unwrap_or_default();
        let mut paragraphs = paragraphs.into_iter();
        Self {
            name: rule.to_string(),
            default: rule.default_severity().to_string(),
            waivable: rule.can_be_waived(),
            summary: paragraphs.next().unwrap_or_default(),
            reason: paragraphs.join(" "),
            remedy,
        }
    }

    pub fn add_to(&self, page: &mut Page) {
        page.heading(2, code(&self.name));
        page.paragraph(format!("{} Default: {}.", self.summary, self.default));
        page.paragraph(&self.reason);
        page.paragraph(format!("Remedy: {}", self.remedy));
    }
}

pub fn all() -> Vec<RuleEntry> {
    Rule::VARIANTS.iter().copied().map(RuleEntry::of).collect()
}

pub fn overview(entries: &[RuleEntry]) -> Page {
    let mut page = Page::default();
    page.heading(1, "Rules");
    let rows = entries.iter().map(|entry| vec![code(&entry.name), entry.default.clone(), entry.summary.clone()]);
    page.table(["rule", "default", "fires on"], rows.collect());
    page.paragraph(
        "`arcus rules RULE` gives a rule's reason and remedy. In `arcus.toml`, `[rules]` sets a rule to `error`, \
         `warning` or `allow`, and `[[waive]]` accepts it for some files and hosts, with a reason.",
    );
    page
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_rule_has_a_summary_a_reason_and_a_remedy() {
        for entry in super::all() {
            assert!([&entry.summary, &entry.reason, &entry.remedy].iter().all(|it| !it.is_empty()), "{}", entry.name);
        }
    }
}
