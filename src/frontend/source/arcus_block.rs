//! The `arcus:` key of a definition. Every later release has to read what this reads.

use super::fields::about_key;
use crate::base::paths::folder_of;
use crate::base::span::Spanned;
use crate::base::words::choose_from;
use crate::diagnostics::{Finding, Rule, Sink, WaiverFiles};
use crate::frontend::config;
use crate::ir::{Item, Kind, NativeField};
use crate::syntax::tree::{Entry, Node};

pub const KEY: &str = "arcus";
pub const GLOSSARY: &str = "glossary";
pub const OWN_KEYS: [&str; 4] = ["read-only", "hosts", "waive", GLOSSARY];

pub fn apply(block: &Entry, item: &mut Item, findings: &mut Vec<Finding>) {
    let entries = findings.ok(block.node.map().map_err(|fault| about_key(fault, block)));
    for entry in entries.unwrap_or_default() {
        let result = match entry.key.value.as_str() {
            "read-only" => read_only(entry, item),
            "hosts" => hosts(&entry.node).map(|hosts| item.hosts = Some(hosts)),
            GLOSSARY => entry.node.flag().map(|wanted| item.has_glossary = wanted),
            "waive" => waivers(&entry.node, item, findings),
            // Any other map is for a host. Which hosts exist is not known here.
            key => match entry.node.map() {
                Ok(fields) => {
                    item.native.extend(fields.iter().map(|field| native_field(entry, field)));
                    continue;
                }
                Err(_) => {
                    let help = format!("{}; a host's own fields go in a map under its id", choose_from(key, OWN_KEYS));
                    let message = format!("unknown key `{key}` in the `arcus:` block");
                    findings.push(Finding::new(Rule::UnknownField, &entry.key.span, message).help(help));
                    continue;
                }
            },
        };
        findings.ok(result.map_err(|fault| about_key(fault, entry)));
    }
}

fn hosts(node: &Node) -> Result<Vec<Spanned<String>>, Finding> {
    let hosts = node.words()?;
    if hosts.is_empty() {
        return Err(Finding::new(Rule::InvalidValue, &node.span, "it names no host")
            .help("name one, or leave the file out with `exclude`"));
    }
    Ok(hosts)
}

fn read_only(entry: &Entry, item: &mut Item) -> Result<(), Finding> {
    if item.kind != Kind::Agent {
        return Err(Finding::new(Rule::InvalidValue, &entry.key.span, "only an agent has tools of its own")
            .help("give the work to a read-only agent"));
    }
    item.read_only = entry.node.flag()?.then(|| entry.span());
    Ok(())
}

fn waivers(node: &Node, item: &mut Item, findings: &mut Vec<Finding>) -> Result<(), Finding> {
    let path = item.file.path();
    // A skill's waiver covers its files too.
    let own = if item.folder().is_some() { folder_of(path) } else { path }.to_owned();
    for Entry { key, node } in node.map()? {
        let waiver = config::waiver(key, node.text().unwrap_or_default(), WaiverFiles::Own(own.clone()));
        item.waivers.extend(findings.ok(waiver));
    }
    Ok(())
}

fn native_field(host: &Entry, field: &Entry) -> NativeField {
    let value = Spanned { value: field.node.to_json(), span: field.span() };
    NativeField { host: host.key.clone(), key: field.key.clone(), value }
}
