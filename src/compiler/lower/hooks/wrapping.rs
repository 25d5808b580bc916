//! What comes before an authored command on a host that runs the source dialect itself.

use itertools::Itertools;

use super::roots::quote;
use super::shells::{Commands, literal};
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
    let is_for_powershell = hook.native_keys.iter().any(|key| key.value == "shell");
    let mut commands = match &command.args {
        Some(args) => {
            Commands { posix: as_line(&command.line, args, output), windows: as_call(&command.line, args, output) }
        }
        None => Commands { posix: command.line.clone(), windows: from_environment(&command.line, output) },
    };
    if let Some(agent) = agent {
        commands = filter::for_agent(agent, &commands);
    }
    if place.is_shared {
        commands = with_plugin_folders(unit, output, &commands);
    }
    Some(if is_for_powershell {
        commands.windows
    } else if suits_powershell(command) {
        commands.for_either(&host.hooks)
    } else {
        commands.posix
    })
}

/// Whether the command as written would start there: it names a program such as `node`, and no script or POSIX shell.
fn suits_powershell(command: &roots::Relocated) -> bool {
    let program = command.line.split(' ').next().unwrap_or_default();
    let is_one_line = [&command.line].into_iter().chain(command.args.iter().flatten()).all(|word| !word.contains('\n'));
    is_one_line && program.chars().all(|letter| letter.is_ascii_alphanumeric()) && !matches!(program, "sh" | "bash")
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

/// How PowerShell names a folder's variable. Windows has no `HOME` in its environment.
fn variable(name: &str) -> String {
    if name == "HOME" { "${HOME}".to_owned() } else { format!("${{env:{name}}}") }
}

/// The variables that the host expands in a command, and the one for the output's folder.
fn folder_variables(output: &str) -> Vec<String> {
    let names = [Root::Plugin.to_string(), Root::Data.to_string(), Root::Project.to_string(), output.to_owned()];
    names.into_iter().unique().collect()
}

/// A line for PowerShell, which does not look in the environment for `${NAME}`.
fn from_environment(line: &str, output: &str) -> String {
    let mut line = line.to_owned();
    for name in folder_variables(output) {
        line = line.replace(&format!("${{{name}}}"), &variable(&name));
    }
    line
}

/// [`as_line`] for PowerShell.
fn as_call(program: &str, args: &[String], output: &str) -> String {
    let mut line = "&".to_owned();
    for text in [program].into_iter().chain(args.iter().map(String::as_str)) {
        let mut word = literal(text);
        for name in folder_variables(output) {
            word = word.replace(&format!("${{{name}}}"), &format!("' + {} + '", variable(&name)));
        }
        line = format!("{line} ({word})");
    }
    line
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
