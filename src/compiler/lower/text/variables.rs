//! Root variables to paths that reach the shipped files, and the other variables to the host's own.

use itertools::Itertools;

use super::{Rendering, Site};
use crate::base::paths::{join_path, relative, resolve_path, within};
use crate::diagnostics::{Finding, Rule};
use crate::frontend::source::text::variables;
use crate::ir::{Kind, Mark, Scope, Token, Variable};

/// A path as a text gives it: where it starts, and the way from there.
struct SpeltPath {
    start: String,
    rest: String,
}

impl Site<'_> {
    /// The spelling of a variable, if every reader has the same.
    fn spelling(&self, variable: Variable) -> Option<&str> {
        let rows = self.readers.iter().map(|reader| reader.host.text.variable(variable, self.kind, reader.scope));
        rows.map(|row| row.map(|row| row.write.as_str())).all_equal_value().ok().flatten()
    }

    /// The folder of the skill that the text belongs to, from the unit's root.
    pub(super) fn own_folder(&self) -> Option<String> {
        let (item, name) = self.item?;
        (item.kind == Kind::Skill || name.kind == Kind::Skill).then(|| name.skill_folder(self.unit.target.layout))
    }

    /// How the text can name a place in the output. `is_quoted` says that a shell would not expand a `~` there.
    fn way_to(&self, place: &str, preferred: Variable, is_quoted: bool) -> Option<SpeltPath> {
        let way = |start: &str, rest: &str| SpeltPath { start: start.to_owned(), rest: rest.to_owned() };
        let from_folder = match self.own_folder() {
            Some(folder) if self.kind == Kind::Skill => Some(relative(&folder, place)),
            _ => None,
        };
        let by_folder =
            || Some(way(self.spelling(Variable::SkillFolder)?, from_folder.as_ref()?.trim_start_matches("./")));
        let by_root = || Some(way(self.spelling(Variable::PluginRoot)?, place));
        // Every host tells the model the folder of a skill that it loads.
        let by_announcement =
            || from_folder.as_ref().map(|path| path.strip_prefix("../").map_or(way(".", path), |rest| way("..", rest)));
        let is_among_skills = within(place, &self.unit.target.layout.skills).is_some();
        match self.unit.target.scope() {
            // A carrier puts the skills side by side, and the rest where no text can name it.
            _ if self.unit.target.is_carried() && !is_among_skills => None,
            Scope::Plugin if preferred == Variable::SkillFolder => {
                by_folder().or_else(by_root).or_else(by_announcement)
            }
            Scope::Plugin => by_root().or_else(by_announcement),
            // Copies of a skill in several hosts' folders then read the same.
            _ if is_among_skills && from_folder.is_some() => by_folder().or_else(by_announcement),
            Scope::Project => {
                Some(self.spelling(Variable::ProjectRoot).map_or(way("", place), |root| way(root, place)))
            }
            Scope::User => Some(way(if is_quoted { "$HOME" } else { "~" }, place)),
        }
    }

    pub(super) fn spelt_way(&self, place: &str, preferred: Variable) -> Option<String> {
        Some(self.way_to(place, preferred, false)?.spell(None))
    }

    fn place_of(&self, variable: Variable, path: &str) -> Option<String> {
        if variable != Variable::SkillFolder {
            return self.shipped(&resolve_path("", path).filter(|path| !path.is_empty())?);
        }
        let (folder, beside) = (self.item?.0.files_folder()?, self.own_folder()?);
        let place = match resolve_path(folder, path) {
            Some(root) if root.is_empty() && !folder.is_empty() => Some(self.unit.plugin_root().to_owned()),
            Some(in_source) => self.shipped(&in_source),
            None => None,
        };
        // A file that the skill makes itself is not there yet.
        Some(place.unwrap_or_else(|| join_path(&beside, path)))
    }

    /// A pattern in a tool list, whose roots have to move as those in the body do.
    pub fn with_roots(&self, pattern: &str) -> String {
        let mut rewritten = pattern.to_owned();
        for (range, token) in variables(pattern).collect_vec().into_iter().rev() {
            let Token::Variable { variable: variable @ (Variable::PluginRoot | Variable::SkillFolder), quote, path } =
                token
            else {
                continue;
            };
            if let Some(way) = self.place_of(variable, &path).and_then(|place| self.way_to(&place, variable, false)) {
                rewritten.replace_range(range, &way.spell(quote));
            }
        }
        rewritten
    }
}

impl SpeltPath {
    /// `quote` closes after the start, as in `"${ROOT}"/run.sh`.
    fn spell(&self, quote: Option<char>) -> String {
        let rest = if self.rest == "." { "" } else { &self.rest };
        match quote {
            Some(quote) if self.start.is_empty() => format!("{rest}{quote}"),
            Some(quote) => format!("{}{quote}/{rest}", self.start),
            None => join_path(&self.start, rest),
        }
    }
}

impl Rendering<'_> {
    /// `path` is what follows a root, or the name of an option.
    pub(super) fn variable(
        &mut self,
        mark: &Mark,
        variable: Variable,
        quote: Option<char>,
        path: &str,
    ) -> Option<String> {
        let site = self.site;
        let (text, help) = match variable {
            Variable::PluginRoot | Variable::SkillFolder => {
                let place = site.place_of(variable, path);
                if place.is_none() && variable == Variable::PluginRoot {
                    return None;
                }
                (
                    place.and_then(|place| self.spell_way(mark, &place, variable, quote)),
                    "move this part into a skill, which every host tells its folder; or put the file's text here",
                )
            }
            // Other formats have the same notation, so without such an option it is an example.
            Variable::UserOption if !site.unit.plugin.has_option(path) => return None,
            Variable::ProjectRoot => (Some(site.spelling(variable).unwrap_or("<project root>").to_owned()), ""),
            _ => (
                site.spelling(variable).map(|spelling| spelling.replace("{key}", path)),
                "put the sentence in an `<!-- only: … -->` block, or build the file only for the hosts that have the value",
            ),
        };
        let written = self.text.slice(&mark.range);
        let name = written.split_inclusive('}').next().unwrap_or(written);
        if text.is_none() || (site.unit.target.is_source && variable == Variable::PluginRoot) {
            let mut lacking = site.readers.clone();
            lacking.retain(|it| it.host.text.variable(variable, site.kind, it.scope).is_none());
            // Each reader has it then, in a spelling of its own.
            if lacking.is_empty() {
                lacking.clone_from(&site.readers);
            }
            let kind = site.item.map_or(site.kind, |(item, _)| item.kind).with_article();
            let finding = Finding::new(
                Rule::UnsupportedText,
                &self.text.span(&mark.range),
                format!("`{name}` in {kind} would not be filled in"),
            );
            self.refuse_everywhere(finding.help(help), &lacking);
        }
        text
    }

    /// How the text at a mark names a place in the output.
    pub(super) fn spell_way(
        &mut self,
        mark: &Mark,
        place: &str,
        root: Variable,
        quote: Option<char>,
    ) -> Option<String> {
        let is_quoted = self.text.slice(&(0..mark.range.start)).ends_with('"');
        let way = self.site.way_to(place, root, is_quoted)?;
        self.note_start(&way.start);
        Some(way.spell(quote))
    }

    pub(super) fn note_start(&mut self, way: &str) {
        if matches!(way.split('/').next(), Some("." | "..")) {
            let note =
                "Paths that start with `./` or `../` and lead to this plugin's files start at this skill's folder.";
            self.notes.push(note.to_owned());
        }
    }

    /// Says where a skill's files are, when the host does not: it tells a command nothing, and a skill only the
    /// folder of its `SKILL.md`.
    pub(super) fn note_skill_folder(&mut self) {
        let site = self.site;
        let Some(((item, name), beside)) = site.item.zip(site.own_folder()) else { return };
        let has_files =
            item.files_folder().is_some_and(|folder| site.unit.plugin.resources_at(folder).next().is_some());
        if site.kind == Kind::Command
            && (has_files || name.kind == Kind::Skill)
            && let Some(way) = site.way_to(&beside, Variable::SkillFolder, false)
        {
            self.notes.push(format!("Base directory for this skill: {}", way.spell(None)));
        }
        let whole = item.files_folder().and_then(|folder| site.shipped(folder)).filter(|whole| *whole != beside);
        if let Some(way) = whole.and_then(|whole| site.way_to(&whole, Variable::SkillFolder, false)) {
            self.note_start(&way.start);
            self.notes
                .push(format!("All of this skill's files are in `{}`; run its scripts from there.", way.spell(None)));
        }
    }
}
