//! The values of `marketplace.json`.

use std::collections::{HashMap, HashSet};

use super::manifest::PERSON;
use super::{JsonForm, Object, SOME_TEXT, TEXT_BY_KEY, TEXTS};
use crate::base::words::choose_from;
use crate::diagnostics::{Finding, Rule};
use crate::syntax::tree::Node;

/// The keys of the catalogue itself.
pub const KEYS: [(&str, JsonForm); 10] = [
    ("$schema", JsonForm::Text),
    ("name", SOME_TEXT),
    ("owner", PERSON),
    ("description", JsonForm::Text),
    ("version", JsonForm::Text),
    ("metadata", METADATA),
    ("renames", JsonForm::Record(&JsonForm::Either(&[JsonForm::Text, JsonForm::Null]))),
    ("allowCrossMarketplaceDependenciesOn", TEXTS),
    ("forceRemoveDeletedPlugins", JsonForm::Flag),
    ("plugins", JsonForm::List(&JsonForm::Any)),
];

/// The keys of an entry that are no key of a plugin's manifest.
pub const ENTRY_KEYS: [(&str, JsonForm); 7] = [
    ("source", JsonForm::Either(&[JsonForm::Text, JsonForm::Record(&JsonForm::Any)])),
    ("category", JsonForm::Text),
    ("tags", TEXTS),
    ("strict", JsonForm::Flag),
    ("relevance", RELEVANCE),
    ("headers", TEXT_BY_KEY),
    ("headersHelper", JsonForm::Text),
];

const METADATA: JsonForm = JsonForm::Object(&Object {
    required: &[],
    optional: &[("version", JsonForm::Text), ("description", JsonForm::Text)],
    is_closed: false,
});

const SIGNALS: JsonForm = JsonForm::Object(&Object {
    required: &[],
    optional: &[
        ("cli", TEXTS),
        ("hosts", TEXTS),
        ("filesRead", TEXTS),
        ("cwd", TEXTS),
        ("manifestDeps", JsonForm::List(&TEXT_BY_KEY)),
    ],
    is_closed: false,
});
const RELEVANCE: JsonForm = JsonForm::Object(&Object {
    required: &[],
    optional: &[("topic", JsonForm::Text), ("signals", JsonForm::Checked(&SIGNALS, has_a_signal))],
    is_closed: false,
});

/// Of renames. It also ends a circle.
const LONGEST_CHAIN: usize = 100;

const REVISION: &[(&str, JsonForm)] =
    &[("ref", JsonForm::Text), ("sha", JsonForm::TextThat(is_commit, "a commit's 40 lower-case digits"))];

const fn remote(
    required: &'static [(&'static str, JsonForm)],
    optional: &'static [(&'static str, JsonForm)],
) -> Object {
    Object { required, optional, is_closed: false }
}

/// Each kind of remote source, by the word under its own key `source`.
const REMOTES: [(&str, JsonForm); 6] = [
    ("github", JsonForm::Object(&remote(&[("repo", JsonForm::Text)], REVISION))),
    ("url", JsonForm::Object(&remote(&[("url", JsonForm::Text)], REVISION))),
    ("git-subdir", JsonForm::Object(&remote(&[("url", JsonForm::Text), ("path", SOME_TEXT)], REVISION))),
    (
        "npm",
        JsonForm::Object(&remote(
            &[("package", JsonForm::Text)],
            &[("version", JsonForm::Text), ("registry", JsonForm::Text)],
        )),
    ),
    (
        "archive",
        JsonForm::Object(&remote(
            &[("url", JsonForm::TextThat(|url| url.starts_with("https://"), "an `https://` URL"))],
            &[("sha256", JsonForm::TextThat(is_digest, "64 hexadecimal digits"))],
        )),
    ),
    ("command", JsonForm::Object(&remote(&[("command", SOME_TEXT)], &[("mode", JsonForm::Word(&["copy", "link"]))]))),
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
