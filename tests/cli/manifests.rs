//! The fields of each host's own manifest, in `arcus.toml` and from `import`.

use serde_json::json;

use crate::support::{Dir, definition};

const CODEX: &str = "dist/codex/.codex-plugin/plugin.json";

/// A plugin for Codex and Gemini CLI. `config` starts on line 3.
fn plugin(config: &str, files: &[(&str, &str)]) -> Dir {
    let config = format!("hosts = ['codex', 'gemini-cli']\nrules.needs-setting = 'allow'\n{config}");
    Dir::skill("", "").with(&[("arcus.toml", &config), ("assets/logo.png", "png")]).with(files)
}

#[test]
fn each_host_gets_its_own_fields() {
    let config = "[host.codex.manifest]\ndescription = 'For Codex.'\ninterface = {displayName = 'The \"Kit\"', logo = 'assets/logo.png'}\n\
                  [host.gemini-cli.manifest]\ncontextFileName = 'GEMINI.md'";
    let dir = plugin(config, &[("GEMINI.md", "@./skills/s/SKILL.md\n")]).build("");
    let interface = json!({"displayName": "The \"Kit\"", "logo": "./assets/logo.png"});
    assert_eq!(dir.json(CODEX), json!({"name": "kit", "description": "For Codex.", "interface": interface}));
    let extension = json!({"name": "kit", "contextFileName": "GEMINI.md", "version": "0.0.0"});
    assert_eq!(dir.json("dist/gemini-cli/gemini-extension.json"), extension);
    assert_eq!(dir.read("dist/gemini-cli/GEMINI.md"), "@./skills/s/SKILL.md\n");
    assert!(dir.run("explain kit").exits(0).stdout.contains("interface.displayName"));
}

#[test]
fn a_path_follows_the_plugins_root() {
    let dir = plugin("host.gemini-cli.manifest.contextFileName = ['a.md']", &[("a.md", "A"), ("policies/p.toml", "")]);
    let dir = dir.build("");
    let named = &dir.json("dist/gemini-cli/gemini-extension.json")["contextFileName"][0];
    assert_eq!(
        (named.as_str(), dir.read("dist/gemini-cli/resources/kit/a.md").as_str()),
        (Some("resources/kit/a.md"), "A")
    );
}

#[test]
fn the_table_checks_each_field() {
    let long = format!("interface.defaultPrompt = ['{}']", "a".repeat(129));
    for (field, finding) in [
        ("interface.displayname = 'Kit'", "unknown-field arcus.toml:4:11"),
        ("contextFileName = 'a.md'", "unknown-field arcus.toml:4:1"),
        ("hooks = './other.json'", "unknown-field arcus.toml:4:1"),
        ("interface.brandColor = 'red'", "invalid-value arcus.toml:4:11"),
        ("description = 3", "invalid-value arcus.toml:4:1"),
        ("name = 'other'", "invalid-value arcus.toml:4:1"),
        ("version = '2.0.0'", "invalid-value arcus.toml:4:1"),
        ("interface.logo = 'assets/gone.png'", "unshipped-file arcus.toml:4:11"),
        ("interface.screenshots = ['../secret.png']", "unshipped-file arcus.toml:4:11"),
        (&long, "over-limit arcus.toml:4:11"),
    ] {
        assert_eq!(plugin(&format!("[host.codex.manifest]\n{field}"), &[]).errors(""), [format!("{finding} codex")]);
    }
}

#[test]
fn a_plugin_of_a_set_has_fields_of_its_own() {
    let entries = ["one", "two"].map(|name| json!({"name": name, "source": format!("./{name}")}));
    let marketplace = json!({"name": "shop", "owner": {"name": "Ada"}, "plugins": entries}).to_string();
    let dir = Dir::empty().with(&[
        (".claude-plugin/marketplace.json", &marketplace),
        ("one/skills/a/SKILL.md", &definition("a", "", "")),
        ("two/skills/b/SKILL.md", &definition("b", "", "")),
        ("two/.codex-plugin/plugin.json", r#"{"name": "two", "interface": {"category": "Security"}}"#),
        ("arcus.toml", "[host.codex.manifest.interface]\ncategory = 'Coding'\n"),
    ]);
    dir.run("import").exits(0);
    let dir = dir.build("");
    let category = |name| dir.json(&format!("dist/codex/plugins/{name}/.codex-plugin/plugin.json"))["interface"].take();
    assert_eq!(["one", "two"].map(category), [json!({"category": "Coding"}), json!({"category": "Security"})]);
    dir.write("arcus.toml", dir.read("arcus.toml").replace("manifest-of.two", "manifest-of.tow"));
    assert!(dir.run("check").exits(1).stderr.contains("there is no plugin `tow`"));
}

#[test]
fn import_keeps_what_the_manifests_add_and_names_the_rest() {
    let interface = json!({"displayName": "Kit", "category": "Theirs", "logo": "./assets/logo.png"});
    let codex = json!({"name": "kit", "skills": "./skills/", "apps": "./.app.json", "interface": interface});
    let config = "# Ours.\r\n[host.codex]\r\nmanifest = {interface = {category = 'Mine'}}\r\n";
    let dir = Dir::skill("", "").with(&[
        (".codex-plugin/plugin.json", &format!("\u{feff}{codex}")),
        (".cursor-plugin/plugin.json", r#"{"name": "kit", "skills": "./skills/", "hooks": "./own.json"}"#),
        ("gemini-extension.json", r#"{"name": "kit", "contextFileName": ["GEMINI.md", ".env"]}"#),
        ("GEMINI.md", "Be kind.\n"),
        (".env", "KEY=1"),
        ("assets/logo.png", "png"),
        ("arcus.toml", config),
    ]);
    assert!(dir.git("init"));
    let run = dir.run("import").exits(0);
    assert!(run.stderr.contains("`apps` is left out") && !run.stderr.contains("`skills` is"), "{}", run.stderr);
    assert!(run.stderr.contains("`hooks` would bypass the build"), "{}", run.stderr);
    let saved = dir.read("arcus.toml");
    assert!(saved.contains("# Ours.\r\n") && saved.matches('\n').count() == saved.matches("\r\n").count(), "{saved}");
    dir.run("import").exits(0);
    assert_eq!(dir.read("arcus.toml"), saved);

    let errors = dir.errors("");
    assert!(matches!(&errors[..], [error] if error.starts_with("unshipped-file")), "a secret is not included unasked");
    let dir = dir.with(&[("arcus.toml", &saved.replace(", \".env\"", ""))]).build("");
    assert_eq!(
        dir.json(CODEX)["interface"],
        json!({"category": "Mine", "displayName": "Kit", "logo": "./assets/logo.png"})
    );
    assert_eq!(dir.read("dist/gemini-cli/GEMINI.md"), "Be kind.\n");
}

#[test]
fn import_writes_nothing_for_a_broken_or_missing_manifest() {
    let dir = Dir::skill("", "");
    assert!(dir.run("import").exits(2).stderr.contains("--out"));
    dir.write("gemini-extension.json", "{\"name\": ");
    assert!(dir.run("import").exits(1).stderr.contains("invalid-syntax"));
    assert!(!dir.has("arcus.toml"));
}
