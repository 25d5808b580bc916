//! The changes as a page, and as JSON.

use super::{Change, Diff, shown};
use crate::base::page::Page;
use crate::base::words::series;
use crate::diagnostics::render::json::VERSION;

impl Diff {
    pub fn page(&self) -> Page {
        let (mut page, revision) = (Page::default(), shown(&self.revision));
        if self.changes.is_empty() {
            page.paragraph(format!("No agent, skill, command, hook, server or waiver has changed since {revision}."));
        }
        if let Some(remark) = self.remark {
            page.paragraph(format!("{revision} {remark}, so everything counts as new."));
        }
        let (wider, others): (Vec<_>, Vec<_>) = self.changes.iter().partition(|change| change.widens);
        let title = if wider.is_empty() { "No power is gained" } else { "Other changes" };
        for (title, changes) in [("Powers gained", wider), (title, others)].into_iter().filter(|(_, it)| !it.is_empty())
        {
            page.heading(3, format!("{title} since {revision}"));
            page.list(changes.into_iter().map(|change| self.sentence(change)).collect());
        }
        if !self.not_compared.is_empty() {
            let places = series(self.not_compared.iter().map(shown), "and");
            page.paragraph(format!("Not compared: what arcus neither compiles nor writes in {places}."));
        }
        page
    }

    fn sentence(&self, change: &Change) -> String {
        match change.hosts.len() {
            0 => change.message.clone(),
            number if number > 1 && number == self.hosts.len() => format!("{} on all hosts", change.message),
            _ => format!("{} on {}", change.message, series(&change.hosts, "and")),
        }
    }

    pub fn json(&self) -> String {
        let document = serde_json::json!({
            "version": VERSION,
            "revision": self.revision,
            "hosts": self.hosts,
            "widens": self.widens(),
            "changes": self.changes,
            "not_compared": self.not_compared,
        });
        format!("{document:#}\n")
    }
}
