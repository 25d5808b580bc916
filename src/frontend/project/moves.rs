//! Hosts' folders that the end user has moved out of their usual place in the home folder.
//!
//! The paths in such a host's table are rewritten before anything reads it, so no pass has to know.

use std::path::{Component, Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::base::error::{Error, Result};
use crate::base::paths::{join_path, resolve, slashed, within};
use crate::base::{digest, globs};
use crate::hosts::{self, Host, PathUse};
use crate::ir::Scope;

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
        let name = digest::hex(&Sha256::digest(&self.way)[..4]);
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
            for (path, purpose) in host.user_paths() {
                if let Some(new) = moved_path(path, purpose, &row.folder, &moved) {
                    *path = new;
                }
            }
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

/// `None` for a path that stays where it is. `usual` is the folder that has moved.
fn moved_path(path: &str, purpose: PathUse, usual: &str, moved: &Move) -> Option<String> {
    if purpose == PathUse::Pattern {
        let rest = within(path.strip_prefix('/')?, usual)?;
        return Some(format!("/{}", join_path(&globs::literal(&moved.way), rest)));
    }
    // A host that has a file beside its folder, as `.claude.json` is, looks for it inside the moved one.
    let is_beside = !path.contains('/') && path.starts_with(&format!("{usual}."));
    let rest = if is_beside { path } else { within(path, usual)? };
    match moved.scripts_folder() {
        Some(folder) if purpose == PathUse::Script => Some(join_path(&folder, rest)),
        _ => Some(join_path(&moved.way, rest)),
    }
}
