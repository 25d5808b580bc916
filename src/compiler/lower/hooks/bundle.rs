//! Joins the JavaScript modules of the adapter or the guard into the one file that a host runs.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::base::paths::{folder_of, relative};
use crate::compiler::lower::Unit;
use crate::hosts::hooks::EntryPoint;
use crate::ir::Scope;
use crate::syntax::emit::{self, Content};

const SHARED: [&str; 4] = [
    include_str!("adapter/plan.js"),
    include_str!("adapter/calls.js"),
    include_str!("adapter/shell.js"),
    include_str!("adapter/patterns.js"),
];
const OF_COMMANDS: &str = include_str!("adapter/exchange.js");

/// The modules of one script, besides those that all have.
pub struct Modules {
    pub common: &'static [&'static str],
    pub for_command: &'static [&'static str],
    pub for_module: &'static [&'static str],
}

impl Modules {
    pub const NONE: Self = Self { common: &[], for_command: &[], for_module: &[] };
}

/// The script at `path`. `hosts` are those of its plan.
pub fn script(unit: Unit, path: &str, modules: &[&Modules], entry: EntryPoint, hosts: Vec<Value>) -> Content {
    let plan = json!({
        "plugin": unit.plugin.name,
        "output": relative(folder_of(path), ""),
        "root": unit.plugin_root(),
        "inProject": unit.target.scope() == Scope::Project,
        "hosts": hosts,
    });
    let mut all = SHARED.to_vec();
    all.extend((entry == EntryPoint::Command).then_some(OF_COMMANDS));
    all.extend(modules.iter().flat_map(|it| it.common));
    all.extend(modules.iter().flat_map(|it| if entry == EntryPoint::Command { it.for_command } else { it.for_module }));
    let code = if entry == EntryPoint::Command { as_commonjs(&join(&all)) } else { join(&all) };
    Content::Text(emit::script(&code, &plan))
}

/// One module from several: they share a scope, so what they import from each other is there already.
fn join(modules: &[&str]) -> String {
    let mut imports = BTreeSet::new();
    let mut code = Vec::new();
    for line in modules.iter().flat_map(|module| module.lines().chain([""])) {
        if line.starts_with("import ") || line.starts_with("/** @import ") {
            if !line.contains(r#" from "."#) {
                imports.insert(line);
            }
        } else if line.starts_with("export default") {
            code.push(line);
        } else {
            // A host that loads the file calls every export as a plugin.
            code.push(line.strip_prefix("export ").unwrap_or(line));
        }
    }
    // The first two lines say that the file is generated.
    code.splice(2..2, imports.into_iter().chain([""]));
    code.dedup_by(|line, before| line.is_empty() && before.is_empty());
    code.join("\n")
}

/// Node.js starts a script several milliseconds sooner than a module, and a tool call waits for that.
fn as_commonjs(module: &str) -> String {
    let mut lines = Vec::new();
    for line in module.lines().filter(|line| !line.starts_with("import { fileURLToPath }")) {
        match line.strip_prefix("import ").and_then(|rest| rest.strip_suffix(';')?.split_once(" from ")) {
            Some((names, from)) => lines.push(format!("const {names} = require({from});")),
            None => lines.push(line.replace("fileURLToPath(import.meta.url)", "__filename")),
        }
    }
    lines.join("\n") + "\n"
}
