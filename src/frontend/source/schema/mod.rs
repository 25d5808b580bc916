//! The forms that Claude Code demands of the JSON that arcus carries without modelling it.
//!
//! A value in the wrong form would be copied into a build that then does not load.

pub mod manifest;
pub mod marketplace;
pub mod servers;

use crate::base::span::Span;
use crate::base::words::{choose_from, quoted, series};
use crate::diagnostics::{Finding, Rule};
use crate::syntax::tree::{Entry, Node, Shape};

pub enum JsonForm {
    Any,
    Null,
    Text,
    /// Text that passes a test, and how to ask for it.
    TextThat(fn(&str) -> bool, &'static str),
    Word(&'static [&'static str]),
    Flag,
    Number,
    WholeNumber,
    List(&'static JsonForm),
    /// A map whose keys the author chooses.
    Record(&'static JsonForm),
    Object(&'static Object),
    /// The first of these that has the value's JSON type.
    Either(&'static [JsonForm]),
    /// The form, and a test of how the value's parts fit together.
    Checked(&'static JsonForm, fn(&Node) -> Result<(), Finding>),
}

pub struct Object {
    pub required: &'static [(&'static str, JsonForm)],
    pub optional: &'static [(&'static str, JsonForm)],
    /// Any other key is a fault.
    pub is_closed: bool,
}

pub const SOME_TEXT: JsonForm = JsonForm::TextThat(|text| !text.is_empty(), "some text");
pub const TEXTS: JsonForm = JsonForm::List(&JsonForm::Text);
pub const TEXT_BY_KEY: JsonForm = JsonForm::Record(&JsonForm::Text);
pub const MAP: JsonForm = JsonForm::Record(&JsonForm::Any);
pub const URL: JsonForm = JsonForm::TextThat(is_url, "a URL with its scheme");

impl JsonForm {
    /// `place` names the value in a finding, as in `userConfig.token.type`.
    pub fn check(&self, place: &str, node: &Node, findings: &mut Vec<Finding>) {
        if !self.has_type_of(node) || !self.takes_scalar(node) {
            findings.push(at(place, node.expected(&self.wanted())));
            return;
        }
        match self {
            Self::List(form) => {
                for item in node.one_or_more() {
                    form.check(place, item, findings);
                }
            }
            Self::Record(form) => {
                for entry in node.map().unwrap_or_default() {
                    form.check(&format!("{place}.{}", entry.key.value), &entry.node, findings);
                }
            }
            Self::Object(object) => object.check(place, node, findings),
            Self::Either(forms) => {
                if let Some(form) = forms.iter().find(|form| form.has_type_of(node)) {
                    form.check(place, node, findings);
                }
            }
            Self::Checked(form, test) => {
                let before = findings.len();
                form.check(place, node, findings);
                if findings.len() == before
                    && let Err(fault) = test(node)
                {
                    findings.push(at(place, fault));
                }
            }
            _ => {}
        }
    }

    fn has_type_of(&self, node: &Node) -> bool {
        match (self, &node.shape) {
            (Self::Any, _) | (Self::Null, Shape::Null) | (Self::List(_), Shape::List(_)) => true,
            (Self::Record(_) | Self::Object(_), Shape::Map(_)) => true,
            (Self::Text | Self::TextThat(..) | Self::Word(_), Shape::Scalar { plain, .. }) => !plain,
            (Self::Flag, Shape::Scalar { text, plain: true }) => text.parse::<bool>().is_ok(),
            (Self::Number | Self::WholeNumber, Shape::Scalar { text, plain: true }) => text.parse::<f64>().is_ok(),
            (Self::Either(forms), _) => forms.iter().any(|form| form.has_type_of(node)),
            (Self::Checked(form, _), _) => form.has_type_of(node),
            _ => false,
        }
    }

    fn takes_scalar(&self, node: &Node) -> bool {
        let Shape::Scalar { text, .. } = &node.shape else { return true };
        match self {
            Self::TextThat(test, _) => test(text),
            Self::Word(words) => words.contains(&text.as_str()),
            Self::WholeNumber => text.parse::<f64>().is_ok_and(|number| number >= 0.0 && number.fract() == 0.0),
            _ => true,
        }
    }

    fn wanted(&self) -> String {
        match self {
            Self::Any => "a value".to_owned(),
            Self::Null => "`null`".to_owned(),
            Self::Text => "text in quotes".to_owned(),
            Self::TextThat(_, wanted) => (*wanted).to_owned(),
            Self::Word(words) => quoted(*words, "or"),
            Self::Flag => "`true` or `false`, without quotes".to_owned(),
            Self::Number => "a number, without quotes".to_owned(),
            Self::WholeNumber => "a whole number, without quotes".to_owned(),
            Self::List(_) => "a list".to_owned(),
            Self::Record(_) | Self::Object(_) => "a map".to_owned(),
            Self::Either(forms) => series(forms.iter().map(Self::wanted), "or"),
            Self::Checked(form, _) => form.wanted(),
        }
    }
}

impl Object {
    fn check(&self, place: &str, node: &Node, findings: &mut Vec<Finding>) {
        for (key, form) in self.required {
            if node.get(key).is_none() {
                let fault = Finding::new(Rule::InvalidValue, &node.span.first_line(), format!("`{key}` is missing"));
                findings.push(at(place, fault.help(format!("add `\"{key}\"`, with {}", form.wanted()))));
            }
        }
        let known = self.required.iter().chain(self.optional);
        for Entry { key, node } in node.map().unwrap_or_default() {
            if let Some((_, form)) = known.clone().find(|(name, _)| *name == key.value) {
                form.check(&format!("{place}.{}", key.value), node, findings);
            } else if self.is_closed {
                let fault = Finding::new(Rule::InvalidValue, &key.span, format!("there is no key `{}`", key.value));
                findings.push(at(place, fault.help(choose_from(&key.value, known.clone().map(|(name, _)| *name)))));
            }
        }
    }
}

fn at(place: &str, fault: Finding) -> Finding {
    fault.about(place, &fault.span)
}

pub fn is_url(text: &str) -> bool {
    let Some((scheme, rest)) = text.split_once(':') else { return false };
    scheme.starts_with(|c: char| c.is_ascii_alphabetic())
        && scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
        && !rest.trim_start_matches('/').is_empty()
}

/// A key that people put into JSON for want of comments. It says nothing to a host.
pub fn is_note(key: &str) -> bool {
    matches!(key, "id" | "comment" | "$comment") || key.starts_with(['_', '#']) || key.starts_with("//")
}

/// The finding for a fault whose meaning is plain, so that the build does not have it.
pub fn mended(span: &Span, fault: impl Into<String>, help: impl Into<String>) -> Finding {
    Finding::new(Rule::RejectedSource, span, fault.into()).help(help)
}
