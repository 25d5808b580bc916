//! One contract for hooks. Claude Code runs the source as it stands, which shows that each expectation is right.
//!
//! Every other host runs a build. There a case passes, or `check` says of its hook that the host cannot.

mod cases;
mod keys;

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use self::cases::{Case, LONG_TOOL, ON_OPENCODE_1, REDACT, SERVER, Scene, Sign};
use crate::support::{Run, arcus, folder, observe, on_each_host, program};
use crate::{guards, hooks};

on_each_host!(a_hook_does_what_it_does_on_claude_code:
    claude_code, copilot_cli, vscode, opencode, opencode_2, codex, gemini_cli, qwen_code, mistral_vibe, goose);
fn a_hook_does_what_it_does_on_claude_code(host: &str) {
    let cases = cases::all();
    let scripts: Vec<_> = cases.iter().enumerate().map(|(number, case)| Script { number, case }).collect();
    let played: Vec<_> = scripts.iter().filter(|script| script.step(host).is_some() || script.is_opening()).collect();
    let run = play(host, &played);

    let (mut wrong, mut step) = (Vec::new(), FIRST_CASE);
    for script in played {
        let fault = script.fault(&run, step);
        step += usize::from(!script.is_opening());
        let Case { name, event, excuse, .. } = *script.case;
        let cell = Cell { event, hook: script.hook(), fault, excuse: excuse.map(str::to_owned), is_basic: false };
        wrong.extend(judge(host, cell).map(|it| (name, it)));
    }
    let payloads = fs::read_to_string(run.project().join("payloads")).unwrap();
    let payloads: Vec<Value> = payloads.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    for event in keys::events() {
        for key in keys::of(event) {
            let payload = keys::chosen(&payloads, event, key);
            let is_right = payload.is_some_and(|it| keys::is_right(key, it, &payloads[0], &run.project()));
            let fault = (!is_right).then(|| format!("{event} has {:?}", payload.map(|it| &it[key])));
            let hook = json!({"type": "command", "command": format!("jq .{key}")});
            let is_basic = keys::BASIC.contains(&key);
            let cell = Cell { event, hook, fault, excuse: Some(format!("`{key}`")), is_basic };
            wrong.extend(judge(host, cell).map(|it| (key, it)));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
    if host == "claude-code" {
        assert_no_key_is_unknown(&payloads);
    }
}

fn assert_no_key_is_unknown(payloads: &[Value]) {
    for payload in payloads {
        // A case has the one key that only a server's tools bring.
        let known = [keys::of(payload["hook_event_name"].as_str().unwrap()), vec!["mcp_server"]].concat();
        let unknown: Vec<_> =
            payload.as_object().unwrap().keys().filter(|key| !known.contains(&key.as_str())).collect();
        assert!(unknown.is_empty(), "{unknown:?} in {payload}");
    }
}

/// One case or key on one host.
struct Cell<'a> {
    event: &'a str,
    hook: Value,
    /// How the host fell short.
    fault: Option<String>,
    excuse: Option<String>,
    /// It holds wherever the event fires at all, even if the host does not act on the hook's answer.
    is_basic: bool,
}

/// What is wrong with a cell, if anything.
fn judge(host: &str, cell: Cell) -> Option<String> {
    if host == "claude-code" {
        return cell.fault;
    }
    let idle = findings(host, cell.event, &json!({"type": "command", "command": "true"}));
    let own = &findings(host, cell.event, &cell.hook) - &idle;
    let Some(fault) = cell.fault else {
        return own
            .into_iter()
            .find(|it| it.starts_with("error"))
            .map(|it| format!("it holds, and `check` says: {it}"));
    };
    let says = |findings: &BTreeSet<String>, words: &str| findings.iter().any(|finding| finding.contains(words));
    let never_fires = says(&idle, "has no counterpart") || says(&idle, "does not always run");
    let is_unheard = says(&idle, "error ignored-field") && !cell.is_basic;
    let is_version_2 = program(host).ends_with("opencode-2");
    let is_excused = cell.excuse.is_some_and(|it| says(&own, &it) && !(is_version_2 && it == ON_OPENCODE_1));
    (!never_fires && !is_unheard && !is_excused).then(|| format!("{fault}, and `check` does not say so"))
}

fn findings(host: &str, event: &str, hook: &Value) -> BTreeSet<String> {
    let source = plugin(&[(event, hook.clone())]);
    let mut check = arcus(source.path());
    let output = check.args(["check", "--format=json", "--scope=project", "--host", host]).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let line = |it: &Value| ["severity", "rule", "message"].map(|key| it[key].as_str().unwrap()).join(" ");
    report["diagnostics"].as_array().unwrap().iter().map(line).collect()
}

/// A hook's `matcher` goes to its group.
fn plugin(hooks: &[(&str, Value)]) -> TempDir {
    let mut events = json!({});
    for (event, hook) in hooks {
        let mut hook = hook.clone();
        let matcher = hook.as_object_mut().unwrap().shift_remove("matcher").unwrap_or(json!(""));
        let group = json!({"matcher": matcher, "hooks": [hook]});
        let groups = events.as_object_mut().unwrap().entry(*event).or_insert(json!([])).as_array_mut().unwrap();
        if !groups.contains(&group) {
            groups.push(group);
        }
    }
    // It keeps what it is sent, which shows the calls that reached it.
    let serve = r#"arcus=$1; shift; tee -a "$HOME/../project/served" | "$arcus" harness mcp "$@""#;
    let args =
        ["${CLAUDE_PLUGIN_ROOT}/serve.sh", env!("CARGO_BIN_EXE_arcus"), SERVER, "find", "list", "sort", LONG_TOOL];
    folder(&[
        (".claude-plugin/plugin.json", r#"{"name": "kit"}"#),
        (".mcp.json", &json!({SERVER: {"command": "sh", "args": args}}).to_string()),
        ("agents/helper.md", "---\ndescription: Helps.\ntools: \"*\"\n---\nHelp.\n"),
        ("hooks/hooks.json", &json!({"hooks": events}).to_string()),
        ("redact.cjs", REDACT),
        ("serve.sh", serve),
    ])
}

/// The steps before it are for the payloads.
const FIRST_CASE: usize = 3;

fn play(host: &str, scripts: &[&Script]) -> Run {
    let record = json!({"type": "command", "command": r#"printf '%s\n' "$(cat)" >>payloads"#});
    let mut hooks: Vec<_> = keys::events().map(|event| (event, record.clone())).collect();
    hooks.extend(scripts.iter().map(|script| (script.case.event, script.hook())));
    let source = plugin(&hooks);
    let project = folder(&[("password.txt", "It is hunter2.\n"), ("note.txt", "A note.\n")]);

    let mut steps = keys::COMMANDS.map(|command| shell(host, command)).to_vec();
    steps.push(json!({"dispatch": helper(host), "then": steps}));
    steps.extend(scripts.iter().filter_map(|script| script.step(host)));
    let mut session =
        json!({"project": project.path(), "run-code": true, "approve": true, "no-trials": true, "steps": steps});
    if host == "codex" {
        // Its servers have approvals of their own. The project's entry is laid over this one.
        let approved = json!({"command": "sh", "default_tools_approval_mode": "approve"});
        session["settings"] = json!({"mcp_servers": {SERVER: approved}});
    }
    if host == "claude-code" {
        session["plugin"] = json!(source.path());
    } else {
        let mut build = arcus(source.path());
        build.args(["build", "--host", host, "--scope", "project", "--out"]).arg(project.path());
        let rules = ["unenforced-restriction", "ignored-field", "dead-matcher"];
        build.args(rules.map(|rule| format!("--allow={rule}"))).assert().success();
    }
    observe(host, &session)
}

fn helper(host: &str) -> &'static str {
    if host == "claude-code" { "kit:helper" } else { "helper" }
}

fn shell(host: &str, command: &str) -> Value {
    match host {
        "claude-code" | "copilot-cli" | "vscode" | "opencode" => hooks::shell(host, command),
        _ => guards::shell(host, command),
    }
}

/// A case with the number that keeps its words and files apart from the others'.
struct Script<'a> {
    number: usize,
    case: &'a Case,
}

impl Script<'_> {
    fn fill(&self, text: &str) -> String {
        let own = |text: String, name| text.replace(&format!("{{{name}}}"), &format!("{name}-{}-", self.number));
        ["word", "ran", "later"].into_iter().fold(text.to_owned(), own)
    }

    fn is_opening(&self) -> bool {
        self.case.scene == Scene::Opening
    }

    fn hook(&self) -> Value {
        let Case { event, line, keys, scene, .. } = self.case;
        let is_chosen_by_key = keys.get("if").is_some() || keys.get("matcher").is_some();
        let gate = match *event {
            _ if is_chosen_by_key => "",
            "SessionStart" => "[ -e payloads ] && grep -q Stop payloads && exit 0; ",
            "SubagentStart" => "",
            // The scene's file is there, and the hook has not yet had its say.
            "Stop" | "SubagentStop" => "[ -e {ran} ] && mkdir {ran}said 2>/dev/null || exit 0; ",
            "UserPromptSubmit" if *scene == Scene::Opening => "",
            _ => "case $p in *'touch {ran}'*) ;; *) exit 0; esac; ",
        };
        let mut hook = keys.clone();
        hook["type"] = "command".into();
        hook["command"] = self.fill(&format!("p=$(cat); {gate}{line}")).into();
        if event.contains("ToolUse") && !is_chosen_by_key {
            hook["matcher"] = "Bash".into();
        }
        hook
    }

    /// `None` where the scene needs no step, or the host has no such tool.
    fn step(&self, host: &str) -> Option<Value> {
        let run = |command| shell(host, &self.fill(command));
        let read = |tool: &str, key: &str| {
            let range = if host == "vscode" { json!({"startLine": 1, "endLine": 1}) } else { json!({}) };
            let mut step = json!({"call": tool, "input": range});
            step["input"][key] = "{project-folder}/password.txt".into();
            Some(step)
        };
        match (self.case.scene, host) {
            (Scene::Opening, _) => None,
            (Scene::Command(command), _) => Some(run(command)),
            (Scene::Subagent, _) => Some(json!({"dispatch": helper(host), "then": [run("touch {ran}")]})),
            (Scene::Conversation, _) => Some(
                json!({"type": self.fill("Please touch {ran}"), "then": [run("touch {ran}"), run("touch {later}")]}),
            ),
            (Scene::Served(tool), _) => served(host, tool, &json!({"text": self.fill("{ran}")})),
            (Scene::Reading, "claude-code") => read("Read", "file_path"),
            (Scene::Reading, "copilot-cli") => read("view", "path"),
            (Scene::Reading, "vscode") => read("read_file", "filePath"),
            (Scene::Reading, "opencode") => read("read", "filePath"),
            (Scene::Reading, "mistral-vibe") => read("read_file", "path"),
            (Scene::Reading, "gemini-cli" | "qwen-code") => read("read_file", "file_path"),
            (Scene::Reading, _) => None,
        }
    }

    /// The first sign that the run does not show.
    fn fault(&self, run: &Run, step: usize) -> Option<String> {
        let told = if self.is_opening() { &run.transcript["opening"] } else { run.outcome(step) };
        let added = told["added"].as_str().unwrap_or_default();
        let served = fs::read_to_string(run.project().join("served")).unwrap_or_default();
        let is_made = |name| run.project().join(self.fill(name)).exists() || served.contains(&self.fill(name));
        let is_heard = run.requests().contains(&self.fill("{word}"));
        let holds = |sign: &&Sign| match **sign {
            Sign::Heard => is_heard,
            Sign::Unheard => !is_heard,
            Sign::Shown(text) => added.contains(text),
            Sign::Hidden(text) => !added.contains(text),
            Sign::Made(name) => is_made(name),
            Sign::Unmade(name) => !is_made(name),
        };
        self.case.expected.iter().find(|sign| !holds(sign)).map(|sign| format!("not {sign:?}: {added:.300}"))
    }
}

/// A call of a tool of the plugin's server. VS Code offers none in a session's first conversation.
fn served(host: &str, tool: &str, input: &Value) -> Option<Value> {
    let plain = SERVER.replace('-', "_");
    let name = match host {
        "claude-code" => format!("mcp__plugin_kit_{SERVER}__{tool}"),
        "copilot-cli" => format!("{SERVER}-{tool}").chars().take(64).collect(),
        "opencode" => format!("{SERVER}_{tool}"),
        "codex" => format!("mcp__{plain}.{tool}"),
        "gemini-cli" => format!("mcp_{SERVER}_{tool}"),
        "goose" => format!("kit_{SERVER}__{tool}"),
        "qwen-code" => {
            let name = format!("mcp__{SERVER}__{tool}");
            return Some(json!({"call": "tool_call", "input": {"name": name, "arguments": input}}));
        }
        "mistral-vibe" => {
            let code = format!("async function main() {{ return tools.mcp_{plain}.{tool}({input}) }}");
            return Some(json!({"call": "run_typescript", "input": {"code": code}}));
        }
        _ => return None,
    };
    Some(json!({"call": name, "input": input}))
}
