//! Every tracked resource that is not excluded lies at its own path under the plugin's root.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::sample::select;

use super::{CONFIG, HOST_COUNT, for_all};
use crate::support::{Dir, definition};

/// Among them are those that some host interprets, those that `.gitignore` matches, and `out`, which is excluded.
const FOLDERS: [&str; 16] = [
    "",
    "lib",
    "tools",
    "plugins",
    "rules",
    "policies",
    "hooks",
    "dist",
    "out",
    ".config",
    "node_modules/x",
    "a b",
    "resources",
    "skills/s",
    "skills/s/.x",
    "skills/user",
];
const NAMES: [&str; 10] =
    ["a.js", "b.md", "c.toml", "d.sh", "package.json", "opencode.json", "mcp.json", ".e", "f.log", "日本.txt"];
const LANDMARK: &str = "landmark.sh";

fn path() -> impl Strategy<Value = String> {
    let deeper = select(&["", "", "x/"][..]);
    (select(&FOLDERS[..]), deeper, select(&NAMES[..]))
        .prop_map(|(folder, deeper, name)| format!("{folder}/{deeper}{name}").trim_start_matches('/').to_owned())
}

#[test]
fn every_tracked_resource_is_reachable_from_the_root() {
    // Few files leave the root in the host's own folder, and many move it.
    for (count, plugin) in [(4, ""), (60, ""), (30, "plugins/kit/")] {
        for_all(path(), count, |paths| {
            let files: BTreeMap<_, _> = paths.iter().map(|path| (path.as_str(), content(path))).collect();
            let dir = source(plugin, &files);
            for scope in ["plugin", "project", "user"] {
                dir.run(&format!("build --scope {scope} --out .built/{scope} --allow ignored-field")).exits(0);
                let roots = roots(&dir, scope);
                assert_eq!(roots.len(), if scope == "plugin" { HOST_COUNT } else { 1 }, "{roots:?}");
                roots.iter().for_each(|root| check(&dir, root, &files));
            }
        });
    }
}

/// A script climbs out of its skill, and each text says which file it is.
fn content(path: &str) -> String {
    format!("{{\"from\": \"{path}\", \"opens\": \"../../../lib\"}}")
}

fn source(plugin: &str, files: &BTreeMap<&str, String>) -> Dir {
    let config = format!("{CONFIG}\nexclude = ['/{plugin}out']");
    let dir = Dir::empty().with(&[("arcus.toml", &config), (".gitignore", "*.log\nnode_modules\ndist\n")]);
    if !plugin.is_empty() {
        let set = r#"{"name": "set", "owner": {"name": "x"}, "plugins": [{"name": "kit", "source": "./plugins/kit"}]}"#;
        dir.write(".claude-plugin/marketplace.json", set);
    }
    let write = |path: &str, text: &str| dir.write(&format!("{plugin}{path}"), text);
    write(".claude-plugin/plugin.json", r#"{"name": "kit"}"#);
    write("skills/s/SKILL.md", &definition("s", "", "Go."));
    write("skills/user/SKILL.md", &definition("user", "", "Go."));
    write(LANDMARK, "");
    files.iter().for_each(|(path, text)| write(path, text));
    assert!(dir.git("init") && dir.git("add --all --force"));
    dir
}

/// The folders that hold the file which lies at the root of the source.
fn roots(dir: &Dir, scope: &str) -> Vec<String> {
    let files = dir.files(&format!(".built/{scope}"));
    files.iter().filter_map(|path| Some(format!(".built/{scope}/{}", path.strip_suffix(LANDMARK)?))).collect()
}

fn check(dir: &Dir, root: &str, files: &BTreeMap<&str, String>) {
    for (path, text) in files {
        if path.starts_with("out/") {
            assert!(!dir.has(&format!("{root}{path}")), "{root}{path}");
        } else {
            assert_eq!(dir.read(&format!("{root}{path}")), *text, "{root}{path}");
        }
    }
    assert_eq!(dir.json(&format!("{root}.claude-plugin/plugin.json"))["name"], "kit");
    assert!(dir.body(&format!("{root}skills/s/SKILL.md")).starts_with("Go."));
}
