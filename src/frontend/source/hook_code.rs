//! Reads the code that hooks start, for the replies that it gives and the keys of the payload that it reads.
//!
//! It goes by words and knows no language, so the adapter has to fail safe for what is missed here.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

use itertools::Itertools;
use regex::bytes::{Regex, RegexBuilder};

use super::code;
use super::libraries::Libraries;
use crate::base::error::Result;
use crate::base::files::FileSystem;
use crate::base::span::Span;
use crate::ir::Plugin;
use crate::ir::features::{Feature, PayloadKey, Reliance, Reply};
use crate::ir::hooks::{Event, Hook, is_in_comment};

pub fn read(files: &dyn FileSystem, plugin: &mut Plugin) -> Result<()> {
    if plugin.all_hooks().next().is_none() {
        return Ok(());
    }
    let mut paths = Vec::new();
    for hook in plugin.all_hooks() {
        paths.extend(hook.command.iter().flat_map(|it| it.possible_paths()).map(|path| (path, hook.event.value)));
    }
    let mut events = BTreeMap::<_, BTreeSet<_>>::new();
    for (path, event) in paths {
        let Some(script) = plugin.resource(&path) else { continue };
        let shown = plugin.shown_path(&path);
        if !events.contains_key(&shown) {
            let code = Span::file(&shown, code::text(files, &script.on_disk)?);
            plugin.inventory.hook_scripts.insert(path, code);
        }
        events.entry(shown).or_default().insert(event);
    }
    let mut reader = CodeReader {
        plugin,
        libraries: Libraries::new(files, plugin),
        events,
        patterns: BTreeMap::new(),
        found: HashMap::new(),
    };
    let reliances: Vec<_> = plugin.all_hooks().map(|hook| reader.reliances(hook)).try_collect()?;
    let of_items = plugin.items.iter_mut().flat_map(|item| &mut item.hooks);
    for (hook, reliances) in plugin.hooks.iter_mut().chain(of_items).zip(reliances) {
        hook.reliances = reliances;
    }
    Ok(())
}

struct CodeReader<'a> {
    plugin: &'a Plugin,
    libraries: Libraries<'a>,
    /// The events that start each script, by its shown path.
    events: BTreeMap<String, BTreeSet<Event>>,
    /// Each is compiled when some code first has its feature's word.
    patterns: BTreeMap<String, Option<Regex>>,
    /// What each piece of code shows, by its file and its start. Many hooks load the same libraries.
    found: HashMap<(Feature, String, usize), Option<Range<usize>>>,
}

impl<'a> CodeReader<'a> {
    fn reliances(&mut self, hook: &'a Hook) -> Result<Vec<Reliance>> {
        let event = hook.event.value;
        let own = self.plugin.code_of(hook);
        let Some(command) = &hook.command else { return Ok(Vec::new()) };
        let libraries = self.libraries.of(command)?;

        let mut reliances = Vec::new();
        for feature in Feature::all().filter(|feature| feature.is_of(event)) {
            // A library has much that a hook never reaches, so only what matters most is looked for there.
            let libraries = if feature.bears_on_safety() { &libraries[..] } else { &[] };
            let mut pieces = own.iter().copied().chain(libraries);
            let Some(span) = pieces.find_map(|piece| self.find(feature, piece)) else { continue };
            let is_own = own.iter().any(|piece| piece.contains(&span));
            let is_shared = self.events.get(span.path()).is_some_and(|events| events.len() > 1);
            reliances.push(Reliance { feature, is_sure: is_own && !is_shared, span });
        }
        Ok(reliances)
    }

    fn find(&mut self, feature: Feature, code: &Span) -> Option<Span> {
        let key = (feature, code.path().to_owned(), code.range.start);
        if let Some(known) = self.found.get(&key) {
            return known.clone().map(|range| code.part(range));
        }
        let found = self.search(feature, code);
        self.found.insert(key, found.clone());
        found.map(|range| code.part(range))
    }

    fn search(&mut self, feature: Feature, code: &Span) -> Option<Range<usize>> {
        let Sign { words, pattern } = sign(feature);
        if !words.iter().any(|word| code.text().contains(word.as_str())) {
            return None;
        }
        let pattern = self.patterns.entry(pattern).or_insert_with_key(|pattern| compiled(pattern)).as_ref()?;
        let found =
            pattern.find_iter(code.text().as_bytes()).find(|found| !is_in_comment(code.text(), found.start()))?;
        Some(found.range())
    }
}

/// Unicode's classes would make it ten times slower to compile. Every pattern starts and ends with ASCII.
fn compiled(pattern: &str) -> Option<Regex> {
    RegexBuilder::new(pattern).unicode(false).build().ok()
}

/// How code shows that it relies on a feature.
struct Sign {
    /// Code with none of these does not match.
    words: Vec<String>,
    pattern: String,
}

fn sign(feature: Feature) -> Sign {
    let sign = |words: &[&str], pattern: &str| Sign {
        words: words.iter().map(|word| (*word).to_owned()).collect(),
        pattern: pattern.to_owned(),
    };
    let name = feature.name();
    match feature {
        Feature::Reply(Reply::Block) => {
            sign(&["exit", "ecision"], r"\bexit(?:[ (]+|Code\s*=\s*)2\b|permissionDecision\W+deny|\bdecision\W+block")
        }
        Feature::Reply(Reply::Ask | Reply::Allow | Reply::Defer) => {
            sign(&["permissionDecision"], &format!(r"permissionDecision\W+{name}\b"))
        }
        Feature::Reply(Reply::Halt) => sign(&["continue"], r#"\bcontinue[\\"'\]]*\s*[:=]\s*[fF]alse\b"#),
        Feature::Reply(Reply::Output) => sign(&["ToolOutput"], r"\bupdated(?:MCP)?ToolOutput\b"),
        Feature::Reply(_) => sign(&[&name], &format!(r"\b{name}\b")),
        Feature::Key(key) => sign(&[&name], &reading_of(key)),
    }
}

/// A read of a key: as a member, by its name in quotes, or by taking an object apart. A sample or a type is none.
fn reading_of(key: PayloadKey) -> String {
    // Other objects have members with these plain names, so only the payload's usual names count.
    if matches!(key, PayloadKey::Error | PayloadKey::Model | PayloadKey::Effort) {
        let payload = r"\b(?:\w*[iI]nput|\w*[dD]ata|payload|event)";
        return format!(r#"(?:{payload}\??\.|\bjq\b[^|\n]*["' ]\.){key}\b|{payload}(?:\[|\.get\()["']{key}["']"#);
    }
    let quoted = format!(r#"\\?["']{key}\\?["']"#);
    format!(
        r"\.{key}\b|[\[(,]\s*{quoted}\s*[\]),]|{quoted}\s+(?:not )?in\b|\*\W*{key}\W*\*|\b(?:grep|sed|awk)\b.*\b{key}\b|\{{[^{{}}]*\b{key}\b[^{{}}]*\}}\s*=[^=]"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shows(feature: Feature, code: &str) -> bool {
        let Sign { words, pattern } = sign(feature);
        compiled(&pattern).unwrap().is_match(code.as_bytes()) && words.iter().any(|word| code.contains(word.as_str()))
    }

    #[test]
    fn a_key_counts_where_it_is_read() {
        let agent = Feature::Key(PayloadKey::AgentType);
        for code in [
            "jq -r '.agent_type // empty'",
            "data.get('agent_type', '')",
            r#"payload["agent_type"]"#,
            "const { cwd, agent_type: agent } = JSON.parse(text)",
            r#"grep -q '"agent_type":"kit:a"'"#,
            r#"field(input, "agent_type")"#,
            "if 'agent_type' in data:",
            "[[ $(cat) == *agent_type* ]]",
        ] {
            assert!(shows(agent, code), "{code}");
        }
        for code in ["input.subagent_type", r#"Input: {"cwd": "/", "agent_type": "a"}"#, "agent_type?: string;"] {
            assert!(!shows(agent, code), "{code}");
        }
        let error = Feature::Key(PayloadKey::Error);
        assert!(shows(error, "jq -r .error") && shows(error, "hook_input.get('error')"));
        assert!(!shows(error, "console.error(a)") && !shows(error, "result['error']"));
    }

    #[test]
    fn a_reply_counts_in_each_language() {
        let halt = Feature::Reply(Reply::Halt);
        for code in
            [r#"{\"continue\":false}"#, "{'continue': False}", "out.continue = false", r#"a["continue"] = False"#]
        {
            assert!(shows(halt, code), "{code}");
        }
        assert!(!shows(halt, r#"{"continue": true}"#) && !shows(halt, "should_continue = False"));
    }
}
