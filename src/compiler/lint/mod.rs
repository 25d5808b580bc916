//! Rules that need no lowering: they are about what the source says.
//!
//! Each module adds one pass to [`Linter`], and [`lint`] lists them.

mod dead_paths;
mod declarations;
mod file_names;
mod hooks;
mod inline_shell;
mod install_names;
mod instructions;
mod mentions;
mod patterns;
mod prefixes;
mod references;
mod restrictions;
mod sentence;
mod tool_names;

use std::ops::Range;

use itertools::Itertools;
use rayon::prelude::*;

use crate::diagnostics::{Cause, Finding, Rule};
use crate::frontend::project::Project;
use crate::hosts::{Evidence, Host, Quirk};
use crate::ir::{Catalog, ItemId, Text};
pub use instructions::typed_orders;
pub use references::resolved_references;

struct Linter<'a> {
    project: &'a Project,
    catalog: &'a Catalog<'a>,
    findings: Vec<Finding>,
}

/// What would happen on a host, and how that is known. `None` when the host is not affected.
type Consequence<'h> = Option<(String, &'h Evidence)>;

/// The findings of parsing, with what each host would have done, and those of the rules here.
pub fn lint(project: &Project, catalog: &Catalog) -> Vec<Finding> {
    let passes: &[fn(&mut Linter)] = &[
        |linter| linter.declarations(),
        |linter| linter.file_names(),
        |linter| linter.install_names(),
        |linter| linter.references(),
        |linter| linter.mentions(),
        |linter| linter.dead_paths(),
        |linter| linter.inline_shell(),
        |linter| linter.prefixes(),
        |linter| linter.instructions(),
        |linter| linter.restrictions(),
        |linter| linter.tool_names(),
        |linter| hooks::lint(linter.project, &mut linter.findings),
    ];
    let found = passes.into_par_iter().flat_map_iter(|pass| {
        let mut linter = Linter { project, catalog, findings: Vec::new() };
        pass(&mut linter);
        linter.findings
    });
    project.findings.par_iter().map(|finding| with_effects(finding.clone(), &project.hosts)).chain(found).collect()
}

/// Who is told to dispatch or load whom. A mention does not count.
pub fn instructions(catalog: &Catalog) -> Vec<(ItemId, ItemId)> {
    instructions::find(catalog).iter().map(|instruction| (instruction.from, instruction.to)).unique().collect()
}

/// The prefixes that are used like the reference prefix, the most used first, with their counts.
pub fn undeclared_prefixes(catalog: &Catalog) -> Vec<(String, usize)> {
    prefixes::undeclared(catalog).into_iter().map(|(prefix, places)| (prefix, places.len())).collect()
}

/// The parser knows no host, so what each would do with a faulty definition is added here.
fn with_effects(mut finding: Finding, hosts: &[Host]) -> Finding {
    // The quirks are about definitions, and not about JSON files.
    if !finding.span.path().to_lowercase().ends_with(".md") {
        return finding;
    }
    let quirk = match (finding.rule, &finding.cause) {
        (Rule::InvalidYaml, Some(Cause::CutByComment)) => return finding,
        (Rule::InvalidYaml, _) => Quirk::InvalidYaml,
        (Rule::InvalidValue, Some(Cause::WrongType)) => Quirk::WrongType,
        (Rule::UnknownField, _) => Quirk::UnknownKey,
        (Rule::UnknownTool, _) => Quirk::UnknownTool,
        _ => return finding,
    };
    for host in hosts {
        if let Some(row) = host.quirk(quirk) {
            finding = finding.effect(host.id, &row.note, &row.evidence);
        }
    }
    finding
}

impl<'a> Linter<'a> {
    /// Reports a finding on each host that its file is built for and that has an effect to tell. A finding that is
    /// the same on every host goes straight into `findings`.
    fn report(&mut self, mut finding: Finding, effect: impl Fn(&'a Host) -> Consequence<'a>) {
        for host in &self.project.hosts {
            if self.project.reaches(finding.span.path(), host)
                && let Some((effect, evidence)) = effect(host)
            {
                finding = finding.on(host.id, effect, evidence);
            }
        }
        if !finding.hosts.is_empty() {
            self.findings.push(finding);
        }
    }

    /// The same for a place in a text, which a host-only block may keep from some hosts.
    fn report_in(
        &mut self,
        text: &Text,
        place: &Range<usize>,
        finding: Finding,
        effect: impl Fn(&'a Host) -> Consequence<'a>,
    ) {
        self.report(finding, |host| if text.reaches(place.start, host.id) { effect(host) } else { None });
    }
}
