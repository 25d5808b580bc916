//! Text for the model, with the places in it that differ from host to host.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;

use super::Kind;
use crate::base::span::{Span, Spanned};
use crate::syntax::markdown::{Code, Markdown, Outline};

#[derive(Clone, Debug)]
pub struct Text {
    pub origin: Span,
    /// The text, where quoting or folding makes it differ from the bytes at `origin`.
    pub cooked: Option<String>,
    /// In order, and not overlapping.
    pub marks: Vec<Mark>,
    /// Where each marker of a host-only block starts, in order.
    pub markers: Vec<usize>,
    /// Words that may name a tool, unless they are in a block of code. They are never rewritten.
    pub tool_words: Vec<Range<usize>>,
    pub loose_paths: Vec<LoosePath>,
    pub outline: Outline,
}

/// A path that seems meant for a file of the plugin, and does not lead to one.
#[derive(Clone, Debug)]
pub struct LoosePath {
    pub range: Range<usize>,
    /// The file or folder that it ends with, from the plugin's root. Without one the plugin has no such file.
    pub meant: Option<String>,
}

impl Text {
    /// All that could need translating is the name of an item, which a model mostly finds under another host's spelling.
    pub fn has_only_references(&self) -> bool {
        self.marks.iter().all(|mark| matches!(mark.token, Token::Reference(_)))
    }

    pub fn as_str(&self) -> &str {
        self.cooked.as_deref().unwrap_or_else(|| self.origin.text())
    }

    pub fn markdown(&self) -> Markdown<'_> {
        Markdown::with(self.as_str(), self.outline.clone())
    }

    /// Whether a mark stands in code. The answer takes a parse of the whole text, so ask last.
    pub fn code_of(&self, mark: &Mark) -> Code {
        let markdown = self.markdown();
        let Some(around) = markdown.code_around(mark.range.start) else { return Code::No };
        // In `npm run kit:build` it is part of an example, as it would be in a block.
        let is_argument = matches!(&mark.token, Token::Reference(reference) if !reference.dispatched)
            && self.slice(&(around.range.start..mark.range.start)).contains(' ');
        if is_argument { Code::Block } else { around.code }
    }

    pub fn slice(&self, range: &Range<usize>) -> &str {
        self.as_str().get(range.clone()).unwrap_or_default()
    }

    pub fn span(&self, range: &Range<usize>) -> Span {
        match &self.cooked {
            None => self.origin.part(range.clone()),
            Some(_) => self.origin.narrow_to(self.slice(range)),
        }
    }

    pub fn references(&self) -> impl Iterator<Item = (&Mark, &Reference)> {
        self.marks.iter().filter_map(|mark| match &mark.token {
            Token::Reference(reference) => Some((mark, reference)),
            _ => None,
        })
    }

    /// The hosts that the text at `offset` is limited to by a host-only block.
    pub fn hosts_at(&self, offset: usize) -> Option<&[Spanned<String>]> {
        let marker = self.markers.get(self.markers.partition_point(|start| *start <= offset).checked_sub(1)?)?;
        match &self.marks.get(self.marks.partition_point(|mark| mark.range.start < *marker))?.token {
            Token::Only(hosts) => Some(hosts),
            _ => None,
        }
    }

    pub fn reaches(&self, offset: usize, host: &str) -> bool {
        self.hosts_at(offset).is_none_or(|hosts| hosts.iter().any(|id| id.value == host))
    }
}

#[derive(Clone, Debug)]
pub struct Mark {
    pub range: Range<usize>,
    pub token: Token,
}

#[derive(Clone, Debug)]
pub enum Token {
    Reference(Reference),
    /// Opens a block that goes to these hosts alone.
    Only(Vec<Spanned<String>>),
    EndOnly,
    /// `path` is what follows a root, or the name of an option. `quote` stands between the two, as in `"${ROOT}"/a`.
    Variable {
        variable: Variable,
        quote: Option<char>,
        path: String,
    },
    /// A relative path to a file or folder of the plugin. It starts in the folder `from`, and both are given from the
    /// plugin's root.
    Path {
        target: String,
        from: String,
        is_link: bool,
    },
    /// All the arguments.
    Arguments,
    /// One argument, counting from zero.
    Argument {
        position: usize,
        is_named: bool,
    },
    /// A `$` that a host could take for a placeholder, with the backslash that escapes it if it has one. It is
    /// spared when the source dialect leaves it alone as it stands.
    PlainDollar {
        is_spared: bool,
    },
    /// The `!` before a command whose output is to be inlined.
    InlineShell,
    /// The opening fence of a block of such commands.
    ShellBlock,
    /// A `!` before a backtick that starts no command.
    PlainBang,
    /// The `@` before a file that is to be attached.
    AttachedFile,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Variable {
    PluginRoot,
    SkillFolder,
    ProjectRoot,
    /// A folder that outlives the plugin's updates.
    PluginData,
    SessionId,
    Effort,
    UserOption,
}

/// Text shaped like a reference. The [`Catalog`](super::Catalog) knows whether it is one.
#[derive(Clone, Debug)]
pub struct Reference {
    pub prefix: Option<String>,
    pub name: String,
    /// The kind that the text around it names.
    pub kind: Option<Kind>,
    /// It follows a `/`, as a person types it.
    pub typed: bool,
    /// It is the value of a dispatch call's argument, so it can mean nothing but an agent.
    pub dispatched: bool,
}

impl Reference {
    /// A name in a field that can only mean an item of `kind`.
    pub fn in_field(text: &str, kind: Kind) -> Self {
        let (prefix, name) =
            text.split_once(':').map_or((None, text), |(prefix, name)| (Some(prefix.nfc().collect()), name));
        Self { prefix, name: name.nfc().collect(), kind: Some(kind), typed: false, dispatched: kind == Kind::Agent }
    }
}
