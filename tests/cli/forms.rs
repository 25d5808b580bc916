//! Every kind of file in the forms that people and their editors give it: the same output, or the cause by name.

use crate::support::{Dir, definition};

const FILES: [(&str, &str); 8] = [
    ("arcus.toml", "# café\nexclude = [\"drafts/\"]\n[host.opencode]\nprovider = \"anthropic\"\n"),
    (".claude-plugin/plugin.json", "{\n  \"name\": \"kit\",\n  \"description\": \"café\"\n}\n"),
    (
        "hooks/hooks.json",
        "{\"hooks\": {\n\"PreToolUse\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"echo café\"}]}]\n}}\n",
    ),
    (".mcp.json", "{\"mcpServers\": {\n\"db\": {\"command\": \"db\", \"args\": [\"café\"]}\n}}\n"),
    ("agents/a.md", "---\ndescription: café\ntools: Read\nmodel: opus\n---\nOne.\nTwo.\n"),
    ("skills/s/SKILL.md", "---\ndescription: café\n---\nOne.\nTwo.\n"),
    ("commands/c.md", "---\ndescription: café\n---\nOne.\nTwo.\n"),
    (".gitignore", "# café\n*.log\n"),
];

fn plugin() -> Dir {
    Dir::empty().with(&FILES).with(&[("drafts/x.txt", ""), ("docs/x.log", "")])
}

/// Holds the hash of every built file.
fn output(dir: Dir) -> String {
    dir.build("").read("dist/.arcus-manifest.json")
}

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(to_bytes).collect()
}

fn latin1(text: &str) -> Vec<u8> {
    text.chars().map(|c| c as u8).collect()
}

/// The message of the one error that a file causes.
#[track_caller]
fn message(path: &str, bytes: impl AsRef<[u8]>) -> String {
    let dir = plugin();
    dir.write(path, bytes);
    let mut errors = dir.diagnostics("");
    errors.retain(|it| it["severity"] == "error");
    assert!(errors.len() == 1 && errors[0]["locations"][0]["file"] == path, "{path}: {errors:#?}");
    errors[0]["message"].as_str().unwrap().to_owned()
}

#[test]
fn encodings_and_line_ends_give_the_same_output() {
    let forms: [fn(&str) -> Vec<u8>; 6] = [
        |text| format!("\u{feff}{text}").into(),
        |text| format!("\u{feff}\u{feff}{text}").into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| format!("\n{}", text.replacen('\n', "\r\n", 1)).into(),
        |text| utf16(text, u16::to_le_bytes),
        |text| utf16(text, u16::to_be_bytes),
    ];
    let clean = output(plugin());
    for (index, form) in forms.iter().enumerate() {
        let dir = plugin();
        FILES.iter().for_each(|(path, text)| dir.write(path, form(text)));
        assert_eq!(output(dir), clean, "form {index}");
    }
}

#[test]
fn an_encoding_that_cannot_be_told_is_named() {
    for (path, text) in &FILES[..7] {
        assert_eq!(message(path, latin1(text)), "the file is not UTF-8 text");
        assert_eq!(message(path, &utf16(text, u16::to_le_bytes)[2..]), "the file is not UTF-8 text");
    }
}

#[test]
fn a_markdown_resource_is_rewritten_in_utf16_and_refused_where_it_cannot_be() {
    let (dir, text) = (plugin(), "Café.\n<!-- only: vscode -->\nHere.\n<!-- /only -->\n");
    dir.write("docs/marked.md", utf16(text, u16::to_le_bytes));
    dir.write("docs/plain.md", latin1("Café at 10:30."));
    let dir = dir.build("");
    assert_eq!(dir.read("dist/opencode/docs/marked.md"), "Café.\n");
    assert_eq!(std::fs::read(dir.path("dist/opencode/docs/plain.md")).unwrap(), latin1("Café at 10:30."));
    for text in [text, "Café: ask kit:a."] {
        assert_eq!(message("docs/marked.md", latin1(text)), "the file is not UTF-8 text");
    }
}

#[test]
fn what_json_does_not_allow_is_named() {
    for path in [".claude-plugin/plugin.json", "hooks/hooks.json", ".mcp.json"] {
        for (text, cause) in [
            (r#"{"a": 1,}"#, "trailing comma"),
            ("// Notes\n{}", "a comment"),
            ("{'a': 1}", "single quotes"),
            ("{“a”: 1}", "a curly quote"),
            (r#"{"a": "C:\Users"}"#, r"a `\` that"),
            ("\n", "empty"),
        ] {
            let message = message(path, text);
            assert!(message.contains(cause), "{text}: {message}");
        }
    }
}

#[test]
fn a_character_that_looks_like_a_plain_one_is_named() {
    for (path, text, cause) in [
        ("agents/a.md", "---\nname: a\ndescription:\u{a0}d\ntools: Read\n---\n", "U+00A0"),
        ("commands/c.md", "---\ndescription：d\n---\n", "U+FF1A"),
        ("commands/c.md", "---\n\u{200b}model: opus\n---\n", "U+200B"),
        ("arcus.toml", "out = “dist”", "U+201C"),
    ] {
        let message = message(path, text);
        assert!(message.contains(cause), "{text}: {message}");
    }
    assert!(!message("commands/c.md", "---\ndescription: It’s\nx: [\n---\n").contains("U+"));
}

#[test]
fn fields_that_miss_their_fence_are_not_taken_for_text() {
    for opening in ["", " ---\n", "----\n", "—\n", "# Deploy\n\n---\n", "<!-- MIT -->\n---\n"] {
        let text = format!("{opening}description: d\ndisable-model-invocation: true\n---\nGo.");
        assert!(message("commands/c.md", &text).contains("does not start with `---`"), "{text}");
    }
    for text in ["Write this:\n---\ndescription: d\n---\n", "# Form\n\nname: yours\n\n---\n"] {
        assert_eq!(plugin().with(&[("commands/c.md", text)]).errors(""), [""; 0]);
    }
}

#[test]
fn a_name_that_is_almost_right_is_not_passed_over() {
    for (right, wrong, shown) in [
        ("arcus.toml", "Arcus.toml", ""),
        ("arcus.toml", "arcus.toml.txt", ""),
        (".claude-plugin/plugin.json", ".claude-plugin/Plugin.json", ""),
        ("hooks/hooks.json", "Hooks/hooks.json", ""),
        (".mcp.json", ".mcp.json.txt", ""),
        ("agents/a.md", "Agents/a.md", "Agents"),
        ("agents/a.md", ".claude-plugin/agents/a.md", ".claude-plugin/agents"),
        ("agents/a.md", "agents/a.md.txt", ""),
        ("skills/s/SKILL.md", "skills/s/SKILL.md.txt", ""),
    ] {
        let dir = Dir::empty().with(&FILES.map(|(path, text)| (if path == right { wrong } else { path }, text)));
        let shown = if shown.is_empty() { wrong } else { shown };
        assert_eq!(dir.findings_of("misplaced-file"), [format!("error misplaced-file {shown}:1:1")]);
    }
    assert_eq!(Dir::empty().with(&[("Commands/c.md", "Go.")]).errors(""), ["misplaced-file Commands:1:1"]);
    assert_eq!(Dir::agent("tools: Read", "").with(&[("Commands/Run.cs", "")]).errors(""), [""; 0]);
}

#[test]
fn a_windows_path_in_the_configuration_is_read_or_named() {
    for pattern in [r"'drafts\**'", r#""docs\tests""#] {
        assert!(message("arcus.toml", format!("exclude = [{pattern}]")).contains("does not separate folders"));
    }
    let config = "source = '.\\plugins\\kit\\'\nout = 'build\\hosts'";
    let dir = Dir::empty().with(&[("plugins/kit/commands/c.md", "Go."), ("arcus.toml", config)]).build("");
    assert!(dir.has("build/hosts/claude-code/commands/c.md"));
}

#[test]
fn an_accent_is_the_same_in_both_of_its_forms() {
    let forms = ["café", "cafe\u{301}"];
    let built = |file: &str, reference: &str| {
        let agent = (format!("agents/{file}.md"), "---\ndescription: d\ntools: Read\n---\n");
        output(Dir::skill("", &format!("Ask kit:{reference}.")).with(&[(&agent.0, agent.1)]))
    };
    assert_eq!(built(forms[1], forms[0]), built(forms[0], forms[0]));
    assert_eq!(built(forms[0], forms[1]), built(forms[0], forms[0]));
    #[cfg(target_os = "linux")]
    assert!(plugin().with(&[("docs/café", ""), ("docs/cafe\u{301}", "")]).errors("")[0].starts_with("name-collision"));
}

#[test]
fn the_name_of_the_folder_around_a_plugin_does_not_matter() {
    let clean = output(plugin());
    for folder in ["Program Files (x86)", "[draft] {1} 100%", "Zoë's $HOME & co", "插件", ".hidden", "-C", "dist"] {
        let dir = Dir::empty().with(&[(&format!("{folder}/drafts/x.txt"), ""), (&format!("{folder}/docs/x.log"), "")]);
        FILES.iter().for_each(|(path, text)| dir.write(&format!("{folder}/{path}"), text));
        assert_cmd::Command::new(env!("CARGO_BIN_EXE_arcus"))
            .current_dir(dir.path(folder))
            .arg("build")
            .assert()
            .success();
        assert_eq!(dir.read(&format!("{folder}/dist/.arcus-manifest.json")), clean, "{folder}");
    }
    let unnamed = Dir::empty().with(&[("Cafe\u{301}(2)/agents/a.md", &definition("a", "tools: Read", ""))]);
    let manifest =
        unnamed.build("-C Cafe\u{301}(2)").json("Cafe\u{301}(2)/dist/claude-code/.claude-plugin/plugin.json");
    assert_eq!(manifest["name"], "Café-2");
}

#[test]
fn a_shell_script_that_was_saved_for_windows_is_named() {
    let findings = |script: &str| {
        let hook = serde_json::json!({"type": "command", "command": "sh \"${CLAUDE_PLUGIN_ROOT}/guard.sh\""});
        let hooks = serde_json::json!({"hooks": {"PreToolUse": [{"hooks": [hook]}]}}).to_string();
        Dir::plugin(&[("hooks/hooks.json", &hooks), ("guard.sh", script)]).findings_of("non-executable-script")
    };
    for script in ["#!/bin/sh\r\nexit 2\r\n", "\u{feff}exit 2\n"] {
        assert!(findings(script)[0].starts_with("warning non-executable-script hooks/hooks.json"), "{script:?}");
    }
    assert_eq!(findings("#!/bin/sh\nexit 2\n"), [""; 0]);
}
