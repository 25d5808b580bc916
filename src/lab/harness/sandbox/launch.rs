//! Starts a host with a session's own command line.

use std::io::{self, Write};
use std::process::Command;

use crate::lab::harness::session::Launch;

/// Keeps the program, the folder and the environment of the driver's command, and none of its arguments.
pub fn command(launch: &Launch, usual: &Command, prompt: &str, model_url: &str) -> io::Result<Command> {
    let fill = |text: &String| text.replace("{model-url}", model_url);
    let mut command = Command::new(usual.get_program());
    command.env_clear().envs(usual.get_envs().filter_map(|(name, value)| Some((name, value?))));
    command.envs(launch.env.iter().map(|(name, value)| (name, fill(value)))).args(launch.arguments.iter().map(fill));
    if let Some(folder) = usual.get_current_dir() {
        command.current_dir(folder);
    }
    // The prompt is far shorter than a pipe's buffer.
    let (input, mut typed) = io::pipe()?;
    write!(typed, "{prompt}{}", launch.more_prompt)?;
    command.stdin(input);
    Ok(command)
}
