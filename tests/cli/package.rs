use std::collections::BTreeMap;
use std::fs;
use std::io::Read;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::{Dir, definition};

const MANIFEST: &str = ".claude-plugin/plugin.json";
const HOOKS: &str = r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}}"#;
const SERVERS: &str = r#"{"mcpServers": {"db": {"command": "node", "args": ["${CLAUDE_PLUGIN_ROOT}/db.js"]}}}"#;

struct Entry {
    header: tar::Header,
    text: String,
}

fn kit() -> Dir {
    Dir::agent("tools: Read", "Look.\n")
        .with(&[(MANIFEST, r#"{"name": "kit", "version": "1.2.0", "license": "MIT", "author": {"name": "Acme"}}"#)])
}

fn set() -> Dir {
    let entry = |name: &str| json!({"name": name, "source": format!("./{name}")});
    let catalogue = json!({"name": "shop", "owner": {"name": "Acme"}, "plugins": [entry("one"), entry("two")]});
    Dir::empty().with(&[
        (".claude-plugin/marketplace.json", &catalogue.to_string()),
        ("one/agents/a.md", &definition("a", "tools: Read", "")),
        ("two/agents/b.md", &definition("b", "tools: Read", "")),
    ])
}

/// By their paths, without the top folder.
fn entries(dir: &Dir, name: &str) -> BTreeMap<String, Entry> {
    let file = fs::File::open(dir.path(&format!("dist/packages/{name}"))).unwrap();
    let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(file));
    let read = |mut entry: tar::Entry<_>| {
        let mut text = String::new();
        entry.read_to_string(&mut text).unwrap();
        let path = entry.path().unwrap().to_str().unwrap().split_once('/').unwrap().1.to_owned();
        (path, Entry { header: entry.header().clone(), text })
    };
    archive.entries().unwrap().map(Result::unwrap).map(read).collect()
}

fn json_of(entry: &Entry) -> Value {
    serde_json::from_str(&entry.text).unwrap()
}

fn package(dir: Dir, arguments: &str) -> Dir {
    dir.run(&format!("package {arguments}")).exits(0);
    dir
}

#[test]
fn each_host_gets_an_archive_with_its_checksum_and_notes() {
    let dir = package(kit(), "");
    let names = ["claude-code.tar.gz", "copilot-cli.tar.gz", "vscode.tar.gz", "opencode.tgz"];
    let line = |name: &str| {
        let hash = Sha256::digest(fs::read(dir.path(&format!("dist/packages/kit-1.2.0-{name}"))).unwrap());
        format!("{}  kit-1.2.0-{name}\n", hash.iter().map(|byte| format!("{byte:02x}")).collect::<String>())
    };
    assert_eq!(dir.read("dist/packages/SHA256SUMS"), names.map(line).concat());
    let notes = dir.read("dist/packages/INSTALL.claude-code.md");
    assert!(notes.contains("add \"$PWD/kit-1.2.0-claude-code\"\nclaude plugin install kit@kit\n"), "{notes}");
    let files = entries(&dir, "kit-1.2.0-claude-code.tar.gz");
    assert_eq!(files["INSTALL.arcus.md"].text, notes);
    assert_eq!(
        json_of(&files[".claude-plugin/marketplace.json"]),
        json!({"name": "kit", "owner": {"name": "Acme"},
            "plugins": [{"name": "kit", "source": "./plugins/kit", "version": "1.2.0"}]})
    );
    assert!(files.contains_key("plugins/kit/agents/a.md"));
}

#[test]
fn the_notes_name_the_settings_that_the_plugin_needs() {
    let dir = package(kit().with(&[("hooks/hooks.json", HOOKS)]), "");
    assert!(dir.read("dist/packages/INSTALL.copilot-cli.md").contains("needs Node.js"));
    assert!(!dir.read("dist/packages/INSTALL.claude-code.md").contains("Node.js"));
}

#[cfg(unix)]
#[test]
fn an_archive_keeps_run_bits_and_nothing_else_of_the_disk() {
    use std::os::unix::fs::PermissionsExt;
    let long = format!("data/{}.txt", "n".repeat(150));
    let made = |mode, seconds| {
        let dir = kit().with(&[("run.sh", "true\n"), (&long, "a\r\n")]);
        let time = std::time::UNIX_EPOCH + std::time::Duration::from_secs(seconds);
        fs::File::open(dir.path("run.sh")).unwrap().set_modified(time).unwrap();
        fs::set_permissions(dir.path("run.sh"), fs::Permissions::from_mode(mode)).unwrap();
        package(dir, "")
    };
    let (first, second) = (made(0o700, 1), made(0o775, 2));
    assert_eq!(first.read("dist/packages/SHA256SUMS"), second.read("dist/packages/SHA256SUMS"));
    let files = entries(&first, "kit-1.2.0-opencode.tgz");
    let (script, data) = (&files["plugin/run.sh"].header, &files[&format!("plugin/{long}")]);
    assert_eq!((script.mode().unwrap(), script.uid().unwrap(), data.header.mode().unwrap()), (0o755, 0, 0o644));
    assert_eq!(data.text, "a\r\n");
}

#[test]
fn source_date_epoch_sets_the_times() {
    let dir = kit();
    let run = |seconds| {
        let mut arcus = assert_cmd::Command::new(env!("CARGO_BIN_EXE_arcus"));
        arcus.current_dir(dir.path("")).env("SOURCE_DATE_EPOCH", seconds).arg("package").assert()
    };
    run("soon").code(2);
    assert!(!dir.has("dist"));
    run("1700000000").success();
    assert!(entries(&dir, "kit-1.2.0-vscode.tar.gz").values().all(|it| it.header.mtime().unwrap() == 1_700_000_000));
}

#[test]
fn the_version_comes_from_the_manifest_or_the_flag() {
    let dir = Dir::agent("tools: Read", "");
    assert!(dir.run("package").exits(2).stderr.contains("there is no version to package"));
    assert!(dir.run("package --set-version ../1").exits(2).stderr.contains("is not a version"));
    let dir = package(package(kit(), ""), "--set-version v2.0.0-rc.1 --host copilot-cli");
    let files = entries(&dir, "kit-2.0.0-rc.1-copilot-cli.tar.gz");
    assert_eq!(json_of(&files["plugins/kit/plugin.json"])["version"], "2.0.0-rc.1");
    assert_eq!(dir.files("dist/packages").len(), 4, "the earlier release is gone");
    assert_eq!(dir.json(MANIFEST)["version"], "1.2.0");
}

#[test]
fn a_set_is_released_under_its_marketplaces_name() {
    assert!(set().run("package").exits(2).stderr.contains("marketplace.json"));
    let dir = package(set(), "--set-version 3.0.0");
    let files = entries(&dir, "shop-3.0.0-claude-code.tar.gz");
    assert_eq!(json_of(&files["plugins/two/.claude-plugin/plugin.json"])["version"], "3.0.0");
    assert!(files["INSTALL.arcus.md"].text.contains("install one@shop\nclaude plugin install two@shop\n"));
}

#[test]
fn among_several_a_plugin_keeps_a_version_of_its_own() {
    let dir = set().with(&[("one/.claude-plugin/plugin.json", r#"{"name": "one", "version": "0.4.0"}"#)]);
    let version = |dir: &Dir, plugin: &str| {
        let files = entries(dir, "shop-3.0.0-claude-code.tar.gz");
        json_of(&files[&format!("plugins/{plugin}/{MANIFEST}")])["version"].clone()
    };
    let dir = package(dir, "--set-version 3.0.0");
    assert_eq!([version(&dir, "one"), version(&dir, "two")], ["0.4.0", "3.0.0"]);
    assert_eq!(version(&package(dir, "--set-version 3.0.0 --plugin one"), "one"), "3.0.0");
}

#[test]
fn a_marketplace_of_one_is_released_as_its_plugin() {
    let catalogue = r#"{"name": "kit-dev", "owner": {"name": "Team"}, "metadata": {"version": "9.0.0"},
        "plugins": [{"name": "kit", "source": "./"}]}"#;
    let dir = package(kit().with(&[(".claude-plugin/marketplace.json", catalogue)]), "");
    let files = entries(&dir, "kit-1.2.0-claude-code.tar.gz");
    assert!(files["INSTALL.arcus.md"].text.contains("install kit@kit-dev\n"));
    let npm = json_of(&entries(&dir, "kit-1.2.0-opencode.tgz")["package.json"]);
    assert_eq!([&npm["name"], &npm["version"]], ["opencode-kit", "1.2.0"]);
}

#[test]
fn a_plugins_name_is_not_given_to_its_marketplace_where_that_is_reserved() {
    let dir = package(kit().with(&[(MANIFEST, r#"{"name": "healthcare", "version": "1.0.0"}"#)]), "");
    let files = entries(&dir, "healthcare-1.0.0-claude-code.tar.gz");
    assert_eq!(json_of(&files[".claude-plugin/marketplace.json"])["name"], "plugin-healthcare");
    assert!(files["INSTALL.arcus.md"].text.contains("install healthcare@plugin-healthcare\n"));
}

#[test]
fn a_failed_check_packages_nothing() {
    let dir = kit().with(&[("agents/b.md", &definition("b", "tools: Grpe", ""))]);
    assert!(dir.run("package").exits(1).stderr.contains("unknown-tool"));
    assert!(!dir.has("dist"));
}

#[test]
fn hidden_files_ignored_files_and_archives_stay_out() {
    let secrets = [".env", "data/.env", "data/key.pem"].map(|path| (path, "SECRET"));
    let dir = kit().with(&secrets).with(&[(".gitignore", "*.pem"), ("data/open.txt", "")]);
    let dir = package(package(package(dir, "--out data/release"), "--tree branch"), "");
    let files = entries(&dir, "kit-1.2.0-claude-code.tar.gz");
    let shipped: Vec<_> = files.keys().filter_map(|path| path.strip_prefix("plugins/kit/")).collect();
    assert_eq!(shipped, [MANIFEST, "agents/a.md", "data/open.txt"]);
}

#[cfg(unix)]
#[test]
fn a_link_cannot_carry_a_hidden_file_in() {
    let dir = kit().with(&[(".token", "SECRET")]);
    std::os::unix::fs::symlink(".token", dir.path("settings.txt")).unwrap();
    assert!(dir.run("package").exits(1).stderr.contains("would put a hidden file in the package"));
}

#[test]
fn no_file_is_harmed() {
    let dir = kit().with(&[("data/a.txt", ""), ("dist/packages/SHA256SUMS", "mine")]);
    for folder in ["--out .", "--out data", "--tree ..", "--out dist", "--tree dist/vscode"] {
        assert!(dir.run(&format!("package {folder}")).exits(2).stderr.contains("name another folder"));
    }
    assert!(dir.run("package").exits(1).stderr.contains("output-conflict"));
    let dir = package(dir, "--force").build("");
    assert_eq!(dir.read("dist/packages/.arcus-backup/1/SHA256SUMS"), "mine");
    assert!(dir.has("dist/packages/kit-1.2.0-vscode.tar.gz"));
    dir.run("check --drift").exits(0);
}

#[test]
fn the_npm_package_registers_what_the_config_folder_holds() {
    let dir = kit().with(&[
        ("commands/git/sum.md", "Sum up $ARGUMENTS."),
        ("hooks/hooks.json", HOOKS),
        (".mcp.json", r#"{"mcpServers": {"db": {"command": "db"}}}"#),
        ("arcus.toml", "[host.opencode]\npackage-name = '@acme/kit'"),
    ]);
    let dir = package(dir, "--host opencode").build("--host opencode");
    let files = entries(&dir, "kit-1.2.0-opencode.tgz");
    let manifest = json_of(&files["package.json"]);
    assert_eq!([&manifest["name"], &manifest["license"], &manifest["main"]], ["@acme/kit", "MIT", "index.mjs"]);
    let data = files["index.mjs"].text.split_once("{unknown} */ (").unwrap().1;
    let data = serde_json::Deserializer::from_str(data).into_iter::<Value>().next().unwrap().unwrap();
    let mut agent = dir.header("dist/opencode/agents/a.md");
    agent["prompt"] = "Look.".into();
    assert_eq!(data["agents"].to_string(), json!([["a", agent]]).to_string(), "the order of the rules decides");
    assert_eq!(data["commands"], json!([["git/sum", {"template": "Sum up $ARGUMENTS."}]]));
    assert_eq!(data["servers"], dir.json("dist/opencode/opencode.json")["mcp"]);
    assert_eq!(data["scripts"], json!(["./plugin/plugins/arcus-kit-hooks.js", "./plugin/plugins/arcus.js"]));

    dir.write("arcus.toml", "[host.opencode]\npackage-name = 'My Kit'");
    assert_eq!(dir.errors(""), ["invalid-value arcus.toml:2:16 opencode"]);
}

#[test]
fn in_a_tree_each_host_finds_its_own_files() {
    let dir = kit().with(&[("hooks/hooks.json", HOOKS), (".mcp.json", SERVERS), ("db.js", "")]);
    let dir = package(dir, "--tree t --allow wrong-folder");
    assert_eq!(dir.json("t/.claude-plugin/marketplace.json")["plugins"][0]["source"], "./claude-code/plugins/kit");
    assert_eq!(dir.json("t/.github/plugin/marketplace.json")["plugins"][0]["source"], "./vscode/plugins/kit");
    let shared = |path: &str| format!("t/vscode/plugins/kit/{path}");
    let lodger = dir.json(&shared(".github/plugin/plugin.json"));
    let own = |key: &str| shared(lodger[key].as_str().unwrap());
    assert_eq!(dir.header(&format!("{}/a.md", own("agents")))["tools"], json!(["view"]));
    assert!(dir.read(&own("hooks")).contains("/.copilot-cli/hooks/arcus-adapter.cjs"));
    assert_eq!(dir.json(&own("mcpServers"))["mcpServers"]["db"]["args"][0], "${CLAUDE_PLUGIN_ROOT}/.copilot-cli/db.js");
    assert!(!dir.has(&shared(".mcp.json")), "Copilot CLI would take it over its own");
    assert!(dir.has(&shared(dir.json(&shared(MANIFEST))["mcpServers"].as_str().unwrap())));
    assert!(dir.has("t/opencode/package.json"));
}

#[test]
fn in_a_tree_a_plugin_for_one_of_two_hosts_does_not_reach_the_other() {
    let only =
        "[[only]]\nfiles = ['one/**']\nhosts = ['vscode']\n[[only]]\nfiles = ['two/**']\nhosts = ['copilot-cli']";
    let dir = package(set().with(&[("arcus.toml", only)]), "--tree t --set-version 1.0.0");
    assert_eq!(dir.json("t/.github/plugin/marketplace.json")["plugins"].as_array().unwrap().len(), 2);
    assert_eq!(dir.json("t/vscode/plugins/one/.github/plugin/plugin.json")["agents"], "./.copilot-cli/agents");
    let mut agents = dir.files("t/vscode/plugins");
    agents.retain(|path| path.contains("agents/"));
    assert_eq!(agents, ["one/agents/a.md", "two/.copilot-cli/agents/b.md"]);
}

#[test]
fn ignored_hooks_and_servers_stay_out() {
    let dir = Dir::agent("tools: Read", "").with(&[
        (".gitignore", ".mcp.json\nhooks/\n"),
        (".mcp.json", r#"{"mcpServers": {"db": {"command": "db", "env": {"KEY": "secret"}}}}"#),
        ("hooks/hooks.json", r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "secret"}]}]}}"#),
    ]);
    assert!(dir.run("package --set-version 1.0.0 --tree tree").exits(0).stdout.contains(".mcp.json"));
    assert!(dir.files("tree").iter().all(|path| !dir.read(&format!("tree/{path}")).contains("secret")));
}

#[cfg(unix)]
#[test]
fn a_link_carries_in_neither_an_ignored_file_nor_a_hidden_folder() {
    let dir = Dir::skill("", "").with(&[(".gitignore", "private/\n"), ("private/key", ""), (".secrets/key", "")]);
    std::os::unix::fs::symlink("../../private/key", dir.path("skills/s/ignored")).unwrap();
    let dir = dir.build("");
    assert_eq!(dir.files("dist/vscode/skills"), ["s/SKILL.md"]);
    std::os::unix::fs::symlink("../../.secrets", dir.path("skills/s/hidden")).unwrap();
    assert!(dir.run("package --set-version 1.0.0").exits(1).stderr.contains("would put a hidden file"));
}

#[test]
fn a_release_and_a_build_leave_each_other_alone() {
    let dir = Dir::agent("tools: Read", "").build("--out both");
    dir.run("package --set-version 1.0.0 --out both").exits(0);
    let dir = dir.with(&[("both/unpacked/x.txt", "")]).build("--out both").build("");
    assert!(dir.has("both/SHA256SUMS") && dir.has("both/vscode/agents/a.md") && !dir.has("dist/vscode/both"));
    dir.run("package --set-version 1.0.0-01").exits(2);
}
