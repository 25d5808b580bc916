//! Text that was written for a plugin, in a file that no longer lies in one.

use std::collections::HashSet;

use itertools::Itertools;
use rayon::prelude::*;

use super::{Audit, FileAudit, Harm};
use crate::base::span::Span;
use crate::diagnostics::{Finding, Rule};
use crate::frontend::native::NativeFile;
use crate::frontend::source::text;
use crate::ir::{Scope, Token, Variable};
use crate::syntax::markdown::Code;

impl FileAudit<'_> {
    /// A root that no path follows is plain text, as it is in a source.
    pub(super) fn variables(&mut self) {
        let body = &self.file.body;
        for (range, token) in text::variables(body.text()) {
            let Token::Variable { variable: variable @ (Variable::PluginRoot | Variable::SkillFolder), path, .. } =
                token
            else {
                continue;
            };
            if path.is_empty() {
                continue;
            }
            let span = body.part(range);
            let written = span.text().split_inclusive('}').next().unwrap_or_default();
            for reading in self.whole_readings() {
                let texts = &reading.reader.host.text;
                if texts.variable(variable, reading.kind, reading.reader.scope).is_none_or(|row| row.write != written) {
                    let finding = Finding::new(Rule::UnsupportedText, &span, format!("`{written}` is not filled in"))
                        .help("write the path from the project's root")
                        .on(reading.id(), "gives the model the placeholder", &texts.evidence);
                    self.report(reading, Harm::Loss, finding);
                }
            }
        }
    }
}

impl Audit<'_> {
    /// `kit:reviewer`, where the agent is plain `reviewer`. One such word may be chance, so it takes two names.
    pub(super) fn prefixes(&self) -> Vec<Finding> {
        let files = &self.survey.files;
        let names: HashSet<_> = files.iter().map(NativeFile::name).collect();
        let loose = files.par_iter().filter(|file| file.scope != Scope::Plugin);
        let found: Vec<_> = loose.flat_map_iter(|file| prefixed(file, &names).map(move |it| (file, it))).collect();
        let distinct = found.iter().map(|(_, (prefix, span))| (prefix, span.text())).unique().counts_by(|it| it.0);
        let recurring = found.iter().filter(|(_, (prefix, _))| distinct.get(prefix).is_some_and(|names| *names > 1));
        let mut findings = Vec::new();
        for (file, (prefix, span)) in recurring.unique_by(|(file, (prefix, _))| (&file.path, prefix)) {
            for reading in self.readings(file).into_iter().filter(|reading| reading.is_whole()) {
                let message = format!("nothing here is called `{prefix}:<name>`, so such references lead nowhere");
                let evidence = &reading.reader.host.layout(file.scope).evidence;
                let finding = Finding::new(Rule::DanglingReference, span, message)
                    .help(format!("remove `{prefix}:`, unless a plugin of that name is installed too"))
                    .on(reading.id(), "knows these items by their bare names", evidence);
                findings.push(self.weighed(finding, file, reading, Harm::Loss));
            }
        }
        findings
    }
}

fn prefixed(file: &NativeFile, names: &HashSet<&str>) -> impl Iterator<Item = (String, Span)> + use<> {
    let body = text::scan(&file.body, &mut Vec::new());
    let real =
        body.references().filter(|(mark, it)| names.contains(it.name.as_str()) && body.code_of(mark) != Code::Block);
    real.filter_map(|(mark, it)| Some((it.prefix.clone()?, body.span(&mark.range)))).collect_vec().into_iter()
}
