//! The hook that starts the guard in a project's own `settings.json`. It is arcus's, and no hook of the source.

use std::sync::Arc;

use crate::base::span::Span;
use crate::ir::GuardSlot;
use crate::syntax::tree::{Node, Shape};

/// From the project's root. It has no name in it, since the name of a project's folder differs from clone to clone.
pub const IN_PLACE_GUARD: &str = ".arcus/guard.cjs";

/// The keys that lead to the list which the hook is in.
const KEYS: [&str; 2] = ["hooks", "PreToolUse"];

fn is_guard(group: &Node) -> bool {
    group.span.text().contains(IN_PLACE_GUARD)
}

/// `path` is where the file lies, or would.
pub fn find(settings: Option<&Node>, path: &str) -> GuardSlot {
    let Some(top) = settings else {
        let (before, after) = ("{\n  \"hooks\": {\n    \"PreToolUse\": [\n      ", "\n    ]\n  }\n}\n");
        return empty(Span::path_only(path), before, after.to_owned());
    };
    let is_off = top.get("disableAllHooks").is_some_and(|flag| flag.flag().unwrap_or(false));
    let events = top.get(KEYS[0]);
    let list = events.and_then(|events| events.get(KEYS[1]));
    let groups = list.and_then(|list| list.list().ok()).unwrap_or_default();
    if let Some(at) = groups.iter().position(is_guard) {
        let span = &groups[at].span;
        // One comma goes with it.
        let range = match (groups.get(at + 1), groups[..at].last()) {
            (Some(next), _) => span.range.start..next.span.range.start,
            (None, Some(last)) => last.span.range.end..span.range.end,
            (None, None) => span.range.clone(),
        };
        let present = Some(groups[at].to_json());
        return GuardSlot { present, removal: span.at(range), is_off, ..empty(span.clone(), "", String::new()) };
    }
    let (parent, before, after) = match (list, events) {
        (Some(list), _) => (list, "\n      ", ""),
        (None, Some(events)) => (events, "\n    \"PreToolUse\": [\n      ", "\n    ]"),
        (None, None) => (top, "\n  \"hooks\": {\n    \"PreToolUse\": [\n      ", "\n    ]\n  }"),
    };
    let has_more = !groups.is_empty() || parent.map().is_ok_and(|entries| !entries.is_empty());
    // It goes right behind the opening bracket.
    let slot = empty(parent.span.part(1..1), before, format!("{after}{}", if has_more { "," } else { "\n" }));
    GuardSlot { is_off, ..slot }
}

fn empty(span: Span, before: &str, after: String) -> GuardSlot {
    GuardSlot { present: None, removal: span.clone(), span, before: before.to_owned(), after, is_off: false }
}

/// Takes the guard's hook out of the value of `hooks`.
pub fn remove(events: &mut Node) {
    let Shape::Map(entries) = &mut events.shape else { return };
    for entry in Arc::make_mut(entries).iter_mut().filter(|entry| entry.key.value == KEYS[1]) {
        if let Shape::List(groups) = &mut entry.node.shape {
            *groups = groups.iter().filter(|group| !is_guard(group)).cloned().collect();
        }
    }
}
