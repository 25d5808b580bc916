//! The keys of a project's `settings.json`. `settings.local.json` is personal, and is never read.

use super::fields::Context;
use super::tools;
use crate::diagnostics::{Finding, Sink};
use crate::ir::{Field, Kind, SettingEffect, Team, TeamSetting, ToolRule};
use crate::syntax::tree::{Entry, Node};

/// The keys that concern Claude Code's own display, account, model or upkeep.
const OWN_KEYS: &str = "$schema alwaysThinkingEnabled apiKeyHelper attribution autoCompactEnabled autoMemoryDirectory \
    autoMemoryEnabled autoUpdates autoUpdatesChannel availableModels awsAuthRefresh awsCredentialExport cleanupPeriodDays \
    companyAnnouncements editorMode effortLevel fastMode feedbackSurveyRate fileSuggestion forceLoginMethod \
    forceLoginOrgUUID includeCoAuthoredBy includeGitInstructions language model modelOverrides otelHeadersHelper \
    outputStyle plansDirectory preferredNotifChannel prefersReducedMotion respectGitignore showThinkingSummaries \
    showTurnDuration skipWebFetchPreflight spinnerTipsEnabled spinnerTipsOverride spinnerVerbs statusLine teammateMode \
    terminalProgressBarEnabled theme verbose viewMode voiceEnabled worktree";

/// How the variables start that only Claude Code reads.
const OWN_VARIABLES: [&str; 13] = [
    "ANTHROPIC_",
    "API_TIMEOUT_MS",
    "BASH_DEFAULT_TIMEOUT",
    "BASH_MAX_",
    "CLAUDE_",
    "DISABLE_",
    "ENABLE_LSP_TOOL",
    "ENABLE_TOOL_SEARCH",
    "MAX_MCP_OUTPUT",
    "MAX_THINKING_TOKENS",
    "MCP_T",
    "OTEL_",
    "USE_BUILTIN_RIPGREP",
];

pub fn parse(settings: &Node, context: &Context, findings: &mut Vec<Finding>) -> Team {
    let mut team = Team::default();
    for entry in findings.ok(settings.map()).unwrap_or_default() {
        if entry.key.value != "permissions" {
            team.settings.push(setting(entry.key.value.clone(), entry, effect(entry)));
            continue;
        }
        for inner in findings.ok(entry.node.map()).unwrap_or_default() {
            match inner.key.value.as_str() {
                "deny" => team.denied = rules(&inner.node, context, findings),
                "ask" => team.asked = rules(&inner.node, context, findings),
                _ => {}
            }
            team.settings.push(setting(format!("permissions.{}", inner.key.value), inner, effect_of_permission(inner)));
        }
    }
    let disabled = settings.get("disabledMcpjsonServers").map_or(&[][..], Node::one_or_more);
    team.disabled_servers = disabled.iter().filter_map(|name| findings.ok(name.spanned_text())).collect();
    team
}

fn setting(key: String, entry: &Entry, effect: SettingEffect) -> TeamSetting {
    TeamSetting { key, value: entry.node.to_json(), span: entry.span(), effect }
}

fn rules(list: &Node, context: &Context, findings: &mut Vec<Finding>) -> Vec<ToolRule> {
    let mut rules = Vec::new();
    for node in findings.ok(list.list()).unwrap_or_default() {
        // A skill's lists are permission rules too.
        let rule = node.spanned_text().and_then(|word| tools::rule(Kind::Skill, Field::DeniedTools, &word, context));
        rules.extend(findings.ok(rule).flatten());
    }
    rules
}

fn effect(Entry { key, node }: &Entry) -> SettingEffect {
    let inner = node.map().unwrap_or_default();
    let unless_empty = |is_empty: bool, effect| if is_empty { SettingEffect::Own } else { effect };
    match key.value.as_str() {
        "hooks" | "disableAllHooks" | "disabledMcpjsonServers" => SettingEffect::Carried,
        "enableAllProjectMcpServers" | "enabledMcpjsonServers" | "extraKnownMarketplaces" => SettingEffect::Trust,
        "env" => {
            let is_own = |variable: &Entry| OWN_VARIABLES.iter().any(|start| variable.key.value.starts_with(start));
            unless_empty(inner.iter().all(is_own), SettingEffect::Behaves)
        }
        "sandbox" => {
            let is_on = node.get("enabled").is_some_and(|flag| flag.flag().unwrap_or(false));
            unless_empty(!is_on, SettingEffect::Restricts)
        }
        "skillOverrides" => {
            unless_empty(inner.iter().all(|skill| skill.node.text().ok() == Some("on")), SettingEffect::Behaves)
        }
        "agent" | "claudeMdExcludes" => SettingEffect::Behaves,
        "deniedMcpServers" | "allowedMcpServers" => SettingEffect::Restricts,
        "enabledPlugins" => {
            unless_empty(inner.iter().all(|plugin| plugin.node.flag().ok() == Some(false)), SettingEffect::Unknown)
        }
        name if OWN_KEYS.split_whitespace().any(|own| own == name) => SettingEffect::Own,
        _ => SettingEffect::Unknown,
    }
}

fn effect_of_permission(Entry { key, node }: &Entry) -> SettingEffect {
    match key.value.as_str() {
        "deny" | "ask" => SettingEffect::Rules,
        "defaultMode" if matches!(node.text(), Ok("plan" | "dontAsk")) => SettingEffect::Restricts,
        "allow" | "additionalDirectories" | "defaultMode" => SettingEffect::Trust,
        "disableBypassPermissionsMode" | "disableAutoMode" => SettingEffect::Own,
        // A misspelt `deny` must not pass.
        _ => SettingEffect::Restricts,
    }
}
