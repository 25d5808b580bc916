//! What arcus has to know of a plugin's scripts in order to put them where they still work.

use std::collections::{BTreeMap, BTreeSet};

use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::sync::LazyLock;

use regex_lite::Regex;

use super::walk::FoundFile;
use crate::base::error::{IoContext, Result};
use crate::base::files::FileSystem;
use crate::base::paths::file_name;
use crate::base::search::places;
use crate::base::span::Span;
use crate::ir::mcp::Server;
use crate::ir::{Barrier, Kind, Plugin, Script};
use crate::syntax::read;

/// Node reads these as CommonJS or as modules, by the nearest `package.json` above them.
const NODE_ENDINGS: [&str; 4] = ["js", "ts", "jsx", "tsx"];
const OTHER_ENDINGS: [&str; 17] =
    ["sh", "bash", "zsh", "fish", "py", "mjs", "cjs", "mts", "cts", "rb", "pl", "php", "lua", "r", "ps1", "cmd", "bat"];

/// A name, a `..` in a path, or an index as in Python's `parents[2]`.
static WORD: LazyLock<Result<Regex, regex_lite::Error>> = LazyLock::new(|| Regex::new(r"\$\{?0|\w+(\[\d+\])?|\.{2,}"));
static ASSIGNMENT: LazyLock<Result<Regex, regex_lite::Error>> =
    LazyLock::new(|| Regex::new(r"^\s*(?:(?:export|local|readonly|const|let|var|my)\s+)*\$?(\w+)\s*(?::[^=]+)?=[^=]"));

/// `None` for a file that is no program.
pub fn script(files: &dyn FileSystem, file: &FoundFile) -> Result<Option<Script>> {
    let name = file_name(&file.path);
    let ending = name.rsplit_once('.').map(|(_, ending)| ending.to_lowercase());
    let ending = ending.as_deref();
    let is_node = ending.is_some_and(|ending| NODE_ENDINGS.contains(&ending));
    let is_named_as_one = is_node || ending.is_some_and(|ending| OTHER_ENDINGS.contains(&ending));
    let is_shell = matches!(ending, Some("sh" | "bash"));
    if !is_shell && !file.executable && ending.is_some() {
        return Ok(is_named_as_one.then_some(Script { is_node, ..Script::default() }));
    }
    let line = first_line(files, &file.on_disk)?;
    let mark = read::encoding_of(&line).1;
    let has_interpreter = line[mark..].starts_with(b"#!");
    let is_binary = file.executable && ending.is_none();
    Ok((is_named_as_one || has_interpreter || is_binary).then(|| Script {
        is_node: is_node || (has_interpreter && ending.is_none() && String::from_utf8_lossy(&line).contains("node")),
        // Only there does it break anything: in a shell script, or in a `#!` line.
        is_saved_for_windows: (is_shell || has_interpreter)
            && (mark > 0 || (line.ends_with(b"\r\n") && !file.has_local_line_ends)),
        leaves_its_skill: false,
    }))
}

fn first_line(files: &dyn FileSystem, on_disk: &Path) -> Result<Vec<u8>> {
    let start = files.open(on_disk).cannot("read", on_disk)?.bytes.take(512);
    let mut line = Vec::new();
    BufReader::new(start).read_until(b'\n', &mut line).cannot("read", on_disk)?;
    Ok(line)
}

/// A binary, or a script too large to read, says nothing.
pub fn text(files: &dyn FileSystem, on_disk: &Path) -> Result<String> {
    Ok(files.read_utf8(on_disk)?.unwrap_or_default())
}

/// Notes what the plugin's code expects of its root. Scripts are read only where the answer can matter.
pub fn note_expectations(files: &dyn FileSystem, plugin: &mut Plugin) -> Result<()> {
    let mut unusual = Vec::new();
    for (index, item) in plugin.items.iter().enumerate() {
        let (path, usual) = match item.kind {
            Kind::Agent => (item.path.as_str(), format!("agents/{}.md", item.name)),
            Kind::Command => (item.path.as_str(), format!("commands/{}.md", item.stem.replace(':', "/"))),
            _ => (item.folder().unwrap_or(&item.path), format!("skills/{}", item.stem)),
        };
        if path != usual {
            unusual.push((index, path));
        }
    }
    let withholds_files = plugin.inventory.withheld.iter().any(|it| it.barrier != Barrier::GitSettings);
    if unusual.is_empty() && plugin.servers.is_empty() && !withholds_files {
        return Ok(());
    }
    let mut opened = BTreeSet::new();
    let mut note = |code: &str| opened.extend(unusual.iter().filter(|(_, path)| code.contains(path)).map(|it| it.0));
    for command in plugin.hooks.iter().filter_map(|hook| hook.command.as_ref()) {
        for word in command.args.iter().flatten().chain([&command.line]) {
            note(&word.value);
        }
    }
    for template in plugin.servers.iter().flat_map(Server::templates) {
        note(&template.written);
    }
    for script in plugin.resources.iter().filter(|resource| resource.script.is_some()) {
        let code = text(files, &script.on_disk)?;
        note(&code);
        if code.contains("CLAUDE_PLUGIN_ROOT") {
            let shown = plugin.shown_path(&script.path);
            plugin.inventory.scripts_naming_root.push(Span::file(shown, code));
        }
    }
    plugin.inventory.opened_by_path = opened.into_iter().collect();
    Ok(())
}

/// The `type` that a `package.json` declares.
pub fn module_type(files: &dyn FileSystem, package: &Path) -> Option<String> {
    let text = read::text_file(files, package, "").ok()?.ok()?;
    let fields: serde_json::Value = serde_json::from_str(text.text()).ok()?;
    fields.get("type")?.as_str().map(str::to_owned)
}

/// Whether a script may form a path above the folder that lies `depth` folders above its own.
///
/// It follows paths from the script's own place through variables. In doubt it says yes, which only makes a skill
/// run its scripts from the plugin's root, where every path holds.
pub fn climbs_above(text: &str, depth: usize) -> bool {
    let (Ok(word), Ok(assignment)) = (&*WORD, &*ASSIGNMENT) else { return true };
    // How many folders above the script's own each variable leads. The script itself is one below.
    let mut heights: BTreeMap<&str, isize> = BTreeMap::from([("__dirname", 0), ("PSScriptRoot", 0), ("__dir__", 0)]);
    heights.extend(["__file__", "__FILE__", "__filename", "$0", "${0", "BASH_SOURCE", "meta"].map(|name| (name, -1)));
    let mut working_folder = 0;
    let has_dots = |text: &str| places(text, "..").any(|at| is_path_part(text, at));
    if !heights.keys().chain(&["pardir", "updir"]).any(|name| text.contains(name)) && !has_dots(text) {
        return false;
    }
    for line in statements(text) {
        // Few lines have to do with a path at all.
        let climbs = line.contains("..") && has_dots(line);
        if !climbs && !names_any(line, &heights) {
            continue;
        }
        let (mut start, mut dots, mut parents) = (None, 0, 0);
        let assigned = assignment.captures(line).and_then(|found| found.get(1));
        let value = &line[assigned.map_or(0, |name| name.end())..];
        let mut is_loop = false;
        for found in word.find_iter(value) {
            let (name, index) = found.as_str().split_once('[').unwrap_or((found.as_str(), ""));
            match name {
                ".." if is_path_part(value, found.start()) => dots += 1,
                "pardir" | "updir" => dots += 1,
                "dirname" | "parent" | "Parent" => parents += 1,
                "parents" => parents += index.trim_end_matches(']').parse().unwrap_or(u8::MAX) as isize + 1,
                _ => start = start.max(heights.get(name).copied()),
            }
            is_loop |= assigned.is_some_and(|assigned| assigned.as_str() == name) && heights.contains_key(name);
        }
        // Without a known start, the parent of a path is that of some file of the user's.
        let height = start.map_or(working_folder, |start| start + parents) + dots;
        if height > depth as isize || (is_loop && dots + parents > 0) {
            return true;
        }
        if let (Some(name), true) = (assigned, start.is_some() || dots > 0) {
            heights.insert(name.as_str(), height);
        } else if line.trim_start().starts_with("cd ") {
            working_folder = height.max(0);
        }
    }
    false
}

fn names_any(line: &str, heights: &BTreeMap<&str, isize>) -> bool {
    let mut words = line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    words.any(|word| matches!(word, "pardir" | "updir") || heights.contains_key(word))
        || (line.contains('$') && (line.contains("$0") || line.contains("${0")))
}

/// The lines of a script. One that leaves a bracket open goes on, as a long call does after a formatter.
fn statements(text: &str) -> Vec<&str> {
    let mut statements = Vec::new();
    let (mut start, mut end, mut open) = (0, 0, 0);
    for line in text.split_inclusive('\n') {
        end += line.len();
        let count = |one: u8, other: u8| line.bytes().filter(|byte| *byte == one || *byte == other).count();
        open = (open + count(b'(', b'[')).saturating_sub(count(b')', b']'));
        if (open == 0 && !line.trim_end().ends_with('\\')) || end == text.len() {
            statements.push(&text[start..end]);
            start = end;
        }
    }
    statements
}

/// `../a` and `"..",` are paths. The range `1..9` is none.
fn is_path_part(line: &str, at: usize) -> bool {
    let is_edge = |c: char| c.is_whitespace() || r#"/\"'`();="#.contains(c);
    line[..at].chars().next_back().is_none_or(is_edge) && line[at + 2..].chars().next().is_none_or(is_edge)
}

#[cfg(test)]
mod tests {
    use super::climbs_above;

    #[test]
    fn a_script_one_folder_down_stays_in_its_skill() {
        for text in [
            "cat \"$(dirname \"$0\")/../assets/a\"\ncat \"$(dirname \"$0\")/../assets/b\"",
            "SKILL = Path(__file__).parent.parent\nprint(SKILL / 'a')",
            "out = Path(sys.argv[1]).parent.parent.parent",
            "require('../lib/a'); f(...rest)",
            "for i in {1..9}; do echo wait...; done",
        ] {
            assert!(!climbs_above(text, 1), "{text}");
        }
    }

    #[test]
    fn each_way_of_leaving_a_skill_is_seen() {
        for text in [
            "cat ../../lib/x",
            "x = os.path.join(\n    os.path.dirname(__file__),\n    '..',\n    '..',\n    'lib',\n)",
            "os.path.join(os.path.dirname(__file__), os.pardir, os.pardir)",
            "cat \"$(dirname \"${BASH_SOURCE[0]}\")/../../other/x\"",
            "HERE=$(dirname $0)\nSKILL=$HERE/..\nSKILLS=$SKILL/..",
            "cd \"$(dirname \"$0\")\"\ncd ..\ncd ..",
            "ROOT = Path(__file__).resolve().parents[3]",
            "for folder in Path(__file__).parents:",
            "a = os.path.dirname(__file__)\nb = os.path.dirname(a)\nc = os.path.dirname(b)",
            "let dir = __dirname;\nwhile (!found(dir))\n  dir = path.dirname(dir);",
            "const root = path.join(__dirname, '..', '..', '..');",
        ] {
            assert!(climbs_above(text, 1), "{text}");
        }
    }
}
