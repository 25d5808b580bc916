//! The values of `marketplace.json`.

use std::collections::{HashMap, HashSet};

use super::manifest::PERSON;
use super::{Form, Object, SOME_TEXT, TEXT_BY_KEY, TEXTS};
use crate::base::words::choose_from;
use crate::diagnostics::{Finding, Rule};
use crate::syntax::tree::Node;

/// The keys of the catalogue itself.
pub const KEYS: [(&str, Form); 10] = [
    ("$schema", Form::Text),
    ("name", SOME_TEXT),
    ("owner", PERSON),
    ("description", Form::Text),
    ("version", Form::Text),
    ("metadata", METADATA),
    ("renames", Form::Record(&Form::Either(&[Form::Text, Form::Null]))),
    ("allowCrossMarketplaceDependenciesOn", TEXTS),
    ("forceRemoveDeletedPlugins", Form::Flag),
    ("plugins", Form::List(&Form::Any)),
];

/// The keys of an entry that are no key of a plugin's manifest.
pub const ENTRY_KEYS: [(&str, Form); 7] = [
    ("source", Form::Either(&[Form::Text, Form::Record(&Form::Any)])),
    ("category", Form::Text),
    ("tags", TEXTS),
    ("strict", Form::Flag),
    ("relevance", RELEVANCE),
    ("headers", TEXT_BY_KEY),
    ("headersHelper", Form::Text),
];

const METADATA: Form = Form::Object(&Object {
    required: &[],
    optional: &[("version", Form::Text), ("description", Form::Text)],
    is_closed: false,
});

const SIGNALS: Form = Form::Object(&Object {
    required: &[],
    optional: &[
        ("cli", TEXTS),
        ("hosts", TEXTS),
        ("filesRead", TEXTS),
        ("cwd", TEXTS),
        ("manifestDeps", Form::List(&TEXT_BY_KEY)),
    ],
    is_closed: false,
});
const RELEVANCE: Form = Form::Object(&Object {
    required: &[],
    optional: &[("topic", Form::Text), ("signals", Form::Checked(&SIGNALS, has_a_signal))],
    is_closed: false,
});

/// Of renames. It also ends a circle.
const LONGEST_CHAIN: usize = 100;

const REVISION: &[(&str, Form)] =
    &[("ref", Form::Text), ("sha", Form::TextThat(is_commit, "a commit's 40 lower-case digits"))];

const fn remote(required: &'static [(&'static str, Form)], optional: &'static [(&'static str, Form)]) -> Object {
    Object { required, optional, is_closed: false }
}

/// Each kind of remote source, by the word under its own key `source`.
const REMOTES: [(&str, Form); 6] = [
    ("github", Form::Object(&remote(&[("repo", Form::Text)], REVISION))),
    ("url", Form::Object(&remote(&[("url", Form::Text)], REVISION))),
    ("git-subdir", Form::Object(&remote(&[("url", Form::Text), ("path", SOME_TEXT)], REVISION))),
    ("npm", Form::Object(&remote(&[("package", Form::Text)], &[("version", Form::Text), ("registry", Form::Text)]))),
    (
        "archive",
        Form::Object(&remote(
            &[("url", Form::TextThat(|url| url.starts_with("https://"), "an `https://` URL"))],
            &[("sha256", Form::TextThat(is_digest, "64 hexadecimal digits"))],
        )),
    ),
    ("command", Form::Object(&remote(&[("command", SOME_TEXT)], &[("mode", Form::Word(&["copy", "link"]))]))),
];

pub fn check_remote(source: &Node, findings: &mut Vec<Finding>) {
    let kind = source.get("source").and_then(|kind| kind.text().ok()).unwrap_or_default();
    if let Some((_, form)) = REMOTES.iter().find(|(name, _)| *name == kind) {
        return form.check("source", source, findings);
    }
    let span = source.get("source").map_or_else(|| source.span.first_line(), |kind| kind.span.clone());
    let finding = Finding::new(Rule::InvalidValue, &span, format!("there is no kind of source `{kind}`"));
    findings.push(finding.help(choose_from(kind, REMOTES.iter().map(|(name, _)| *name))));
}

/// Each old name has to lead to a listed plugin or to `null`, through other old names if need be.
pub fn check_renames(catalogue: &Node, findings: &mut Vec<Finding>) {
    let Some(renames) = catalogue.get("renames").and_then(|it| it.map().ok()) else { return };
    let plugins = catalogue.get("plugins").map_or(&[][..], Node::one_or_more);
    let listed: HashSet<_> = plugins.iter().filter_map(|entry| entry.get("name")?.text().ok()).collect();
    let new_names: HashMap<_, _> = renames.iter().map(|it| (it.key.value.as_str(), it.node.text().ok())).collect();
    let leads_somewhere = |old: &str| {
        let mut name = old;
        for _ in 0..LONGEST_CHAIN {
            match new_names.get(name) {
                Some(Some(new)) if !listed.contains(new) => name = new,
                Some(_) => return true,
                None => return false,
            }
        }
        false
    };
    for rename in renames.iter().filter(|rename| !leads_somewhere(&rename.key.value)) {
        let message = format!("the new name of `{}` is no plugin of this marketplace", rename.key.value);
        let finding = Finding::new(Rule::InvalidValue, &rename.node.span, message);
        findings.push(finding.help("name a listed plugin, or write `null` for one that is gone").waivable());
    }
}

fn is_commit(text: &str) -> bool {
    text.len() == 40 && text.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'))
}

fn is_digest(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|digit| digit.is_ascii_hexdigit())
}

fn has_a_signal(signals: &Node) -> Result<(), Finding> {
    if signals.map()?.iter().any(|signal| signal.node.list().is_ok_and(|list| !list.is_empty())) {
        return Ok(());
    }
    Err(Finding::new(Rule::InvalidValue, &signals.span, "there is no signal")
        .help("list something under `cli`, `hosts`, `filesRead`, `manifestDeps` or `cwd`"))
}
