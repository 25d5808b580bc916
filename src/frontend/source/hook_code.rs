//! Reads the code that hooks start, for the replies that it gives and the keys of the payload that it reads.
//!
//! It goes by words and knows no language, so the adapter has to fail safe for what is missed here.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use regex::Regex;

use super::code;
use super::libraries::Libraries;
use crate::base::error::Result;
use crate::base::files::FileSystem;
use crate::base::span::Span;
use crate::ir::Plugin;
use crate::ir::features::{Feature, PayloadKey, Reliance, Reply};
use crate::ir::hooks::{Command, Hook, is_in_comment};

pub fn read(files: &dyn FileSystem, plugin: &mut Plugin) -> Result<()> {
    if plugin.all_hooks().next().is_none() {
        return Ok(());
    }
    let commands = plugin.all_hooks().flat_map(|hook| &hook.command);
    for path in commands.flat_map(|command| command.possible_paths()).collect::<BTreeSet<_>>() {
        let Some(script) = plugin.resource(&path) else { continue };
        let code = Span::file(plugin.shown_path(&path), code::text(files, &script.on_disk)?);
        plugin.inventory.hook_scripts.insert(path, code);
    }
    let mut reader = CodeReader { plugin, libraries: Libraries::new(files, plugin), patterns: BTreeMap::new() };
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
    /// Each is compiled when some code first has its feature's word.
    patterns: BTreeMap<String, Option<Regex>>,
}

impl<'a> CodeReader<'a> {
    fn reliances(&mut self, hook: &'a Hook) -> Result<Vec<Reliance>> {
        let event = hook.event.value;
        let own = self.plugin.code_of(hook);
        let others = self.plugin.all_hooks().filter(|other| other.event.value != event);
        let shared = others.flat_map(|other| self.plugin.code_of(other)).collect_vec();
        let paths = hook.command.iter().flat_map(Command::possible_paths);
        let libraries = self.libraries.of(paths.filter_map(|path| self.plugin.resource(&path)).collect())?;

        let mut reliances = Vec::new();
        for feature in Feature::all().filter(|feature| feature.is_of(event)) {
            // A library has much that a hook never reaches, so only what matters most is looked for there.
            let libraries = if feature.bears_on_safety() { &libraries[..] } else { &[] };
            let mut pieces = own.iter().copied().chain(libraries);
            let Some(span) = pieces.find_map(|piece| self.find(feature, piece)) else { continue };
            let is_in = |pieces: &[&Span]| pieces.iter().any(|piece| piece.contains(&span));
            reliances.push(Reliance { feature, is_sure: is_in(&own) && !is_in(&shared), span });
        }
        Ok(reliances)
    }

    fn find(&mut self, feature: Feature, code: &Span) -> Option<Span> {
        let Sign { words, pattern } = sign(feature);
        if !words.iter().any(|word| code.text().contains(word.as_str())) {
            return None;
        }
        let pattern = self.patterns.entry(pattern).or_insert_with_key(|pattern| Regex::new(pattern).ok()).as_ref()?;
        let found = pattern.find_iter(code.text()).find(|found| !is_in_comment(code.text(), found.start()))?;
        Some(code.part(found.range()))
    }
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
        r"\.{key}\b|[\[(,]\s*{quoted}\s*[\]),]|\b(?:grep|sed|awk)\b.*\b{key}\b|\{{[^{{}}]*\b{key}\b[^{{}}]*\}}\s*=[^=]"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shows(feature: Feature, code: &str) -> bool {
        let Sign { words, pattern } = sign(feature);
        Regex::new(&pattern).unwrap().is_match(code) && words.iter().any(|word| code.contains(word.as_str()))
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
