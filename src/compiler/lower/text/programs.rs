//! Programs in a plugin's `bin/`, which only the source's own host puts on `PATH`. Elsewhere the model is told their
//! paths.

use std::ops::Range;

use super::Rendering;
use crate::base::search::places;
use crate::diagnostics::{Finding, Rule};
use crate::ir::{Mark, Text, Token, Variable};
use crate::syntax::markdown::Code;

const FOLDER: &str = "bin";

impl Rendering<'_> {
    pub(super) fn note_programs(&mut self) {
        let (site, text) = (self.site, self.text);
        let unit = site.unit;
        if unit.target.layout.has_bin_on_path || unit.target.project.source.is_project_folder {
            return;
        }
        for program in unit.plugin.resources_at(FOLDER).filter(|resource| resource.executable) {
            let Some((FOLDER, name)) = program.path.rsplit_once('/') else { continue };
            let mut calls = calls_of(name, text);
            calls.retain(|call| self.is_shown(call.start));
            let Some(first) = calls.first() else { continue };
            // The model never sees a command that the host runs by itself.
            let unaided = calls.iter().find(|call| self.is_run_by_host(call));
            let way = site.spelt_way(&unit.in_root(&program.path), Variable::PluginRoot);
            match (way, unaided) {
                (Some(way), None) => {
                    self.note_start(&way);
                    self.notes.push(format!("`{name}` is not on `PATH`; run it as `{way}`."));
                }
                _ => self.refuse_program(name, unaided.unwrap_or(first)),
            }
        }
    }

    fn is_run_by_host(&self, call: &Range<usize>) -> bool {
        let opens_it = |mark: &&Mark| matches!(mark.token, Token::InlineShell) && mark.range.end + 1 == call.start;
        self.text.marks.iter().find(opens_it).is_some_and(|mark| !self.site.rewrites(self.text, mark))
    }

    fn refuse_program(&mut self, name: &str, call: &Range<usize>) {
        let message = format!("the program `{name}` would not be on `PATH`");
        let finding = Finding::new(Rule::UnsupportedText, &self.text.span(call), message)
            .help(format!("in a skill, call it as `${{CLAUDE_PLUGIN_ROOT}}/{FOLDER}/{name}`"));
        let site = self.site;
        self.refuse_everywhere(finding, &site.readers);
    }
}

/// The places where code in a Markdown text starts a command with `name`.
fn calls_of(name: &str, text: &Text) -> Vec<Range<usize>> {
    let (markdown, text) = (text.markdown(), text.as_str());
    let mut calls = Vec::new();
    for start in places(text, name) {
        let end = start + name.len();
        let starts_command = text[..start].trim_end_matches(' ').ends_with(['`', '\n', '$', '|', '&', ';', '(']);
        let is_whole = text[end..].chars().next().is_none_or(|next| next.is_whitespace() || "`;)".contains(next));
        if starts_command && is_whole && markdown.code_at(start) != Code::No {
            calls.push(start..end);
        }
    }
    calls
}
