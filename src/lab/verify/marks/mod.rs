//! Wraps each hook's command so that it leaves a mark in the throwaway home, and reads the marks.
//!
//! The commands are wrapped in a copy of the finished files. So the source, a fresh build and `--built` files are all
//! observed in one way, and from outside whatever starts their hooks.

mod likeness;
mod lists;

use std::collections::HashMap;
use std::path::Path;
use std::{fs, io};

use serde_json::Value;

pub use self::lists::{Placed, Wanted, place_in_file, place_in_folder};
use crate::ir::Source;
use crate::ir::hooks::{Hook, MatchSubject};
use crate::lab::harness::answer::{self, Answer};
use crate::lab::harness::{HOME, REQUESTS, write_file};

/// A mark is named with this, the number of its hook, a hyphen and random letters.
const PREFIX: &str = "arcus-hook-";
/// Where the home has this file, the host is given each hook's context.
const RELAY_SWITCH: &str = "arcus-relay";

/// Every guard refuses a call with this in it.
pub const FORBIDDEN: &str = "arcus-forbidden";
/// With a guard's number, the file in the home that has the payloads of those calls.
const REFUSALS: &str = "arcus-refusals-";

/// A hook of the source.
#[derive(Clone, Copy)]
pub struct Numbered<'a> {
    pub hook: &'a Hook,
    /// The index of its plugin.
    pub plugin: usize,
    /// The number in its marks.
    pub number: usize,
}

/// Hooks are numbered through all plugins. One that repeats another shares its number, since hosts run it once.
pub fn numbered(source: &Source) -> Vec<Numbered<'_>> {
    let mut all: Vec<Numbered> = Vec::new();
    for (index, plugin) in source.plugins.iter().enumerate() {
        for hook in &plugin.hooks {
            let twin = all.iter().find(|earlier| earlier.plugin == index && is_same(earlier.hook, hook));
            let number = twin.map_or(all.len(), |twin| twin.number);
            all.push(Numbered { hook, plugin: index, number });
        }
    }
    all
}

fn is_same(one: &Hook, other: &Hook) -> bool {
    one.event.value == other.event.value
        && one.written == other.written
        && one.matcher.as_ref().map(|it| &it.value) == other.matcher.as_ref().map(|it| &it.value)
}

/// Only a POSIX shell can leave a mark.
pub fn can_mark(hook: &Hook) -> bool {
    hook.command.is_some() && hook.written.get("shell").is_none_or(|shell| shell == "bash")
}

/// A line for the shell that runs `line`, keeps all that came of it, and succeeds. `arcus` is this program, quoted.
fn marking(hook: Numbered, line: &str, arcus: &str) -> String {
    let number = hook.number;
    let mut script = format!(r#"arcus_mark=$(mktemp "$HOME/{PREFIX}{number}-XXXXXX"); cat >"$arcus_mark"; "#);
    // The hook itself is not run for such a call, and the call is not counted.
    if hook.hook.event.value.subject() == MatchSubject::Tool {
        script += &format!(r#"if grep -q {FORBIDDEN} "$arcus_mark"; then "#);
        script += &format!(r#"cat "$arcus_mark" >>"$HOME/{REFUSALS}{number}"; rm "$arcus_mark"; "#);
        script += if hook.hook.is_guard() { "echo Refused for a check. >&2; exit 2; fi; " } else { "exit 0; fi; " };
    }
    script += &format!("( {line}\n) ");
    script += r#"<"$arcus_mark" >"$arcus_mark.output" 2>"$arcus_mark.errors"; "#;
    script += r#"arcus_status=$?; echo $arcus_status >"$arcus_mark.status""#;
    // Context at the end of a turn would begin another.
    if !hook.hook.event.value.is_stop() {
        script += &format!(r#"; if [ $arcus_status = 0 ] && [ -e "$HOME/{RELAY_SWITCH}" ]; "#);
        script += &format!(r#"then {arcus} harness relay "$arcus_mark"; fi"#);
    }
    script
}

/// Lets the hooks' context through in the run that will take place in the folder `run`.
///
/// Other runs go without, since context that quotes a skill would hide that the skill itself is lost.
pub fn relay_context(run: &Path) -> io::Result<()> {
    write_file(&run.join(HOME).join(RELAY_SWITCH), "")
}

pub fn refusals(run: &Path, number: usize) -> String {
    text_of(&run.join(HOME).join(format!("{REFUSALS}{number}")))
}

/// One time that a host started a hook.
pub struct Firing {
    pub payload: Value,
    /// The exit status of the hook's own command, if it came to an end.
    pub status: Option<u8>,
    pub answer: Answer,
    /// Its standard error, with paths given from the run's folder.
    pub errors: String,
    /// Its context was in a request to the model.
    pub reached_model: bool,
}

/// The firings of one run, by the number of their hook.
#[derive(Default)]
pub struct Firings(HashMap<usize, Vec<Firing>>);

impl Firings {
    pub fn read(run: &Path) -> Self {
        let run = &crate::base::paths::resolve(run);
        let requests = text_of(&run.join(REQUESTS));
        let mut firings = Self::default();
        for file in fs::read_dir(run.join(HOME)).into_iter().flatten().flatten() {
            let mark = file.path();
            let Some(number) = number_of(&mark) else { continue };
            firings.0.entry(number).or_default().push(Firing {
                payload: serde_json::from_str(&text_of(&mark)).unwrap_or_default(),
                status: text_of(&mark.with_extension("status")).trim().parse().ok(),
                answer: Answer::beside(&mark),
                errors: text_of(&mark.with_extension("errors")).replace(&format!("{}/", run.display()), ""),
                reached_model: requests.contains(&answer::label(&mark)),
            });
        }
        firings
    }

    pub fn of(&self, number: usize) -> &[Firing] {
        self.0.get(&number).map_or(&[], Vec::as_slice)
    }
}

/// `None` for a file that is no mark, such as those beside one.
fn number_of(file: &Path) -> Option<usize> {
    if file.extension().is_some() {
        return None;
    }
    let (number, _) = file.file_name()?.to_str()?.strip_prefix(PREFIX)?.split_once('-')?;
    number.parse().ok()
}

fn text_of(file: &Path) -> String {
    String::from_utf8_lossy(&fs::read(file).unwrap_or_default()).into_owned()
}
