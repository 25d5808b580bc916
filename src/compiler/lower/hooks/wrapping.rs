//! What comes before an authored command on a host that runs the source dialect itself.

use super::roots::quote;
use super::shells::{self, Commands, folder_variables, literal, variable};
use super::{filter, roots};
use crate::compiler::lower::Unit;
use crate::hosts::Host;
use crate::hosts::hooks::HooksPlace;
use crate::ir::hooks::{Hook, Occasion};
use crate::ir::mcp::Root;

/// The command with what has to come before it, for a hook that is for one agent or lies outside a plugin.
pub fn wrap(unit: Unit, host: &Host, place: &HooksPlace, hook: &Hook, command: &roots::Relocated) -> Option<String> {
    let output = place.base_variable.as_ref()?;
    let agent = if let Some(Occasion::Agent(agent)) = &hook.occasion { Some(agent) } else { None };
    if agent.is_none() && !place.is_shared {
        return None;
    }
    let posix = command.args.as_ref().map_or(command.line.clone(), |args| as_line(&command.line, args, output));
    let is_for_powershell = hook.native_keys.iter().any(|key| key.value == "shell");
    let windows = if is_for_powershell && command.args.is_none() {
        Some(shells::from_environment(&command.line, output))
    } else {
        shells::as_call(command, output)
    };
    let has_both = windows.is_some();
    let mut commands = Commands { posix, windows: windows.unwrap_or_default() };
    if let Some(agent) = agent {
        commands = filter::for_agent(agent, &commands);
    }
    if place.is_shared {
        commands = with_plugin_folders(unit, output, &commands);
    }
    Some(if is_for_powershell && has_both {
        commands.windows
    } else if has_both {
        commands.for_either(&host.hooks)
    } else {
        commands.posix
    })
}

/// Only a plugin's hooks are given its folders, so any other has to set them itself.
fn with_plugin_folders(unit: Unit, output: &str, commands: &Commands) -> Commands {
    let (root, data) = (unit.plugin_root(), format!(".local/share/arcus/{}", unit.plugin.name));
    // The host refuses a hook outside a plugin that has these exact words in it.
    let mut line = commands.posix.clone();
    for name in [Root::Plugin, Root::Data] {
        line = line.replace(&format!("${{{name}}}"), &format!("${{{name}:?}}"));
    }
    let (root_name, data_name) = (Root::Plugin, Root::Data);
    let exported = format!(r#"{root_name}="${output}"/{} {data_name}="$HOME"/{}"#, quote(root), quote(&data));
    let steps = [
        format!("$env:{root_name} = Join-Path {} {}", variable(output), literal(root)),
        format!("$env:{data_name} = Join-Path $HOME {}", literal(&data)),
        format!("$null = New-Item -Force -Type Directory $env:{data_name}"),
    ];
    Commands {
        posix: format!(r#"export {exported}; mkdir -p "${data_name}"; {line}"#),
        windows: format!("{}; {}", steps.join("; "), commands.windows),
    }
}

/// A program and its arguments as a line for the shell, in which only the folders' variables expand.
pub fn as_line(program: &str, args: &[String], output: &str) -> String {
    let mut line = "exec".to_owned();
    for text in [program].into_iter().chain(args.iter().map(String::as_str)) {
        let mut word = quote(text);
        for name in folder_variables(output) {
            word = word.replace(&format!("${{{name}}}"), &format!(r#"'"${{{name}}}"'"#));
        }
        line = format!("{line} {word}");
    }
    line
}
