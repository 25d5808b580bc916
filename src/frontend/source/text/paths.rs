//! Relative paths in Markdown that lead to the plugin's own files. They have to follow when either end moves.

use std::collections::HashSet;

use percent_encoding::percent_decode_str;

use crate::base::paths::{folders_above, resolve_path, within};
use crate::ir::{Mark, Text, Token};
use crate::syntax::markdown::{Code, Markdown};

/// What a clone of the plugin has, from its root.
#[derive(Default)]
pub struct Known {
    files: HashSet<String>,
    folders: HashSet<String>,
}

impl Known {
    pub fn add_file(&mut self, path: &str) {
        self.files.insert(path.to_owned());
        for folder in folders_above(path).rev() {
            if self.folders.contains(folder) {
                break;
            }
            self.folders.insert(folder.to_owned());
        }
    }

    /// A folder that does not ship is not listed, so it counts as a file, and so does whatever may lie in it.
    fn has_file(&self, path: &str) -> bool {
        self.files.contains(path) || folders_above(path).any(|folder| self.files.contains(folder))
    }
}

/// Where a text lies, from the plugin's root.
#[derive(Clone, Copy)]
pub struct Whereabouts<'a> {
    pub folder: &'a str,
    /// The folder of the skill that it belongs to. By custom a skill's paths start there, in all its files.
    pub skill: Option<&'a str>,
}

pub fn mark(text: &mut Text, whereabouts: Whereabouts, known: &Known) {
    let prose = text.as_str();
    if whereabouts.skill.is_none() && !prose.contains("](") && !prose.contains("../") {
        return;
    }
    let markdown = Markdown::new(prose);
    let mut marks = Vec::new();
    let mut start = 0;
    for piece in prose.split_inclusive(|c| !is_in_path(c)) {
        let word = piece.trim_end_matches(|c| !is_in_path(c)).trim_end_matches('.');
        if word.contains(['/', '.']) && !word.starts_with('/') && word.len() < 1_024 {
            marks.extend(Word { prose, start, word, markdown: &markdown }.mark(whereabouts, known));
        }
        start += piece.len();
    }
    if !marks.is_empty() {
        let earlier = std::mem::take(&mut text.marks);
        super::set_marks(text, [earlier, marks].concat());
    }
}

/// Whether a file at the plugin's root may well have a namesake at the root of the user's project.
fn is_in_any_project(path: &str) -> bool {
    const PAPERS: [&str; 8] =
        ["README", "CHANGELOG", "CONTRIBUTING", "LICENSE", "SECURITY", "CLAUDE", "AGENTS", "GEMINI"];
    !path.contains('/') && path.strip_suffix(".md").is_none_or(|name| PAPERS.contains(&name))
}

fn is_in_path(c: char) -> bool {
    c.is_alphanumeric() || "/._-+%".contains(c)
}

struct Word<'a> {
    prose: &'a str,
    start: usize,
    word: &'a str,
    markdown: &'a Markdown<'a>,
}

impl Word<'_> {
    fn mark(&self, whereabouts: Whereabouts, known: &Known) -> Option<Mark> {
        let (before, after) = (&self.prose[..self.start], &self.prose[self.start + self.word.len()..]);
        let follows_bracket = ["](", "](<", "]: "].iter().any(|opening| before.ends_with(opening));
        let climbs = self.word.starts_with("../");
        let may_be_path = follows_bracket || climbs || (whereabouts.skill.is_some() && self.word.contains('/'));
        if !may_be_path || before.ends_with(['$', '~', ':', '\\', '}']) {
            return None;
        }
        // A name with a space in it ends the word early. Its folder moves with it, so that will do.
        let word = match self.word.rsplit_once('/') {
            Some((folder, _)) if before.ends_with("](<") && !after.starts_with(['>', '#']) => folder,
            _ => self.word.trim_end_matches('/'),
        };
        let decoded = percent_decode_str(word).decode_utf8_lossy();
        for folder in [Some(whereabouts.folder), whereabouts.skill].into_iter().flatten() {
            let Some(target) = resolve_path(folder, &decoded) else { continue };
            let is_file = known.has_file(&target);
            if !is_file && !known.folders.contains(&target) {
                continue;
            }
            let code = self.markdown.code_at(self.start);
            let is_link = follows_bracket && code == Code::No;
            let is_in_own_skill = whereabouts.skill.is_some_and(|skill| within(&target, skill).is_some());
            // `../package.json` and `../src` in a sample mean the user's project, whatever the plugin has.
            let is_telling =
                is_file && !is_in_any_project(&target) && (code != Code::Block || whereabouts.skill.is_some());
            let is_meant = is_link || is_in_own_skill || (climbs && is_telling);
            if !is_meant {
                return None;
            }
            let token = Token::Path { target, from: folder.to_owned(), is_link };
            return Some(Mark { range: self.start..self.start + word.len(), token, code });
        }
        None
    }
}
