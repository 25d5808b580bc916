//! Hosts' folders that the end user has moved out of their usual place in the home folder.
//!
//! The paths in such a host's table are rewritten before anything reads it, so no pass has to know.

use std::path::{Component, Path, PathBuf};

use sha2::{Digest, Sha256};
use toml::Value;

use crate::base::error::{Error, Result};
use crate::base::paths::resolve;
use crate::base::words::{join_path, slashed, within};
use crate::hosts::{self, Host};
use crate::ir::Scope;

/// The parts of a table that have paths from the home folder.
const USER_SECTIONS: [&[&str]; 3] = [&["scope", "user"], &["hooks", "scope", "user"], &["servers", "scope", "user"]];

#[derive(Debug)]
pub struct Move {
    pub host: &'static str,
    pub variable: String,
    /// Canonical.
    pub folder: PathBuf,
    /// The way there from the home folder.
    pub way: String,
}

impl Move {
    /// Generated scripts find the home folder from their own, so they stay in it when the host's folder is outside.
    pub fn scripts_folder(&self) -> Option<String> {
        if !self.way.starts_with("../") {
            return None;
        }
        let hash = Sha256::digest(&self.way);
        let name: String = hash.iter().take(4).map(|byte| format!("{byte:02x}")).collect();
        Some(format!(".arcus/.moved/{name}"))
    }
}

/// Rewrites each of `hosts` whose variable is set. The moves of other hosts are given too, since an earlier build
/// may have written there.
pub fn follow(home: &Path, hosts: &mut [Host]) -> Result<Vec<Move>> {
    let mut moves = Vec::new();
    for id in hosts::ids() {
        let table = Host::load(id)?;
        let Some(row) = &table.layout(Scope::User).moved_by else { continue };
        let value = PathBuf::from(std::env::var_os(&row.variable).unwrap_or_default());
        if value.as_os_str().is_empty() {
            continue;
        }
        let built = hosts.iter_mut().find(|host| host.id == id);
        let Some(way) = way_to(home, &value) else {
            if built.is_none() {
                continue;
            }
            let fault = format!("{} is `{}`", row.variable, value.display());
            return Err(Error::Usage(format!("{fault}, which is no absolute path on the home folder's drive")));
        };
        // A link inside the home folder leads to the same files by their usual paths.
        let folder = resolve(&value);
        let is_usual = folder == resolve(&home.join(&row.folder)) && folder.starts_with(home);
        let way = if is_usual { row.folder.clone() } else { way };
        let moved = Move { host: id, variable: row.variable.clone(), folder, way };
        if let Some(host) = built {
            *host = rewritten(&row.folder, &moved)?;
        }
        if !is_usual {
            moves.push(moved);
        }
    }
    Ok(moves)
}

/// A way out of the home folder goes by the root, so that it also holds when `HOME` has a link in it.
fn way_to(home: &Path, value: &Path) -> Option<String> {
    let folder = resolve(value);
    if !value.is_absolute() || folder.to_str().is_none() || folder.components().next() != home.components().next() {
        return None;
    }
    if let Ok(inner) = folder.strip_prefix(home) {
        return Some(slashed(inner));
    }
    let is_name = |part: &Component| matches!(part, Component::Normal(_));
    let up = home.components().filter(is_name).map(|_| Component::ParentDir);
    Some(slashed(&up.chain(folder.components().filter(is_name)).collect::<PathBuf>()))
}

fn rewritten(usual: &str, moved: &Move) -> Result<Host> {
    let bug =
        |error: &dyn std::fmt::Display| Error::Bug(format!("the table of {} cannot be moved: {error}", moved.host));
    let mut table: Value = toml::from_str(hosts::check_id(moved.host)?.1).map_err(|error| bug(&error))?;
    for keys in USER_SECTIONS {
        if let Some(section) = keys.iter().try_fold(&mut table, |value, key| value.get_mut(key)) {
            rewrite(section, usual, moved);
        }
    }
    let text = toml::to_string(&table).map_err(|error| bug(&error))?;
    Host::parse(moved.host, &text).map_err(|error| bug(&error))
}

fn rewrite(value: &mut Value, usual: &str, moved: &Move) {
    match value {
        Value::Table(table) => table.iter_mut().for_each(|(_, inner)| rewrite(inner, usual, moved)),
        Value::Array(items) => items.iter_mut().for_each(|item| rewrite(item, usual, moved)),
        Value::String(text) => {
            if let Some(path) = moved_path(text, usual, moved) {
                *text = path;
            }
        }
        _ => {}
    }
}

/// `None` for a text that is no path, or one that stays where it is.
fn moved_path(text: &str, usual: &str, moved: &Move) -> Option<String> {
    if let Some(pattern) = text.strip_prefix('/') {
        let rest = within(pattern, usual)?;
        return Some(format!("/{}", join_path(&as_pattern(&moved.way), rest)));
    }
    // All that hosts keep in the home folder is hidden.
    if !text.strip_prefix('.')?.starts_with(char::is_alphabetic) {
        return None;
    }
    // A host that has a file beside its folder, as `.claude.json` is, looks for it inside the moved one.
    let is_beside = !text.contains('/') && text.starts_with(&format!("{usual}."));
    let rest = if is_beside { text } else { within(text, usual)? };
    let is_script = rest.ends_with(".js") || rest.ends_with(".mjs");
    match moved.scripts_folder() {
        Some(folder) if is_script => Some(join_path(&folder, rest)),
        _ => Some(join_path(&moved.way, rest)),
    }
}

fn as_pattern(path: &str) -> String {
    let mut pattern = String::new();
    for sign in path.chars() {
        if "[]{}*?\\".contains(sign) {
            pattern.push('\\');
        }
        pattern.push(sign);
    }
    pattern
}
