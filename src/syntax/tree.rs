//! YAML and JSON values with the span of every key and item.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::Value as Json;

use crate::base::span::{Span, Spanned};
use crate::diagnostics::{Cause, Finding, Rule};

#[derive(Clone, Debug)]
pub struct Node {
    pub span: Span,
    pub shape: Shape,
}

#[derive(Clone, Debug)]
pub enum Shape {
    Null,
    /// A plain scalar has no quotes, so it may be a number or a boolean.
    Scalar {
        text: String,
        plain: bool,
    },
    /// Lists and maps are shared, so that an alias costs no copy.
    List(Arc<[Node]>),
    Map(Arc<[Entry]>),
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: Spanned<String>,
    pub node: Node,
}

impl Entry {
    /// From the key to the end of the value.
    pub fn span(&self) -> Span {
        let key = &self.key.span.range;
        self.key.span.at(key.start..self.node.span.range.end.max(key.end))
    }
}

impl Node {
    /// The finding for a value of the wrong type.
    pub fn expected(&self, wanted: &str) -> Finding {
        let found = match &self.shape {
            Shape::Null => "nothing".to_owned(),
            Shape::Scalar { text, .. } => format!("`{}`", text.chars().take(40).collect::<String>().trim_end()),
            Shape::List(_) => "a list".to_owned(),
            Shape::Map(_) => "a map".to_owned(),
        };
        Finding::new(Rule::InvalidValue, &self.span, format!("expected {wanted}, found {found}"))
            .help(format!("write {wanted} here"))
            .because(Cause::WrongType)
    }

    pub fn text(&self) -> Result<&str, Finding> {
        match &self.shape {
            Shape::Scalar { text, .. } => Ok(text),
            _ => Err(self.expected("text")),
        }
    }

    pub fn spanned_text(&self) -> Result<Spanned<String>, Finding> {
        Ok(Spanned { value: self.text()?.to_owned(), span: self.span.clone() })
    }

    pub fn flag(&self) -> Result<bool, Finding> {
        match self.text().map(|text| text.trim().to_lowercase()).as_deref() {
            Ok("true" | "yes" | "on" | "1") => Ok(true),
            Ok("false" | "no" | "off" | "0") => Ok(false),
            _ => Err(self.expected("`true` or `false`")),
        }
    }

    pub fn count(&self) -> Result<u64, Finding> {
        let count = self.text().ok().and_then(|text| text.parse().ok());
        count.filter(|count| *count > 0).ok_or_else(|| self.expected("a whole number above zero"))
    }

    pub fn list(&self) -> Result<&[Node], Finding> {
        match &self.shape {
            Shape::List(items) => Ok(items),
            _ => Err(self.expected("a list")),
        }
    }

    /// The items of a list; any other value counts as a list of one.
    pub fn one_or_more(&self) -> &[Node] {
        self.list().unwrap_or(std::slice::from_ref(self))
    }

    pub fn map(&self) -> Result<&[Entry], Finding> {
        match &self.shape {
            Shape::Map(entries) => Ok(entries),
            _ => Err(self.expected("a map")),
        }
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        let Shape::Map(entries) = &self.shape else { return None };
        entries.iter().find(|entry| entry.key.value == key).map(|entry| &entry.node)
    }

    /// Words given as a list, or in one string with commas or spaces between them. Parentheses keep a word whole.
    pub fn words(&self) -> Result<Vec<Spanned<String>>, Finding> {
        let mut words = Vec::new();
        for item in self.one_or_more() {
            let text = item.text().map_err(|_| item.expected("a list of names"))?;
            // Each word is sought after the last, so that `Edit` is not found in `MultiEdit`.
            let mut rest = item.span.clone();
            for word in split_words(text) {
                let span = rest.narrow_to(word);
                if span.text() == word {
                    rest.range.start = span.range.end;
                }
                words.push(Spanned { value: word.to_owned(), span });
            }
        }
        Ok(words)
    }

    pub fn to_json(&self) -> Json {
        match &self.shape {
            Shape::Null => Json::Null,
            Shape::Scalar { text, plain: true } => typed(text).unwrap_or_else(|| text.as_str().into()),
            Shape::Scalar { text, plain: false } => text.as_str().into(),
            Shape::List(items) => items.iter().map(Self::to_json).collect(),
            Shape::Map(entries) => {
                entries.iter().map(|entry| (entry.key.value.clone(), entry.node.to_json())).collect()
            }
        }
    }
}

/// A flag or a number. Only what is written back the same is typed: the version `1.10` is not the number 1.1.
fn typed(text: &str) -> Option<Json> {
    let value: Json = text.parse().ok()?;
    let is_same_number = value.is_number() && value.to_string().trim_end_matches(".0") == text.trim_end_matches(".0");
    (value.is_boolean() || is_same_number).then_some(value)
}

/// Splits at commas and white space outside parentheses.
pub fn split_words(text: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0_usize;
    let splits = move |c: char| {
        match c {
            '(' => depth += 1,
            ')' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && (c == ',' || c.is_whitespace())
    };
    text.split(splits).filter(|word| !word.is_empty())
}

/// Fails at the second of two equal keys. Parsers disagree on which of them wins.
pub fn check_keys(entries: &[Entry], rule: Rule) -> Result<(), Finding> {
    let mut seen = HashSet::new();
    for Entry { key, .. } in entries {
        if !seen.insert(&key.value) {
            let finding = Finding::new(rule, &key.span, format!("the key `{}` appears twice", key.value));
            return Err(finding.help("keep one of the two"));
        }
    }
    Ok(())
}
