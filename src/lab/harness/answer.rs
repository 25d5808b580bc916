//! What a hook printed, and the part of it that a host may hear without the run changing its course.

use std::path::Path;
use std::{fs, io};

use serde_json::{Value, json};

/// Where hosts look for text for the model, as JSON pointers.
const CONTEXT_PLACES: [&str; 3] =
    ["/hookSpecificOutput/additionalContext", "/additionalContext", "/additional_context"];

/// The standard output of a hook.
pub enum Answer {
    Text(String),
    Json(Value),
}

impl Answer {
    /// The files beside `mark` hold what came of one start of a hook.
    pub fn beside(mark: &Path) -> Self {
        Self::parse(&String::from_utf8_lossy(&fs::read(mark.with_extension("output")).unwrap_or_default()))
    }

    pub fn parse(output: &str) -> Self {
        match serde_json::from_str(output) {
            Ok(object @ Value::Object(_)) => Self::Json(object),
            _ => Self::Text(output.trim().to_owned()),
        }
    }

    /// The text that it offers to the model. It is empty if there is none.
    pub fn context(&self) -> &str {
        let object = match self {
            Self::Text(text) => return text,
            Self::Json(object) => object,
        };
        CONTEXT_PLACES.iter().find_map(|place| context_at(object, place)).unwrap_or_default()
    }

    pub fn refuses(&self) -> bool {
        let Self::Json(object) = self else { return false };
        object["hookSpecificOutput"]["permissionDecision"] == "deny"
            || object["permissionDecision"] == "deny"
            || object["decision"] == "block"
            || object["continue"] == false
    }

    /// The context alone, in the places where the hook put it, with `label` in front.
    fn labelled_context(&self, label: &str) -> Option<String> {
        if self.context().is_empty() {
            return None;
        }
        let object = match self {
            Self::Text(text) => return Some(format!("{label} {text}")),
            Self::Json(object) => object,
        };
        let mut kept = json!({});
        for place in CONTEXT_PLACES {
            let Some(text) = context_at(object, place) else { continue };
            let mut slot = &mut kept;
            for key in place.split('/').skip(1) {
                slot = &mut slot[key];
            }
            *slot = format!("{label} {text}").into();
        }
        if let Some(event) = object.pointer("/hookSpecificOutput/hookEventName") {
            kept["hookSpecificOutput"]["hookEventName"] = event.clone();
        }
        Some(kept.to_string())
    }
}

fn context_at<'a>(object: &'a Value, place: &str) -> Option<&'a str> {
    object.pointer(place)?.as_str().filter(|text| !text.trim().is_empty())
}

/// The name of a mark is unique, so a request that holds it shows that this very answer reached the model.
pub fn label(mark: &Path) -> String {
    mark.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Passes on the context of a hook, and none of its decisions: a denial would keep the later events from occurring.
pub fn relay(mark: &Path, mut host: impl io::Write) -> io::Result<()> {
    match Answer::beside(mark).labelled_context(&label(mark)) {
        Some(text) => writeln!(host, "{text}"),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn relayed(output: &str) -> Option<String> {
        Answer::parse(output).labelled_context("L")
    }

    #[test]
    fn context_keeps_its_place_and_loses_every_decision() {
        assert_eq!(relayed("Hello\n").unwrap(), "L Hello");
        assert_eq!(
            relayed(r#"{"additionalContext": "Hi", "continue": false}"#).unwrap(),
            r#"{"additionalContext":"L Hi"}"#
        );
        let nested = json!({"hookSpecificOutput":
            {"hookEventName": "PreToolUse", "permissionDecision": "deny", "additionalContext": "Hi"}});
        assert_eq!(
            relayed(&nested.to_string()).unwrap(),
            r#"{"hookSpecificOutput":{"additionalContext":"L Hi","hookEventName":"PreToolUse"}}"#
        );
    }

    #[test]
    fn an_answer_without_context_is_not_passed_on() {
        for output in ["", " \n", "{}", r#"{"decision": "block"}"#, r#"{"hookSpecificOutput": 3}"#] {
            assert_eq!(relayed(output), None, "{output}");
        }
    }
}
