//! Wraps each hook's command so that it leaves a mark in the throwaway home, and reads the marks.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::ir::Source;
use crate::ir::hooks::Hook;
use crate::span::Spanned;

/// One time that a host started a hook.
pub struct Firing {
    pub payload: Value,
    /// The exit status of the hook's own command, if it came to an end.
    pub status: Option<u8>,
}

/// Only a POSIX shell can leave a mark.
pub fn can_mark(hook: &Hook) -> bool {
    hook.command.is_some() && hook.written.get("shell").is_none_or(|shell| shell == "bash")
}

/// Hooks are numbered through all plugins.
pub fn wrap(source: &mut Source) {
    let hooks = source.plugins.iter_mut().flat_map(|plugin| &mut plugin.hooks).enumerate();
    for (number, hook) in hooks.filter(|(_, hook)| can_mark(hook)) {
        let Some(command) = &mut hook.command else { continue };
        match &mut command.args {
            None => command.line.value = marking(number, &command.line.value),
            Some(args) => {
                let program = std::mem::replace(&mut command.line.value, "/bin/sh".to_owned());
                let front = ["-c".to_owned(), marking(number, r#""$@""#), "sh".to_owned(), program];
                args.splice(..0, front.map(|value| Spanned { value, span: command.line.span.clone() }));
                hook.written.insert("args".to_owned(), args.iter().map(|arg| arg.value.as_str()).collect());
            }
        }
        hook.written.insert("command".to_owned(), command.line.value.as_str().into());
    }
}

/// The host never gets the hook's answer, since a denial would keep the later events from occurring.
fn marking(number: usize, line: &str) -> String {
    let before = format!(r#"arcus_mark=$(mktemp "$HOME/{}XXXXXX"); cat >"$arcus_mark""#, prefix(number));
    format!("{before}; ( {line}\n) <\"$arcus_mark\" >\"$arcus_mark.output\" 2>&1; echo $? >\"$arcus_mark.status\"")
}

fn prefix(number: usize) -> String {
    format!("arcus-hook-{number}-")
}

pub fn read(home: &Path, number: usize) -> Vec<Firing> {
    let files = fs::read_dir(home).into_iter().flatten().flatten();
    let marks = files.filter(|file| file.file_name().to_string_lossy().starts_with(&prefix(number)));
    let firing = |mark: std::path::PathBuf| Firing {
        payload: serde_json::from_slice(&fs::read(&mark).unwrap_or_default()).unwrap_or_default(),
        status: fs::read_to_string(mark.with_extension("status")).ok().and_then(|text| text.trim().parse().ok()),
    };
    marks.map(|file| file.path()).filter(|path| path.extension().is_none()).map(firing).collect()
}
