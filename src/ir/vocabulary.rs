//! The words of the source dialect: its keys and its tool names.

use crate::ir::Kind::{Agent, Command, Plugin, Skill};
use crate::ir::{Builtin, Field, Kind};

const AGENT: &[Kind] = &[Agent];
const PROMPT: &[Kind] = &[Skill, Command];
const ITEM: &[Kind] = &[Agent, Skill, Command];
const MANIFEST: &[Kind] = &[Plugin];
const ANY: &[Kind] = &[Agent, Skill, Command, Plugin];

/// The keys of each kind of file. There are no others.
const KEYS: &[(&str, Field, &[Kind])] = &[
    ("name", Field::Name, ANY),
    ("description", Field::Description, ANY),
    ("when_to_use", Field::WhenToUse, PROMPT),
    ("tools", Field::Tools, AGENT),
    ("disallowedTools", Field::DeniedTools, ITEM),
    ("disallowed-tools", Field::DeniedTools, PROMPT),
    ("allowed-tools", Field::PreApprovedTools, PROMPT),
    ("model", Field::Model, ITEM),
    ("effort", Field::Effort, ITEM),
    ("maxTurns", Field::TurnLimit, AGENT),
    ("memory", Field::Memory, AGENT),
    ("isolation", Field::Isolation, AGENT),
    ("skills", Field::PreloadedSkills, AGENT),
    ("background", Field::Background, ITEM),
    ("omitClaudeMd", Field::OmitInstructions, AGENT),
    ("autoCompactWindow", Field::CompactWindow, AGENT),
    ("experimental", Field::Experimental, &[Agent, Plugin]),
    ("permissionMode", Field::PermissionMode, AGENT),
    ("hooks", Field::Hooks, ITEM),
    ("mcpServers", Field::McpServers, AGENT),
    ("initialPrompt", Field::InitialPrompt, AGENT),
    ("observer", Field::Observer, AGENT),
    ("observerMessage", Field::ObserverMessage, AGENT),
    ("observeSubagents", Field::ObserveSubagents, AGENT),
    ("user-invocable", Field::UserInvocable, ITEM),
    ("disable-model-invocation", Field::UserOnly, ITEM),
    ("argument-hint", Field::ArgumentHint, ITEM),
    ("arguments", Field::NamedArguments, PROMPT),
    ("context", Field::Fork, PROMPT),
    ("agent", Field::ForkAgent, PROMPT),
    ("paths", Field::Paths, PROMPT),
    ("shell", Field::Shell, PROMPT),
    ("color", Field::Color, AGENT),
    ("metadata", Field::Metadata, ANY),
    ("version", Field::Version, ANY),
    ("license", Field::License, ANY),
    ("compatibility", Field::Compatibility, PROMPT),
    ("$schema", Field::Schema, MANIFEST),
    ("displayName", Field::DisplayName, MANIFEST),
    ("author", Field::Author, MANIFEST),
    ("homepage", Field::Homepage, MANIFEST),
    ("repository", Field::Repository, MANIFEST),
    ("keywords", Field::Keywords, MANIFEST),
    ("dependencies", Field::Dependencies, MANIFEST),
    ("defaultEnabled", Field::DefaultEnabled, MANIFEST),
    ("userConfig", Field::UserConfig, MANIFEST),
    ("settings", Field::Settings, MANIFEST),
    ("channels", Field::Channels, MANIFEST),
    ("lspServers", Field::LanguageServers, MANIFEST),
    ("outputStyles", Field::OutputStyles, MANIFEST),
    ("monitors", Field::Monitors, MANIFEST),
    ("themes", Field::Themes, MANIFEST),
    ("workflows", Field::Workflows, MANIFEST),
    ("types", Field::Types, MANIFEST),
    ("engines", Field::Engines, MANIFEST),
    ("network", Field::Network, MANIFEST),
    ("optionalDependencies", Field::OptionalDependencies, MANIFEST),
    ("binaries", Field::Binaries, MANIFEST),
    ("icon", Field::Icon, MANIFEST),
    ("screenshots", Field::Screenshots, MANIFEST),
    ("supportUrl", Field::SupportUrl, MANIFEST),
    ("documentationUrl", Field::DocumentationUrl, MANIFEST),
    ("privacyPolicyUrl", Field::PrivacyPolicyUrl, MANIFEST),
    ("termsOfServiceUrl", Field::TermsOfServiceUrl, MANIFEST),
];

/// Keys that belong to another kind of file or another host, and the field their author wanted.
const MIX_UPS: &[(&str, Field, &[Kind])] = &[
    ("allowed-tools", Field::Tools, AGENT),
    ("allowedTools", Field::Tools, AGENT),
    ("permission", Field::Tools, AGENT),
    ("permissions", Field::Tools, AGENT),
    ("excludedTools", Field::DeniedTools, AGENT),
    ("excluded-tools", Field::DeniedTools, AGENT),
    ("denied-tools", Field::DeniedTools, ITEM),
    ("steps", Field::TurnLimit, AGENT),
    ("reasoning-effort", Field::Effort, ITEM),
    ("tools", Field::PreApprovedTools, PROMPT),
    ("hide-from-slash-command-tool", Field::UserOnly, PROMPT),
];

/// Files and folders at a plugin's root that are a component, as the manifest key of the same field is.
pub const COMPONENT_PATHS: &[(&str, Field)] = &[
    (".lsp.json", Field::LanguageServers),
    ("output-styles", Field::OutputStyles),
    ("monitors/monitors.json", Field::Monitors),
    ("settings.json", Field::Settings),
    ("themes", Field::Themes),
    ("workflows", Field::Workflows),
];

const TOOLS: &[(&str, Builtin)] = &[
    ("Read", Builtin::ReadFile),
    ("Grep", Builtin::SearchText),
    ("Glob", Builtin::FindFiles),
    ("LSP", Builtin::QueryLanguageServer),
    ("Edit", Builtin::EditFile),
    ("Write", Builtin::WriteFile),
    ("NotebookEdit", Builtin::EditNotebook),
    ("Bash", Builtin::RunShell),
    ("PowerShell", Builtin::RunPowershell),
    ("Monitor", Builtin::WatchCommand),
    ("WebFetch", Builtin::FetchUrl),
    ("WebSearch", Builtin::SearchWeb),
    ("Agent", Builtin::Dispatch),
    ("Task", Builtin::Dispatch),
    ("Workflow", Builtin::RunWorkflow),
    ("Skill", Builtin::LoadSkill),
    ("TodoWrite", Builtin::WriteTodos),
    ("TaskCreate", Builtin::CreateTask),
    ("TaskGet", Builtin::GetTask),
    ("TaskList", Builtin::ListTasks),
    ("TaskUpdate", Builtin::UpdateTask),
    ("TaskStop", Builtin::StopJob),
    ("AskUserQuestion", Builtin::AskUser),
    ("EnterPlanMode", Builtin::EnterPlanMode),
    ("ExitPlanMode", Builtin::ExitPlanMode),
    ("ToolSearch", Builtin::SearchTools),
    ("ListAgents", Builtin::ListAgents),
    ("SendMessage", Builtin::MessageAgent),
    ("ReportFindings", Builtin::ReportFindings),
    ("ScheduleWakeup", Builtin::ScheduleWakeup),
    ("CronCreate", Builtin::CreateSchedule),
    ("CronDelete", Builtin::DeleteSchedule),
    ("CronList", Builtin::ListSchedules),
    ("EnterWorktree", Builtin::EnterWorktree),
    ("ExitWorktree", Builtin::ExitWorktree),
    ("ListMcpResourcesTool", Builtin::ListMcpResources),
    ("ReadMcpResourceTool", Builtin::ReadMcpResource),
    ("Artifact", Builtin::PublishArtifact),
    ("PushNotification", Builtin::NotifyUser),
    ("RemoteTrigger", Builtin::TriggerRemote),
    ("ReadMcpResourceDirTool", Builtin::ReadMcpFolder),
    ("RefreshMcpTools", Builtin::RefreshMcpTools),
    ("WaitForMcpServers", Builtin::WaitForMcpServers),
    ("StructuredOutput", Builtin::ReturnStructure),
    ("SendUserMessage", Builtin::MessageUser),
    ("SendUserFile", Builtin::SendFileToUser),
    ("ReadNotifications", Builtin::ReadNotifications),
    ("ArtifactComments", Builtin::ReadArtifactComments),
    ("ArtifactData", Builtin::UseArtifactData),
    ("ArtifactCheck", Builtin::CheckArtifact),
    ("DesignSync", Builtin::SyncDesign),
    ("Projects", Builtin::UseProject),
    ("ProposeGoal", Builtin::ProposeGoal),
    ("ShareOnboardingGuide", Builtin::ShareOnboardingGuide),
    ("ShowOnboardingRolePicker", Builtin::PickOnboardingRole),
    ("OfferChromeSetup", Builtin::OfferBrowserSetup),
    ("SendFeedback", Builtin::SendFeedback),
    ("EndConversation", Builtin::EndConversation),
    ("SubagentHandback", Builtin::HandBack),
];

/// The argument of the dispatch tool that names the agent.
pub const DISPATCH_ARGUMENT: &str = "subagent_type";

/// The built-in agents that have every tool.
pub const OPEN_AGENTS: [&str; 2] = ["general-purpose", "claude"];

/// Names that grant nothing any more, and the tool that does their job now.
const RETIRED_TOOLS: &[(&str, &str)] = &[
    ("MultiEdit", "Edit"),
    ("LS", "Glob"),
    ("NotebookRead", "Read"),
    ("TodoRead", "TodoWrite"),
    ("SlashCommand", "Skill"),
    ("BashOutput", "Bash"),
    ("TaskOutput", "Read"),
    ("AgentOutputTool", "Read"),
    ("KillShell", "TaskStop"),
    ("KillBash", "TaskStop"),
    ("TeamCreate", "Agent"),
    ("TeamDelete", "Agent"),
];

fn find(table: &[(&str, Field, &[Kind])], kind: Kind, key: &str) -> Option<Field> {
    table.iter().find(|(name, _, kinds)| *name == key && kinds.contains(&kind)).map(|(_, field, _)| *field)
}

pub fn field(kind: Kind, key: &str) -> Option<Field> {
    find(KEYS, kind, key)
}

/// Each key of a kind of file, with its field.
pub fn keys(kind: Kind) -> impl Iterator<Item = (&'static str, Field)> + Clone {
    KEYS.iter().filter(move |(_, _, kinds)| kinds.contains(&kind)).map(|(key, field, _)| (*key, *field))
}

pub fn key_of(kind: Kind, field: Field) -> Option<&'static str> {
    keys(kind).find(|(_, found)| *found == field).map(|(key, _)| key)
}

/// The real key that an unknown one was most likely meant to be.
pub fn meant_key(kind: Kind, key: &str) -> Option<&'static str> {
    let mixed_up = find(MIX_UPS, kind, key).and_then(|field| key_of(kind, field));
    mixed_up.or_else(|| crate::base::words::nearest(key, keys(kind).map(|(key, _)| key)))
}

/// The field of [`meant_key`].
pub fn meant_field(kind: Kind, key: &str) -> Option<Field> {
    field(kind, meant_key(kind, key)?)
}

/// The tool that does the job of a retired one.
pub fn successor(name: &str) -> Option<&'static str> {
    RETIRED_TOOLS.iter().find(|(retired, _)| *retired == name).map(|(_, successor)| *successor)
}

pub fn tool(name: &str) -> Option<Builtin> {
    TOOLS.iter().find(|(found, _)| *found == name).map(|(_, tool)| *tool)
}

pub fn tool_names() -> impl Iterator<Item = &'static str> + Clone {
    TOOLS.iter().map(|(name, _)| *name)
}

pub fn tool_name(tool: Builtin) -> &'static str {
    TOOLS.iter().find(|(_, found)| *found == tool).map_or("", |(name, _)| name)
}

/// The words that a field takes, where they are a closed set.
pub fn choices(field: Field) -> &'static [&'static str] {
    match field {
        Field::Effort => &["low", "medium", "high", "xhigh", "max"],
        Field::Memory => &["user", "project", "local"],
        Field::Isolation => &["worktree", "remote"],
        Field::PermissionMode => &["default", "plan", "acceptEdits", "auto", "dontAsk", "bypassPermissions"],
        Field::Fork => &["fork", "inline"],
        Field::Shell => &["bash", "powershell"],
        _ => &[],
    }
}
