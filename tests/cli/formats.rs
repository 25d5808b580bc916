use serde_json::{Value, json};

use crate::support::{Dir, definition};

fn sarif(dir: &Dir, status: i32) -> Value {
    let log: Value = serde_json::from_str(&dir.run("check --format sarif").exits(status).stdout).unwrap();
    assert_eq!(log["version"], "2.1.0");
    log["runs"][0].clone()
}

#[test]
fn sarif_has_a_result_for_each_place_with_its_own_hosts() {
    let fields = |host| format!("tools: Read\nmaxTurns: 3\narcus: {{hosts: [{host}]}}");
    let dir = Dir::plugin(&[
        ("agents/a b#.md", &definition("a", &fields("vscode"), "")),
        ("agents/b.md", &definition("b", &fields("opencode"), "")),
    ]);
    let run = sarif(&dir, 1);
    let (first, second) = (&run["results"][0], &run["results"][1]);
    assert_eq!(run["tool"]["driver"]["rules"][0]["id"], "ignored-field");
    assert_eq!([&first["ruleId"], &first["level"]], ["ignored-field", "error"]);
    assert_eq!(
        first["locations"],
        json!([{"physicalLocation": {
            "artifactLocation": {"uri": "agents/a%20b%23.md"},
            "region": {"startLine": 5, "startColumn": 1, "endLine": 5, "endColumn": 9},
        }}])
    );
    assert_eq!(
        [&first["properties"]["hosts"], &second["properties"]["hosts"]],
        [&json!(["vscode"]), &json!(["opencode"])]
    );
}

#[test]
fn sarif_of_a_clean_source_has_no_results() {
    assert_eq!(sarif(&Dir::agent("tools: Read", ""), 0)["results"], json!([]));
}

#[test]
fn sarif_messages_hold_no_authored_link_or_placeholder() {
    let run = sarif(&Dir::agent("tools: Read\n\"[x](y){0}\": 1", ""), 1);
    let message = run["results"][0]["message"]["text"].as_str().unwrap();
    assert!(message.starts_with("unknown agent field `[x] (y){{0}}`"), "{message}");
}

#[test]
fn an_annotation_names_its_place_rule_and_hosts() {
    let output = Dir::agent("", "").run("check --format github --host vscode,opencode").exits(0).stdout;
    let start = "::warning file=agents/a.md,line=2,col=7,title=implicit-tools on vscode%2C opencode::";
    assert!(output.starts_with(start) && output.contains("%0Ahelp: "), "{output}");
}

#[test]
fn authored_text_starts_no_workflow_command() {
    let dir = Dir::plugin(&[("agents/a,line=9.md", &definition("a", "tools: Read\n\"%0A\\n::stop\\r::x\": 1", ""))]);
    let output = dir.run("check --format github").exits(1).stdout;
    let commands: Vec<_> = output.split(['\n', '\r']).filter(|line| line.trim_start().starts_with("::")).collect();
    assert_eq!(commands.len(), 1, "{output}");
    assert!(commands[0].starts_with("::error file=agents/a%2Cline=9.md,line=5,"), "{output}");
    assert!(commands[0].contains("`%250A%0A::stop?::x`"), "{output}");
}

#[cfg(unix)]
#[test]
fn a_file_name_in_the_summary_starts_no_workflow_command() {
    let dir = Dir::agent("tools: Read", "").with(&[(".x\n::error::y ##[error]z", "")]);
    let output = dir.run("check --format github").exits(0).stdout;
    assert!(output.contains("error]z") && !output.contains("\n::") && !output.contains("##["), "{output}");
}

#[test]
fn a_pipe_gets_no_colour() {
    let output = Dir::agent("tools: Grpe", "").run("check").exits(1).stderr;
    assert!(output.contains("unknown-tool") && !output.contains('\u{1b}'), "{output}");
}

/// `script` gives arcus a terminal.
#[cfg(target_os = "linux")]
#[test]
fn a_terminal_gets_colour_unless_no_color_is_set() {
    let dir = Dir::agent("tools: Grpe", "");
    let has_colour = |no_color: &str| {
        let mut script = std::process::Command::new("script");
        script.args(["-qc", "\"$ARCUS\" check", "/dev/null"]).current_dir(dir.path(""));
        script.env("ARCUS", env!("CARGO_BIN_EXE_arcus")).env("SHELL", "/bin/sh").env("NO_COLOR", no_color);
        let output = String::from_utf8(script.output().unwrap().stdout).unwrap();
        assert!(output.contains("unknown-tool"), "{output}");
        output.contains('\u{1b}')
    };
    assert_eq!([has_colour(""), has_colour("1")], [true, false]);
}

#[test]
fn sarif_and_annotations_name_a_file_from_the_root_of_the_checkout() {
    let dir = Dir::empty().with(&[
        ("plugins/kit/agents/a.md", &definition("a", "tools: Grpe", "")),
        ("tools/arcus.toml", "source = '../plugins/kit'"),
    ]);
    let uri = |arguments: &str| {
        let log: Value = serde_json::from_str(&dir.run(arguments).exits(1).stdout).unwrap();
        log["runs"][0]["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"].clone()
    };
    assert_eq!(uri("-C plugins/kit check --format sarif"), "plugins/kit/agents/a.md");
    assert!(dir.git("init"));
    assert_eq!(uri("-C tools check --format sarif"), "plugins/kit/agents/a.md");
    let mut inside = dir.command();
    let output = inside.current_dir(dir.path("plugins/kit")).args(["check", "--format", "github"]).output().unwrap();
    assert!(output.stdout.starts_with(b"::error file=plugins/kit/agents/a.md,"));
}
