//! No agent gains or loses a power.

use serde_json::{Value, json};

use crate::support::{Dir, definition};

fn field(dir: &Dir, host: &str, key: &str) -> Value {
    dir.header(&format!("dist/{host}/agents/a.md"))[key].clone()
}

/// OpenCode's rules in their order, which decides between them.
fn rules(dir: &Dir) -> String {
    let rules = field(dir, "opencode", "permission");
    rules
        .as_object()
        .unwrap()
        .iter()
        .map(|(key, rule)| format!("{key}={rule}").replace('"', ""))
        .collect::<Vec<_>>()
        .join(" ")
}

fn errors(fields: &str) -> Vec<String> {
    Dir::agent(fields, "").errors("")
}

#[test]
fn an_allowlist_gets_each_hosts_spelling() {
    let dir = Dir::agent("tools: Read, Grep, Glob", "").build("");
    assert_eq!(field(&dir, "claude-code", "tools"), "Read, Grep, Glob");
    assert_eq!(field(&dir, "copilot-cli", "tools"), json!(["view", "grep", "glob"]));
    assert_eq!(
        field(&dir, "vscode", "tools"),
        json!(["read/readFile", "search/textSearch", "search/fileSearch", "search/listDirectory"])
    );
    assert_eq!(
        rules(&dir),
        "lsp=deny edit=deny bash=deny webfetch=deny websearch=deny task=deny skill=deny todowrite=deny question=deny *_*=deny"
    );
}

#[test]
fn an_empty_list_grants_nothing_and_a_star_grants_all() {
    let dir = Dir::agent("tools: []", "").build("");
    for host in ["claude-code", "copilot-cli", "vscode"] {
        assert_eq!(field(&dir, host, "tools"), json!([]));
    }
    assert!(rules(&dir).starts_with("read=deny grep=deny glob=deny"));
    for all in ["tools: \"*\"", "tools: *", "tools: Read, *"] {
        let dir = Dir::agent(all, "").build("--strict");
        assert_eq!(field(&dir, "vscode", "tools"), Value::Null);
        assert_eq!(field(&dir, "opencode", "permission"), Value::Null);
    }
    assert_eq!(Dir::agent("", "").findings(""), ["warning implicit-tools agents/a.md:2:7"]);
}

#[test]
fn a_denylist_becomes_an_allowlist_where_the_host_has_none() {
    let dir = Dir::agent("disallowedTools: Edit, Write, MultiEdit, Bash, Task", "").build("");
    assert_eq!(dir.findings(""), ["warning narrowed-tools agents/a.md:4:1 copilot-cli,vscode"]);
    assert_eq!(
        field(&dir, "claude-code", "disallowedTools"),
        "Edit, Write, Bash, Agent, NotebookEdit, PowerShell, Monitor"
    );
    let tools = field(&dir, "copilot-cli", "tools");
    assert_eq!(
        tools,
        json!([
            "view",
            "grep",
            "glob",
            "lsp",
            "web_fetch",
            "web_search",
            "skill",
            "todo",
            "ask_user",
            "tool_search_tool"
        ])
    );
    assert!(!field(&dir, "vscode", "tools").to_string().contains("edit"));
    assert_eq!(rules(&dir), "edit=deny bash=deny task=deny");
}

#[test]
fn a_denial_wins_over_a_grant() {
    let dir = Dir::agent("tools: Read, Bash\ndisallowedTools: Bash", "").build("");
    assert_eq!(field(&dir, "copilot-cli", "tools"), json!(["view"]));
    assert!(rules(&dir).contains("bash=deny"));
}

#[test]
fn a_denial_inside_a_power_is_enforced_or_refused() {
    let fields = "tools: Read, Write\ndisallowedTools: Edit";
    let dir = Dir::agent(fields, "").build("");
    let has_guard = |host| dir.files(&format!("dist/{host}")).iter().any(|file| file.contains("guard"));
    assert_eq!(crate::support::HOSTS.map(has_guard), [false, true, false, true]);
    assert_eq!(field(&dir, "vscode", "tools"), json!(["read/readFile", "edit/createFile", "edit/createDirectory"]));
    assert_eq!(errors("tools: Read, Write"), [""; 0]);
    assert_eq!(errors("tools: Read\ndisallowedTools: Skill"), ["unenforced-restriction agents/a.md:5:18 vscode"]);
}

#[test]
fn dispatch_can_be_limited_to_named_agents() {
    let dir = Dir::agent("tools: Agent(kit:b)", "").with(&[("agents/b.md", &definition("b", "tools: Read", ""))]);
    let dir = dir.build("");
    assert!(dir.has("dist/claude-code/hooks/arcus-guard.cjs") && !dir.has("dist/opencode/plugins/arcus-kit-guard.js"));
    assert!(rules(&dir).contains("task={*:deny,b:allow}"));
    assert!(dir.read("dist/opencode/INSTALL.arcus.md").contains("subagent_depth"));
}

#[test]
fn an_agent_that_is_meant_not_to_write_has_no_way_to() {
    let bypassed = ["bypassed-restriction agents/a.md:5:1"];
    assert_eq!(errors("tools: Read, Bash\ndisallowedTools: Edit, Write"), bypassed);
    assert_eq!(errors("tools: Read, Agent\ndisallowedTools: Write"), bypassed);
    for tools in ["Read, Write", "Read, Bash", "Read, Task", "Read, NotebookEdit", "\"*\""] {
        assert_eq!(
            errors(&format!("tools: {tools}\narcus: {{read-only: true}}")),
            ["bypassed-restriction agents/a.md:5:9"]
        );
    }
    let open_to_mcp = "disallowedTools: Edit, Write, Bash, Agent\narcus: {read-only: true}";
    assert_eq!(errors(open_to_mcp), ["bypassed-restriction agents/a.md:5:9 claude-code,opencode"]);
    assert_eq!(errors("disallowedTools: Edit, Write, Bash, Agent, mcp__*\narcus: {read-only: true}"), [""; 0]);
    assert_eq!(errors("tools: Read, WebFetch, mcp__notes__find\narcus: {read-only: true}"), [""; 0]);
    assert_eq!(errors("tools: Read, Bash"), [""; 0]);
}

#[test]
fn memory_is_a_way_to_write() {
    let on_claude = |fields: &str| Dir::agent(fields, "").errors("--host claude-code");
    assert_eq!(
        on_claude("tools: Read\nmemory: project\narcus: {read-only: true}"),
        ["bypassed-restriction agents/a.md:6:9 claude-code"]
    );
    assert_eq!(on_claude("tools: Read\nmemory: project"), ["unenforced-restriction agents/a.md:5:1 claude-code"]);
    assert_eq!(on_claude("tools: Read, Write\nmemory: project"), [""; 0]);
}

#[test]
fn a_hosts_own_fields_cannot_widen_an_agent() {
    assert_eq!(
        errors("tools: Read\narcus:\n  vscode: {tools: [read, execute]}"),
        ["unenforced-restriction agents/a.md:6:12 vscode"]
    );
    assert_eq!(
        errors("tools: Read\narcus:\n  opencode: {permission: {bash: allow}}"),
        ["unenforced-restriction agents/a.md:6:14 opencode"]
    );
    for (native, error) in [
        ("vscode: {tools: [read, \"github/*\"]}", "unenforced-restriction agents/a.md:6:27 vscode"),
        ("claude-code: {tools: \"Read, mcp__github\"}", "unenforced-restriction agents/a.md:6:31 claude-code"),
        ("claude-code: {tools: \"Read(src/**)\"}", "unenforced-restriction agents/a.md:6:25 claude-code"),
        ("opencode: {permission: {github_*: allow}}", "unenforced-restriction agents/a.md:6:27 opencode"),
        ("opencode: {permission: {read: allow}}", "unenforced-restriction agents/a.md:6:27 opencode"),
        ("opencode: {permission: {bahs: deny}}", "unknown-tool agents/a.md:6:27 opencode"),
        ("vscode: {tools: [read, nonsense]}", "unknown-tool agents/a.md:6:26 vscode"),
    ] {
        assert_eq!(errors(&format!("tools: Read\narcus:\n  {native}")), [error]);
    }
    assert_eq!(errors("tools: Read, mcp__wiki\narcus:\n  vscode: {tools: [read, wiki/*]}"), [""; 0]);
    let dir = Dir::agent("tools: Read\narcus:\n  vscode: {tools: [read]}", "").build("");
    assert_eq!(field(&dir, "vscode", "tools"), json!(["read"]));
}

#[test]
fn a_name_that_is_no_tool_is_pointed_at() {
    assert_eq!(errors("tools: Read, Grpe"), ["unknown-tool agents/a.md:4:14"]);
    assert_eq!(errors("tools: Read\ndisallowedTools: [MultiEdit, bash]"), ["unknown-tool agents/a.md:5:30"]);
    assert_eq!(errors("tools: Read, mcp__notes__fi*"), ["unknown-tool agents/a.md:4:14"]);
    assert_eq!(Dir::agent("tools: MultiEdit, Edit", "").findings(""), ["warning unknown-tool agents/a.md:4:8"]);
    assert_eq!(Dir::agent("tools: Read, bash", "").diagnostics("")[0]["help"], "did you mean `Bash`?");
}

#[test]
fn a_power_that_a_host_cannot_give_is_refused_and_a_harmless_tool_is_a_warning() {
    assert_eq!(errors("tools: Skill"), ["unavailable-tool agents/a.md:4:8 vscode"]);
    assert_eq!(errors("tools: Read, Workflow"), ["unavailable-tool agents/a.md:4:14 claude-code"]);
    let findings = Dir::agent("tools: Read, CronList", "").findings("");
    assert_eq!(findings, ["warning narrowed-tools agents/a.md:4:14 copilot-cli,vscode,opencode"]);
}

#[test]
fn mcp_tools_get_each_hosts_spelling() {
    let dir = Dir::agent("tools: mcp__notes__find, mcp__wiki", "").build("");
    assert_eq!(field(&dir, "claude-code", "tools"), "mcp__notes__find, mcp__wiki__*");
    assert_eq!(field(&dir, "copilot-cli", "tools"), json!(["notes/find", "wiki/*"]));
    assert_eq!(field(&dir, "vscode", "tools"), json!(["notes/find", "wiki/*"]));
    assert!(rules(&dir).ends_with("*_*=deny notes_find=allow wiki_*=allow"));
    let partial = "tools: mcp__wiki\ndisallowedTools: mcp__wiki__delete";
    assert_eq!(errors(partial), ["unenforced-restriction agents/a.md:5:18 copilot-cli,vscode"]);
}

#[test]
fn a_tool_newer_than_the_table_is_declared_with_its_power() {
    let config = ("arcus.toml", "[host.opencode]\nextra-tools = { new_search = \"network\" }");
    let dir = Dir::agent("tools: Read, new_search", "").with(&[config]);
    assert_eq!(dir.errors(""), ["unavailable-tool agents/a.md:4:14 claude-code,copilot-cli,vscode"]);
    assert!(rules(&dir.build("--host opencode")).ends_with("*_*=deny new_search=allow"));
    assert!(rules(&Dir::agent("tools: Read", "").with(&[config]).build("")).contains("new_search=deny"));
}

#[test]
fn an_agent_never_has_an_empty_body_where_that_would_lift_its_limits() {
    let dir = Dir::agent("tools: Read", "<!-- only: vscode -->\nLook.\n<!-- /only -->\n").build("");
    assert_eq!(dir.body("dist/copilot-cli/agents/a.md"), "Do the task that you are given.\n");
    assert_eq!([dir.body("dist/vscode/agents/a.md"), dir.body("dist/claude-code/agents/a.md")], ["Look.\n", ""]);
}
