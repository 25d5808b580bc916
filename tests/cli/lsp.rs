//! `arcus lsp` against `arcus check`, and how it finds projects. `editors/vscode/test/` drives its other features.

use std::collections::BTreeMap;
use std::io::BufReader;
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use lsp_server::{Message, Notification, Request, Response};
use serde_json::{Value, json};
use url::Url;

use crate::support::{Dir, definition};

/// Only a server that hangs takes this long.
const PATIENCE: Duration = Duration::from_secs(120);

struct Editor<'a> {
    dir: &'a Dir,
    server: Child,
    messages: Receiver<Message>,
    /// By the path in `dir`.
    shown: BTreeMap<String, Vec<Value>>,
    notices: Vec<String>,
    counter: i32,
}

impl<'a> Editor<'a> {
    fn start(dir: &'a Dir) -> Self {
        let mut server = dir.command().arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut output, (sender, messages)) = (BufReader::new(server.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || {
            while let Ok(Some(message)) = Message::read(&mut output) {
                let _ = sender.send(message);
            }
        });
        let mut editor = Self { dir, server, messages, shown: BTreeMap::new(), notices: Vec::new(), counter: 0 };
        editor.ask("initialize", json!({"capabilities": {}, "rootUri": editor.uri("")})).response_result.unwrap();
        editor
    }

    fn uri(&self, path: &str) -> Url {
        Url::from_file_path(dunce::canonicalize(self.dir.path("")).unwrap().join(path)).unwrap()
    }

    fn tell(&mut self, method: &str, params: Value) {
        Message::from(Notification::new(method.into(), params)).write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    /// The server sends all diagnostics that are due before it answers.
    fn ask(&mut self, method: &str, params: Value) -> Response {
        self.counter += 1;
        let request = Request::new(self.counter.into(), method.into(), params);
        Message::from(request).write(self.server.stdin.as_mut().unwrap()).unwrap();
        loop {
            if let Some(response) = self.receive() {
                return response;
            }
        }
    }

    fn receive(&mut self) -> Option<Response> {
        match self.messages.recv_timeout(PATIENCE).unwrap() {
            Message::Response(response) => return Some(response),
            Message::Notification(told) if told.method == "textDocument/publishDiagnostics" => {
                let path = told.params["uri"].as_str().unwrap().parse::<Url>().unwrap().to_file_path().unwrap();
                let path = path.strip_prefix(self.uri("").to_file_path().unwrap()).unwrap();
                let diagnostics = told.params["diagnostics"].as_array().unwrap().clone();
                self.shown.insert(path.to_str().unwrap().replace('\\', "/"), diagnostics);
            }
            other => self.notices.push(format!("{other:?}")),
        }
        None
    }

    fn open(&mut self, path: &str, text: &str) {
        let document = json!({"uri": self.uri(path), "languageId": "markdown", "version": 0, "text": text});
        self.tell("textDocument/didOpen", json!({"textDocument": document}));
    }

    fn open_saved(&mut self, path: &str) {
        self.open(path, &self.dir.read(path));
    }

    fn change(&mut self, path: &str, text: &str) {
        let document = json!({"uri": self.uri(path), "version": self.counter});
        self.tell("textDocument/didChange", json!({"textDocument": document, "contentChanges": [{"text": text}]}));
    }

    /// Each diagnostic as `rule path`.
    fn rules(&mut self) -> Vec<String> {
        self.ask("arcus/rule", json!({"rule": ""}));
        self.rules_so_far()
    }

    fn rules_so_far(&self) -> Vec<String> {
        let of_file = |(path, list): (&String, &Vec<Value>)| {
            list.iter().map(|it| format!("{} {path}", it["code"].as_str().unwrap())).collect::<Vec<_>>()
        };
        self.shown.iter().flat_map(of_file).collect()
    }

    /// It sends nothing, so only the server's own watching can bring the change.
    fn wait_for(&mut self, rules: &[&str]) {
        while self.rules_so_far() != rules {
            self.receive();
        }
    }
}

impl Drop for Editor<'_> {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

/// The columns agree only where a line has no letter that takes two UTF-16 units.
#[track_caller]
fn assert_equal_to_check(dir: &Dir, opened: &str) -> usize {
    let mut expected = Vec::new();
    for diagnostic in dir.diagnostics("") {
        for place in diagnostic["locations"].as_array().unwrap() {
            let cause = diagnostic["message"].as_str().unwrap().lines().next().unwrap();
            let level = if diagnostic["severity"] == "error" { 1 } else { 2 };
            let help = format!("help: {}", diagnostic["help"].as_str().unwrap());
            let row = json!([place["file"], place["line"], place["column"], diagnostic["rule"], level, cause, help]);
            expected.push(row.to_string());
        }
    }
    let mut editor = Editor::start(dir);
    editor.open_saved(opened);
    editor.rules();
    let mut found = Vec::new();
    for (path, diagnostic) in editor.shown.iter().flat_map(|(path, list)| list.iter().map(move |it| (path, it))) {
        let [line, column] = ["line", "character"].map(|key| diagnostic["range"]["start"][key].as_u64().unwrap() + 1);
        let message = diagnostic["message"].as_str().unwrap();
        let (cause, help) = (message.lines().next(), &message[message.find("\nhelp: ").unwrap() + 1..]);
        found.push(json!([path, line, column, diagnostic["code"], diagnostic["severity"], cause, help]).to_string());
    }
    found.sort();
    expected.sort();
    assert_eq!((&found, &editor.notices), (&expected, &Vec::new()));
    assert!(editor.shown.contains_key(opened));
    found.len()
}

#[test]
fn the_diagnostics_are_those_of_check_on_every_fixture() {
    let mut total = 0;
    for fixture in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures")).unwrap() {
        let dir = Dir::fixture(fixture.unwrap().file_name().to_str().unwrap());
        let agent = format!("agents/{}", dir.files("agents")[0]);
        total += assert_equal_to_check(&dir, &agent);
        dir.write("arcus.toml", "hosts = ['codex', 'goose', 'gemini-cli', 'apm']");
        total += assert_equal_to_check(&dir, &agent);
    }
    assert!(total > 10, "{total}");
}

#[test]
fn they_are_so_for_each_kind_of_file() {
    let hooks =
        r#"{"hooks": {"Stopp": [], "Stop": [{"hooks": [{"type": "command", "command": "${CLAUDE_PLUGIN_ROOT}/x"}]}]}}"#;
    let market = r#"{"name": "m", "owner": {"name": "o"}, "plugins": [{"name": "p", "source": "./gone"}]}"#;
    for (path, text) in [
        ("hooks/hooks.json", hooks),
        (".mcp.json", r#"{"mcpServers": {"db": {"comand": "x"}}}"#),
        (".claude-plugin/plugin.json", "{\"name\": \"kit\",\r\n \"verson\": 1}"),
        (".claude-plugin/marketplace.json", market),
        ("arcus.toml", "hots = []"),
        ("skills/s/SKILL.md", "\u{feff}---\r\nname: s\r\ndescription: Use 日本語 kit:gone\r\n---\r\n"),
    ] {
        assert_ne!(assert_equal_to_check(&Dir::agent("tools: Read", "Go.").with(&[(path, text)]), path), 0, "{path}");
    }
    let team =
        Dir::empty().with(&[(".claude/settings.json", r#"{"sandbox": {"enabled": true}}"#), ("CLAUDE.md", "Be kind.")]);
    assert_ne!(assert_equal_to_check(&team, "CLAUDE.md"), 0);

    let built = Dir::agent("tools: Read", "Go.").build("").with(&[("dist/vscode/agents/a.md", "Edited.")]);
    assert_eq!(assert_equal_to_check(&built, "agents/a.md"), 1);
}

#[test]
fn they_follow_the_disk() {
    let dir = Dir::skill("", "The kit:helper agent knows.");
    let mut editor = Editor::start(&dir);
    editor.open_saved("skills/s/SKILL.md");
    editor.wait_for(&["dangling-reference skills/s/SKILL.md"]);
    // The folder is new, and then made anew.
    for _ in 0..2 {
        dir.write("agents/helper.md", definition("helper", "tools: Read", "Go."));
        editor.wait_for(&[]);
        dir.write("agents/helper.md", definition("helper", "tools: Read, Grpe", "Go."));
        editor.wait_for(&["unknown-tool agents/helper.md"]);
        std::fs::remove_dir_all(dir.path("agents")).unwrap();
        editor.wait_for(&["dangling-reference skills/s/SKILL.md"]);
    }
    editor.tell("textDocument/didClose", json!({"textDocument": {"uri": editor.uri("skills/s/SKILL.md")}}));
    assert_eq!(editor.rules(), [""; 0]);
}

#[test]
fn each_file_is_checked_with_its_own_project() {
    let broken = definition("a", "tools: Read, Grpe", "Go.");
    let market = r#"{"name": "m", "owner": {"name": "o"}, "plugins": [{"name": "x", "source": "./x"}, {"name": "y", "source": "./y"}]}"#;
    let dir = Dir::empty().with(&[
        ("one/.claude-plugin/plugin.json", r#"{"name": "one"}"#),
        ("one/agents/a.md", &definition("a", "tools: Read", "Go.")),
        ("one/examples/two/.claude-plugin/plugin.json", r#"{"name": "two"}"#),
        ("one/examples/two/agents/a.md", &broken),
        ("set/.claude-plugin/marketplace.json", market),
        ("set/x/.claude-plugin/plugin.json", r#"{"name": "x"}"#),
        ("set/x/commands/c.md", "See y:gone."),
        ("set/y/commands/c.md", "Go."),
        ("app/arcus.toml", "source = 'tools/kit'\n[rules]\nunknown-tool = 'allow'"),
        ("app/tools/kit/.claude-plugin/plugin.json", r#"{"name": "kit"}"#),
        ("app/tools/kit/agents/a.md", &broken),
        ("team/.claude/agents/a.md", &broken),
        ("agents/a.md", &broken),
    ]);
    for (path, expected) in [
        ("one/agents/a.md", None),
        ("one/examples/two/agents/a.md", Some("unknown-tool")),
        ("set/x/commands/c.md", Some("dangling-reference")),
        ("app/tools/kit/agents/a.md", None),
        ("team/.claude/agents/a.md", Some("unknown-tool")),
        ("agents/a.md", Some("unknown-tool")),
    ] {
        let mut editor = Editor::start(&dir);
        editor.open_saved("one/agents/a.md");
        editor.open_saved(path);
        assert_eq!(editor.rules(), Vec::from_iter(expected.map(|rule| format!("{rule} {path}"))));
        assert!(editor.shown.contains_key(path), "{path}");
    }
}

#[test]
fn a_fault_in_the_settings_hands_no_file_to_another_project() {
    let dir = Dir::empty().with(&[
        ("arcus.toml", "source = 'p'\nhots = []"),
        ("p/.claude-plugin/plugin.json", r#"{"name": "kit"}"#),
        ("p/agents/a.md", &definition("a", "tools: Read, Grpe", "Go.")),
    ]);
    assert_eq!(assert_equal_to_check(&dir, "p/agents/a.md"), 1);
}

#[test]
fn a_file_that_is_renamed_while_it_is_open_counts_once() {
    let dir = Dir::agent("tools: Read, Grpe", "Go.");
    let mut editor = Editor::start(&dir);
    editor.open_saved("agents/a.md");
    editor.wait_for(&["unknown-tool agents/a.md"]);
    std::fs::rename(dir.path("agents/a.md"), dir.path("agents/b.md")).unwrap();
    editor.open_saved("agents/b.md");
    assert_eq!(editor.rules(), ["unknown-tool agents/b.md"]);
}

#[test]
fn a_stray_byte_or_a_half_typed_path_is_told_once_and_ends_nothing() {
    let dir = Dir::agent("tools: Read, Grpe", "Go.").with(&[("arcus.toml", "")]);
    let mut editor = Editor::start(&dir);
    editor.open_saved("arcus.toml");
    std::io::Write::write_all(editor.server.stdin.as_mut().unwrap(), b"Content-Length: 3\r\n\r\n\"\xe9\"").unwrap();
    for source in ["p", "pl", "plu"] {
        editor.change("arcus.toml", &format!("source = '{source}'"));
        assert_eq!(editor.rules(), [""; 0]);
    }
    editor.change("arcus.toml", "");
    assert_eq!((editor.rules(), editor.notices.len()), (vec!["unknown-tool agents/a.md".to_owned()], 2));
}

#[test]
fn it_is_silent_on_other_markdown() {
    let broken = definition("a", "tools: Grpe", "Go.");
    let dir = Dir::empty().with(&[
        ("README.md", &broken),
        ("agents/notes.md", "# Travel agents"),
        ("docs/agents/a.md", &broken),
        ("app/.claude/agents/a.md", &broken),
        ("app/src/notes.md", "Notes."),
        ("kit/arcus.toml", "source = 'p'"),
        ("kit/p/agents/a.md", &definition("a", "tools: Read", "Go.")),
        ("kit/notes.md", "Notes."),
    ]);
    let dir = dir.build("-C kit");
    let mut editor = Editor::start(&dir);
    for path in [
        "README.md",
        "agents/notes.md",
        "docs/agents/a.md",
        "app/src/notes.md",
        "kit/notes.md",
        "kit/dist/vscode/agents/a.md",
    ] {
        editor.open_saved(path);
        let place = json!({"textDocument": {"uri": editor.uri(path)}, "position": {"line": 1, "character": 1}});
        assert_eq!(editor.ask("textDocument/completion", place).response_result.unwrap(), Value::Null, "{path}");
    }
    assert!(editor.shown.is_empty() && editor.notices.is_empty(), "{:?}", editor.shown);
}

#[test]
fn half_typed_text_gets_answers_and_no_file_is_written() {
    let fields = "tools: [Read, \"Bash(é:*)\"]\narcus:\n  waive: {a: \"😀\"}\nhooks:\n  Stop:\n  - hooks: []";
    let (text, dir) = (definition("a", fields, "日本 kit:a\r\n"), Dir::agent("tools: Read", "Go."));
    let before = dir.files("");
    let mut editor = Editor::start(&dir);
    editor.open_saved("agents/a.md");
    for (end, _) in text.char_indices() {
        let typed = &text[..end];
        editor.change("agents/a.md", typed);
        // The column may lie in the middle of a letter, and past the line's end.
        let position = json!({"line": typed.matches('\n').count(), "character": end % 19});
        let params = json!({
            "textDocument": {"uri": editor.uri("agents/a.md")},
            "position": position,
            "range": {"start": {"line": 0, "character": 0}, "end": {"line": 99, "character": 0}},
            "context": {"diagnostics": [], "includeDeclaration": true},
        });
        for method in ["hover", "completion", "definition", "references", "codeAction"] {
            let answer = editor.ask(&format!("textDocument/{method}"), params.clone());
            assert!(answer.response_result.is_ok(), "{method} on {typed:?}: {answer:?}");
        }
    }
    assert_eq!(editor.notices, [""; 0]);
    assert_eq!((dir.files(""), dir.read("agents/a.md")), (before, definition("a", "tools: Read", "Go.")));
}

#[test]
fn it_keeps_to_the_protocols_life_cycle() {
    let dir = Dir::empty();
    let code = |response: Response| response.response_result.unwrap_err().code;
    let mut editor = Editor::start(&dir);
    assert_eq!(code(editor.ask("textDocument/rename", json!({}))), -32601);
    assert_eq!(code(editor.ask("textDocument/hover", json!({}))), -32602);
    editor.ask("shutdown", Value::Null).response_result.unwrap();
    assert_eq!(code(editor.ask("textDocument/hover", json!({}))), -32600);
    editor.tell("exit", Value::Null);
    assert_eq!(editor.server.wait().unwrap().code(), Some(0));

    let mut left = Editor::start(&dir);
    drop(left.server.stdin.take());
    assert_eq!(left.server.wait().unwrap().code(), Some(1));
}
