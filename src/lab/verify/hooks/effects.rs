//! Holds what came of a hook in a build against what came of it in the source: how it ended, and its context.

use std::collections::HashSet;

use crate::lab::verify::marks::Firing;
use crate::lab::verify::report::{Aspect, ItemReport};

/// The status with which a hook refuses.
const REFUSAL: u8 = 2;
/// Shells and Python end with that status too when their script is missing or malformed, and then say one of these.
const CRASH_WORDS: [&str; 4] = ["no such file", "can't open", "cannot open", "syntax error"];

#[derive(Clone, Copy, Debug, PartialEq)]
enum End {
    Succeeded,
    Refused,
    Crashed(u8),
}

fn end_of(firing: &Firing) -> Option<End> {
    let errors = firing.errors.to_lowercase();
    Some(match firing.status? {
        0 if firing.answer.refuses() => End::Refused,
        0 => End::Succeeded,
        REFUSAL if !CRASH_WORDS.iter().any(|words| errors.contains(words)) => End::Refused,
        status => End::Crashed(status),
    })
}

/// Both are of one hook, so only the tool can set them apart.
fn is_same_occasion(one: &Firing, other: &Firing) -> bool {
    one.payload["tool_name"] == other.payload["tool_name"]
}

/// `source` is empty where the source was not seen to start the hook.
pub fn compare_ends(built: &[Firing], source: &[Firing], report: &mut ItemReport) {
    for firing in built {
        let Some(end) = end_of(firing) else {
            report.unobserved(Aspect::Fires, "fires, and was not seen to finish");
            continue;
        };
        let expected: Vec<End> = source.iter().filter(|it| is_same_occasion(it, firing)).filter_map(end_of).collect();
        let crashes_in_source = expected.iter().any(|end| matches!(end, End::Crashed(_)));
        let (check, message) = match end {
            End::Crashed(126 | 127) => (Aspect::Fires, "fires, and the shell cannot start its command".to_owned()),
            End::Crashed(status) if crashes_in_source => {
                report.unobserved(Aspect::Status, format!("fails with status {status}, and the source fails here too"));
                continue;
            }
            End::Crashed(status) if expected.is_empty() => (Aspect::Status, format!("fails with status {status}")),
            End::Crashed(status) => (Aspect::Status, format!("fails with status {status}, and works in the source")),
            _ if expected.is_empty() || expected.contains(&end) || crashes_in_source => continue,
            End::Refused => (Aspect::Status, "refuses what it lets through in the source".to_owned()),
            End::Succeeded => (Aspect::Status, "lets through what it refuses in the source".to_owned()),
        };
        report.mismatch_with_output(check, message, &firing.errors);
    }
}

pub fn compare_context(built: &[Firing], source: &[Firing], report: &mut ItemReport) {
    for expected in source.iter().filter(|firing| firing.reached_model) {
        // One that did not fire or did not succeed has been reported for that.
        let alike: Vec<_> = built.iter().filter(|it| it.status == Some(0) && is_same_occasion(it, expected)).collect();
        let Some(firing) = alike.iter().find(|it| it.reached_model).or(alike.first()) else { continue };
        let message = if firing.answer.context().is_empty() {
            "gives the model no context, and does in the source"
        } else if !firing.reached_model {
            "gives context that does not reach the model, as it does from the source"
        } else if !keeps_most_words(expected.answer.context(), firing.answer.context()) {
            "gives the model less than half of the context that it gives in the source"
        } else {
            continue;
        };
        report.mismatch_with_output(Aspect::Context, message, &firing.errors);
    }
}

/// The texts need not be equal, since a hook may name its host, a path or the time.
fn keeps_most_words(source: &str, built: &str) -> bool {
    let expected = plain_words(source);
    expected.intersection(&plain_words(built)).count() * 2 >= expected.len()
}

fn plain_words(text: &str) -> HashSet<&str> {
    let words = text.split_whitespace().map(|word| word.trim_matches(|c: char| c.is_ascii_punctuation()));
    words.filter(|word| !word.is_empty() && word.chars().all(char::is_alphabetic)).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::lab::harness::answer::Answer;
    use crate::lab::verify::report::{ItemStatus, PartKind};

    fn ended(status: u8, output: &str, errors: &str) -> Firing {
        let (payload, answer) = (json!({"tool_name": "Bash"}), Answer::parse(output));
        Firing {
            payload,
            status: Some(status),
            reached_model: !answer.context().is_empty(),
            answer,
            errors: errors.into(),
        }
    }

    fn standing(built: Firing, source: &[Firing]) -> ItemStatus {
        let (built, mut report) = ([built], ItemReport::new(PartKind::Hook, "hook"));
        compare_ends(&built, source, &mut report);
        compare_context(&built, source, &mut report);
        report.status
    }

    #[test]
    fn a_crash_fails_unless_the_source_crashes_too() {
        assert_eq!(standing(ended(1, "", ""), &[ended(0, "", "")]), ItemStatus::Mismatched);
        assert_eq!(standing(ended(1, "", ""), &[]), ItemStatus::Mismatched);
        assert_eq!(standing(ended(1, "", ""), &[ended(1, "", "")]), ItemStatus::Partial);
        assert_eq!(standing(ended(0, "", ""), &[ended(1, "", "")]), ItemStatus::Ok);
    }

    #[test]
    fn a_missing_script_is_no_refusal() {
        let missing = || ended(2, "", "python3: can't open file 'guard.py'");
        assert_eq!(standing(missing(), &[ended(2, "", "Not that.")]), ItemStatus::Mismatched);
        assert_eq!(standing(missing(), &[]), ItemStatus::Mismatched);
        assert_eq!(standing(ended(2, "", "Not that."), &[]), ItemStatus::Ok);
    }

    #[test]
    fn a_guard_has_to_decide_as_in_the_source() {
        let denies = || ended(0, r#"{"hookSpecificOutput": {"permissionDecision": "deny"}}"#, "");
        assert_eq!(standing(ended(0, "", ""), &[denies()]), ItemStatus::Mismatched);
        assert_eq!(standing(denies(), &[ended(0, "", "")]), ItemStatus::Mismatched);
        assert_eq!(standing(ended(2, "", ""), &[denies()]), ItemStatus::Ok);
        let for_another_tool = Firing { payload: json!({"tool_name": "Read"}), ..ended(0, "", "") };
        assert_eq!(standing(for_another_tool, &[denies()]), ItemStatus::Ok);
    }

    #[test]
    fn context_may_vary_and_may_not_be_lost() {
        let source = [ended(0, "Rules at 10:15 in /a/b: always write the test first", "")];
        assert_eq!(
            standing(ended(0, "Rules at 10:16 in /c: always write the test first", ""), &source),
            ItemStatus::Ok
        );
        assert_eq!(standing(ended(0, "Rules at 10:16 in /c:", ""), &source), ItemStatus::Mismatched);
        assert_eq!(standing(ended(0, "", ""), &source), ItemStatus::Mismatched);
        let dropped = Firing { reached_model: false, ..ended(0, source[0].answer.context(), "") };
        assert_eq!(standing(dropped, &source), ItemStatus::Mismatched);
    }
}
