//! Relative paths in Markdown that lead to the plugin's own files. They have to follow when either end moves.

use std::collections::HashSet;
use std::sync::OnceLock;

use percent_encoding::percent_decode_str;

use crate::base::paths::{folders_above, is_in_a_home, join_path, resolve_path, within};
use crate::ir::{LoosePath, Mark, Text, Token};
use crate::syntax::markdown::{Code, Markdown};

const LINK_OPENINGS: [&str; 3] = ["](<", "](", "]: "];
/// What people write before `/.claude/`. After anything else it may be a URL, or a part of a longer path.
const ROOTS: [&str; 11] = [
    "~",
    "$HOME",
    "${HOME}",
    "\"$HOME\"",
    "\"${HOME}\"",
    "%USERPROFILE%",
    "$CLAUDE_PROJECT_DIR",
    "${CLAUDE_PROJECT_DIR}",
    "\"$CLAUDE_PROJECT_DIR\"",
    "\"${CLAUDE_PROJECT_DIR}\"",
    "$(git rev-parse --show-toplevel)",
];

/// What a clone of the plugin has, from its root.
#[derive(Default)]
pub struct Known {
    files: HashSet<String>,
    folders: HashSet<String>,
    /// The folder of each skill.
    pub skills: HashSet<String>,
    /// Each file of a skill, from that skill's folder.
    in_skills: OnceLock<HashSet<String>>,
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

    fn is_in_some_skill(&self, path: &str) -> bool {
        let list = || {
            let mut paths = HashSet::new();
            for file in &self.files {
                let skills = folders_above(file).filter(|folder| self.skills.contains(*folder));
                paths.extend(skills.filter_map(|skill| within(file, skill)).map(str::to_owned));
            }
            paths
        };
        self.in_skills.get_or_init(list).contains(path)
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
    let (prose, markdown) = (text.as_str(), text.markdown());
    let (mut marks, mut loose_paths) = (Vec::new(), Vec::new());
    let mut resume = 0;
    // A path has a slash, or follows the bracket of a link.
    for sign in memchr::memchr2_iter(b'/', b']', prose.as_bytes()) {
        let start = match LINK_OPENINGS.iter().find(|opening| prose[sign..].starts_with(**opening)) {
            Some(opening) => sign + opening.len(),
            None if sign < resume || prose[sign..].starts_with(']') => continue,
            None => prose[..sign].trim_end_matches(is_in_path).len(),
        };
        resume = prose.len() - prose[start..].trim_start_matches(is_in_path).len();
        let word = prose[start..resume].trim_end_matches('.');
        if !word.contains(['/', '.']) || word.len() >= 1_024 {
            continue;
        }
        let word = Word { prose, start, word, markdown: &markdown };
        match word.mark(whereabouts, known) {
            Some(mark) => marks.push(mark),
            None => loose_paths.extend(word.installed_elsewhere(known).or_else(|| word.missing(whereabouts, known))),
        }
    }
    text.loose_paths = loose_paths;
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

/// A text or a script. Data is often made while a skill works.
pub fn is_shipped_kind(path: &str) -> bool {
    path.rsplit_once('.')
        .is_some_and(|(_, ending)| ["md", "py", "sh", "js", "mjs", "cjs", "rb", "ps1"].contains(&ending))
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
    /// `~/.claude/skills/notes/scripts/sort.py`, with the `~` or the variable before it.
    fn installed_elsewhere(&self, known: &Known) -> Option<LoosePath> {
        if !self.word.contains(".claude/") && !is_in_a_home(self.word) {
            return None;
        }
        let path = self.word.trim_end_matches('/');
        let mut tails = path.match_indices('/').map(|(at, _)| &path[at + 1..]).filter(|tail| tail.contains('/'));
        let meant = tails.find(|tail| known.files.contains(*tail) || known.folders.contains(*tail))?;
        Some(LoosePath { range: self.start_of_root()?..self.start + path.len(), meant: Some(meant.to_owned()) })
    }

    fn start_of_root(&self) -> Option<usize> {
        let is_whole = is_in_a_home(self.word) || self.word.trim_start_matches("./").starts_with(".claude/");
        let start = if is_whole {
            self.start
        } else {
            let before = &self.prose[..self.start + self.word.find("/.claude/")?];
            ROOTS.iter().find_map(|root| before.strip_suffix(root))?.len()
        };
        // After `:-` it is a variable's fallback.
        (!self.prose[..start].ends_with([':', '-', '}', ')', '/', '\\'])).then_some(start)
    }

    /// A file that a skill's text gives the way to, and that is not there.
    fn missing(&self, Whereabouts { folder, skill }: Whereabouts, known: &Known) -> Option<LoosePath> {
        let (skill, before, after) = (skill?, &self.prose[..self.start], &self.prose[self.start + self.word.len()..]);
        let is_whole =
            !before.ends_with(['$', '~', ':', '\\', '}', '>', ']', '*']) && !after.starts_with(['<', '{', '[', '$']);
        if !is_whole || self.word.starts_with('/') || !is_shipped_kind(self.word) {
            return None;
        }
        let path = percent_decode_str(self.word).decode_utf8_lossy();
        let targets = [resolve_path(folder, &path)?, resolve_path(skill, &path)?];
        if targets.iter().any(|target| known.has_file(target)) || known.has_file(&path) {
            return None;
        }
        let is_link = LINK_OPENINGS.iter().any(|opening| before.ends_with(opening));
        // Any other may be a path in the user's project.
        let is_own = match path.split_once('/') {
            None => is_link && !is_in_any_project(&path),
            Some(("." | "..", _)) => is_link,
            Some((first, _)) => first == "references" || known.folders.contains(&join_path(skill, first)),
        };
        // A text may speak of another skill's file by its path in that skill.
        if !is_own || (!is_link && known.is_in_some_skill(&path)) {
            return None;
        }
        Some(LoosePath { range: self.start..self.start + self.word.len(), meant: None })
    }

    fn mark(&self, whereabouts: Whereabouts, known: &Known) -> Option<Mark> {
        let (before, after) = (&self.prose[..self.start], &self.prose[self.start + self.word.len()..]);
        let follows_bracket = LINK_OPENINGS.iter().any(|opening| before.ends_with(opening));
        let climbs = self.word.starts_with("../");
        let may_be_path = follows_bracket || climbs || (whereabouts.skill.is_some() && self.word.contains('/'));
        if !may_be_path || self.word.starts_with('/') || before.ends_with(['$', '~', ':', '\\', '}']) {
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
            let code = || self.markdown.code_at(self.start);
            let is_link = follows_bracket && code() == Code::No;
            let is_in_own_skill = whereabouts.skill.is_some_and(|skill| within(&target, skill).is_some());
            // `../package.json` and `../src` in a sample mean the user's project, whatever the plugin has.
            let is_telling =
                || is_file && !is_in_any_project(&target) && (whereabouts.skill.is_some() || code() != Code::Block);
            let is_meant = is_link || is_in_own_skill || (climbs && is_telling());
            if !is_meant {
                return None;
            }
            let token = Token::Path { target, from: folder.to_owned(), is_link };
            return Some(Mark { range: self.start..self.start + word.len(), token });
        }
        None
    }
}
