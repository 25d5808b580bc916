//! `arcus clean`, and what a build leaves of earlier ones.

use std::fs;

use serde_json::json;

use crate::support::{Dir, definition};

const NOTHING: [&str; 0] = [];
const SETTINGS: &str = "home/.claude/settings.json";

/// A plugin in a folder, with an agent, a hook and a server that all have `name`.
fn add_plugin(dir: &Dir, folder: &str, name: &str) {
    let hook = json!({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": format!("echo {name}")}]}]}});
    let server = json!({"mcpServers": {name: {"command": "x", "env": {"KEY": "hunter"}}}});
    dir.write(&format!("{folder}/agents/{name}.md"), definition(name, "tools: Read", ""));
    dir.write(&format!("{folder}/hooks/hooks.json"), hook.to_string());
    dir.write(&format!("{folder}/.mcp.json"), server.to_string());
}

fn list_plugins(dir: &Dir, set: &str, plugins: &[(&str, &str)]) {
    let plugins: Vec<_> = plugins.iter().map(|(name, folder)| json!({"name": name, "source": folder})).collect();
    let marketplace = json!({"name": set, "owner": {"name": "o"}, "plugins": plugins});
    dir.write("set/.claude-plugin/marketplace.json", marketplace.to_string());
}

/// The plugins `a` and `b` of the set `shop`, in `set/`.
fn with_set(dir: Dir) -> Dir {
    add_plugin(&dir, "set/a", "a");
    add_plugin(&dir, "set/b", "b");
    list_plugins(&dir, "shop", &[("a", "./a"), ("b", "./b")]);
    dir
}

/// The plugin `kit`, in `kit/`.
fn kit() -> Dir {
    let dir = Dir::empty().with(&[("kit/.claude-plugin/plugin.json", r#"{"name": "kit"}"#), ("kit/bin/x.sh", "")]);
    add_plugin(&dir, "kit", "k");
    // VS Code has no place for a server in user scope.
    dir.write("kit/arcus.toml", "[rules]\nignored-field = 'allow'");
    dir
}

#[track_caller]
fn passes(dir: &Dir, arguments: &str) -> String {
    dir.run(arguments).exits(0).stdout
}

fn snapshot(dir: &Dir, folder: &str) -> Vec<(String, String)> {
    dir.files(folder).into_iter().map(|path| (dir.read(&format!("{folder}/{path}")), path)).collect()
}

/// The last word of each hook that Claude Code would run.
fn hooks(dir: &Dir) -> Vec<String> {
    let mut words = Vec::new();
    for group in dir.json(SETTINGS)["hooks"]["Stop"].as_array().unwrap() {
        let posix_half = group["hooks"][0]["command"].as_str().unwrap().split(" #>").next().unwrap();
        words.push(posix_half.rsplit(' ').next().unwrap().to_owned());
    }
    words.sort();
    words
}

#[test]
fn clean_leaves_each_scope_as_it_was_before_the_build() {
    for scope in ["plugin", "project", "user", "project --out ../app"] {
        let dir = kit().with(&[
            (SETTINGS, "{\n  // Mine.\n  \"hooks\": {\n    \"Start\": [1]\n  }\n}\n"),
            ("app/.vscode/settings.json", "{\n  \"a\": 1\n}\n"),
            ("kit/servers.json", r#"{"s": {"command": "x"}}"#),
            ("kit/.claude-plugin/plugin.json", r#"{"name": "kit", "mcpServers": "./servers.json"}"#),
        ]);
        fs::remove_file(dir.path("kit/.mcp.json")).unwrap();
        let before = snapshot(&dir, ".");
        passes(&dir, &format!("-C kit build --scope {scope}"));
        assert_ne!(snapshot(&dir, "."), before);
        assert!(passes(&dir, &format!("-C kit clean --scope {scope}")).starts_with("removed "));
        assert_eq!(snapshot(&dir, "."), before, "{scope}");
        assert!(!dir.has("kit/dist") && !dir.has("home/.arcus") && !dir.has("app/.github"));
        assert!(passes(&dir, &format!("-C kit clean --scope {scope}")).starts_with("nothing to remove"));
    }
}

#[test]
fn a_list_of_servers_that_a_build_put_beside_the_source_is_still_arcuss() {
    let dir = Dir::empty().with(&[
        (".claude-plugin/plugin.json", r#"{"name": "kit", "mcpServers": "./servers.json"}"#),
        ("servers.json", r#"{"s": {"command": "one"}}"#),
    ]);
    let dir = dir.build("--scope project").with(&[("servers.json", r#"{"s": {"command": "two"}}"#)]);
    assert_eq!(dir.build("--scope project").json(".mcp.json")["mcpServers"]["s"]["command"], "two");
}

#[test]
fn what_was_edited_stays_until_it_is_forced() {
    let dir = kit();
    passes(&dir, "-C kit build --scope user");
    dir.write("home/.claude/agents/k.md", "Mine.");
    dir.write(SETTINGS, dir.read(SETTINGS).replace(r#""type""#, r#""timeout": 5, "type""#));
    dir.write("home/.claude.json", dir.read("home/.claude.json").replace("hunter", "mine"));
    let summary = passes(&dir, "-C kit clean --scope user");
    let edited = [".claude/agents/k.md", ".claude/settings.json", ".claude.json"];
    assert!(edited.iter().all(|path| summary.contains(path)), "{summary}");
    assert_eq!(dir.files("home"), [&[".arcus-manifest.json"], &edited[..]].concat());
    assert_eq!(hooks(&dir), ["k"]);

    passes(&dir, "-C kit clean --scope user --force");
    assert_eq!(dir.read("home/.arcus-backup/1/.claude/agents/k.md"), "Mine.");
    assert!(dir.files("home").iter().all(|path| path.starts_with(".arcus-backup/")));
}

#[test]
fn a_settings_file_that_does_not_parse_stops_it() {
    let dir = kit();
    passes(&dir, "-C kit build --scope user");
    dir.write(SETTINGS, "{ broken");
    let before = snapshot(&dir, "home");
    dir.run("-C kit clean --scope user --force").exits(1);
    assert_eq!(snapshot(&dir, "home"), before);
}

#[test]
fn a_shared_file_goes_with_the_last_host_that_needs_it() {
    let dir = kit();
    passes(&dir, "-C kit build --scope user --host claude-code");
    passes(&dir, "-C kit build --scope user --host copilot-cli,vscode");
    passes(&dir, "-C kit clean --scope user --host claude-code,copilot-cli");
    assert!(!dir.has("home/.claude") && dir.has("home/.copilot/agents/k.agent.md"));
    assert!(dir.has("home/.arcus/kit/bin/x.sh"));
    passes(&dir, "-C kit clean --scope user --host vscode");
    assert_eq!(dir.files("home"), NOTHING);
}

#[test]
fn it_needs_no_working_source_and_leaves_other_sources_alone() {
    let dir = with_set(kit());
    passes(&dir, "-C set build --scope user --host claude-code,opencode");
    let others = snapshot(&dir, "home");
    let build = || passes(&dir, "-C kit build --scope user --host claude-code,opencode");

    build();
    dir.write("kit/.claude-plugin/plugin.json", "{ broken");
    passes(&dir, "-C kit clean --scope user");
    assert_eq!(snapshot(&dir, "home"), others);

    dir.write("kit/.claude-plugin/plugin.json", r#"{"name": "kit"}"#);
    build();
    fs::remove_dir_all(dir.path("kit")).unwrap();
    assert!(passes(&dir, "clean --scope user").contains("`kit`"));
    assert!(dir.run("clean --scope user --plugin kti").exits(2).stderr.contains("`kit`"));
    passes(&dir, "clean --scope user --plugin kit");
    assert_eq!(snapshot(&dir, "home"), others);

    passes(&dir, "clean --scope user --plugin a");
    assert_eq!(hooks(&dir), ["b"]);
    passes(&dir, "clean --scope user --plugin shop");
    assert_eq!(dir.files("home"), NOTHING);
}

#[test]
fn a_projects_own_output_is_not_a_guests_to_remove() {
    let dir = Dir::empty().with(&[("app/.claude/agents/a.md", &definition("a", "tools: Read", "")), ("gone/x", "")]);
    passes(&dir, "-C app build");
    passes(&dir, "-C gone clean --scope project --out ../app");
    assert!(dir.has("app/.github/agents/a.agent.md"));
    passes(&dir, "-C app clean");
    assert_eq!(dir.files("app"), [".claude/agents/a.md"]);
}

#[test]
fn building_one_plugin_of_a_set_leaves_the_others_installed() {
    for scope in ["user", "project --out ../home"] {
        let run = |dir: &Dir, command: &str| {
            passes(dir, &format!("-C set {command} --host claude-code,opencode --scope {scope}"))
        };
        let (whole, dir) = (with_set(Dir::empty()), with_set(Dir::empty()));
        run(&whole, "build");
        run(&dir, "build --plugin a");
        run(&dir, "build --plugin b");
        assert_eq!(snapshot(&dir, "home"), snapshot(&whole, "home"));
        run(&dir, "check --drift --plugin a");

        let installed = dir.read("home/.claude/agents/a.md");
        dir.write("set/a/agents/a.md", "broken");
        fs::rename(dir.path("set/b/agents/b.md"), dir.path("set/b/agents/c.md")).unwrap();
        dir.write("set/b/agents/c.md", definition("c", "tools: Read", ""));
        run(&dir, "build --plugin b");
        assert_eq!(dir.files("home/.claude/agents"), ["a.md", "c.md"]);
        assert_eq!(dir.read("home/.claude/agents/a.md"), installed);

        run(&dir, "clean --plugin b");
        assert_eq!((dir.files("home/.claude/agents"), hooks(&dir)), (vec!["a.md".to_owned()], vec!["a".to_owned()]));
        run(&dir, "clean --plugin a");
        assert_eq!(dir.files("home"), NOTHING);
    }
}

#[test]
fn one_plugin_cannot_be_taken_out_of_a_built_marketplace() {
    let dir = with_set(Dir::empty());
    passes(&dir, "-C set build");
    dir.run("-C set clean --plugin a").exits(2);
    passes(&dir, "-C set check --drift");
}

#[test]
fn a_renamed_plugin_or_set_replaces_its_earlier_self() {
    const BUILD: &str = "build --scope user --host claude-code,copilot-cli,opencode";
    let (dir, fresh) = (kit(), kit());
    passes(&dir, &format!("-C kit {BUILD}"));
    for dir in [&dir, &fresh] {
        dir.write("kit/.claude-plugin/plugin.json", r#"{"name": "box"}"#);
    }
    assert!(passes(&dir, &format!("-C kit {BUILD}")).contains("replaces `kit`"));
    passes(&fresh, &format!("-C kit {BUILD}"));
    assert_eq!(snapshot(&dir, "home"), snapshot(&fresh, "home"));

    let dir = with_set(Dir::empty());
    passes(&dir, &format!("-C set {BUILD}"));
    list_plugins(&dir, "store", &[("a", "./a"), ("c", "./b")]);
    passes(&dir, &format!("-C set {BUILD} --plugin c"));
    assert_eq!(hooks(&dir), ["a", "b"]);
    assert!(!dir.has("home/.copilot/hooks/arcus-b.json") && dir.has("home/.copilot/hooks/arcus-a.json"));
}

#[test]
fn plugins_that_are_cloned_into_one_folder_in_turn_all_stay() {
    let dir = Dir::empty();
    for name in ["one", "two"] {
        add_plugin(&dir, "clone", name);
        dir.write("clone/.claude-plugin/plugin.json", json!({"name": name}).to_string());
        assert!(dir.git("init clone") && dir.git(&format!("-C clone remote add origin https://a.invalid/{name}.git")));
        passes(&dir, "-C clone build --scope user --host claude-code");
        fs::remove_dir_all(dir.path("clone")).unwrap();
    }
    assert_eq!(hooks(&dir), ["one", "two"]);
}

#[test]
fn the_manifest_owns_an_entry_without_holding_its_value() {
    let dir = kit();
    let build =
        || dir.run("-C kit build --scope user --host claude-code,opencode,codex --allow unenforced-restriction");
    build().exits(0);
    let manifest = dir.read("home/.arcus-manifest.json");
    assert!(!manifest.contains("hunter") && !manifest.contains("echo k"), "{manifest}");

    // Claude Code writes this file anew, in an order of its own.
    let server = json!({"env": {"KEY": "hunter"}, "args": [], "command": "x", "type": "stdio"});
    dir.write("home/.claude.json", json!({"mcpServers": {"k": server}}).to_string());
    dir.write("kit/.mcp.json", dir.read("kit/.mcp.json").replace("hunter", "rotated"));
    build().exits(0);
    assert_eq!(dir.json("home/.claude.json")["mcpServers"]["k"]["env"]["KEY"], "rotated");
    dir.write("home/.claude.json", dir.read("home/.claude.json").replace("rotated", "mine"));
    assert!(build().exits(1).stderr.contains("`mcpServers.k` here has a value that arcus did not write"));
}

#[test]
fn a_manifest_of_the_first_format_opens_whole() {
    let earlier = || with_set(Dir::copy_of("tests/cli/first-format"));
    let dir = earlier();
    assert!(dir.read("home/.arcus-manifest.json").contains("\"version\": 1"));
    dir.run("-C set clean --scope user --plugin a").exits(2);
    passes(&dir, "-C set clean --scope user");
    assert_eq!(dir.files("home"), NOTHING);

    let dir = earlier();
    dir.write("set/b/hooks/hooks.json", dir.read("set/b/hooks/hooks.json").replace("echo b", "echo new"));
    passes(&dir, "-C set build --scope user --host claude-code --plugin b");
    assert_eq!(hooks(&dir), ["a", "new"]);
    assert!(!dir.read("home/.arcus-manifest.json").contains("hunter"));
    passes(&dir, "-C set clean --scope user --plugin a");
    assert_eq!(dir.files("home/.claude/agents"), ["b.md"]);
    assert_eq!(dir.json("home/.claude.json")["mcpServers"].as_object().unwrap().len(), 1);
}
