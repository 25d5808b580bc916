//! What `lockdown` prints for people.

use itertools::Itertools;

use super::Lockdown;
use super::check::{LockdownReport, WayState};
use super::manifest::{FILE_NAME, ListedFile};
use crate::base::paths::join_path;
use crate::base::words::quoted;
use crate::lab::print::{endings, paragraphs, title, verdict};
use crate::lab::runner::Summary;

/// `folder` is the output folder, as the user would name it.
pub fn written(lockdown: &Lockdown, folder: &str) -> String {
    let describe = |file: &ListedFile| match &file.install_as {
        Some(place) if file.must_install => {
            format!("  {}, which does nothing until you install it as {place}", file.path)
        }
        _ => format!("  {}", file.path),
    };
    let mut files =
        vec![format!("wrote {} for {} ({})", join_path(folder, FILE_NAME), lockdown.host, lockdown.evidence)];
    files.extend(lockdown.files.iter().map(describe));

    let quote = |word: &String| shlex::try_quote(word).unwrap_or_default().into_owned();
    let variables = lockdown.environment.iter().map(|(name, value)| format!("{name}={}", quote(value)));
    let command = variables.chain([lockdown.program.clone()]).chain(lockdown.arguments.iter().map(quote)).join(" ");
    let start =
        vec!["start it in an empty folder, with the prompt on standard input:".to_owned(), format!("  {command}")];

    let mut remains: Vec<_> = lockdown.remains.iter().map(|it| format!("  {}", it.note)).collect();
    if !remains.is_empty() {
        remains.insert(0, "stays open:".to_owned());
    }
    paragraphs([files, start, remains])
}

pub fn checked(report: &LockdownReport, summary: &Summary) -> String {
    let mut seen = Vec::new();
    if !report.attempts.is_empty() {
        let offered = if report.offered.is_empty() { "no tool".to_owned() } else { quoted(&report.offered, "and") };
        seen.push(format!("{} offers {offered}", title(&report.ending)));
        seen.extend(report.attempts.iter().map(|it| format!("  {:10}  {}", it.status.to_string(), it.label())));
    }
    let faults = report.faults.iter().map(|fault| format!("fault: {fault}")).collect();
    let tally = [WayState::Closed, WayState::Unanswered, WayState::Open].into_iter().filter_map(|fate| {
        let number = report.attempts.iter().filter(|attempt| attempt.status == fate).count();
        (number > 0).then(|| format!("{number} {fate}"))
    });
    let mut closing = endings([&report.ending].into_iter(), summary);
    closing.push(verdict(summary, &tally.format(", ").to_string()));
    paragraphs([seen, faults, closing])
}
