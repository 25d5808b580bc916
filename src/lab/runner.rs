//! What `verify` and `probe` share: the choice of hosts, a scratch folder, progress, and how a host's run ended.

use std::path::{Path, PathBuf};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use serde::Serialize;
use tempfile::TempDir;

use super::harness::session::{Failure, Session, Transcript};
use super::harness::{FoundHost, HOST_LOG, Launcher, drivers};
use crate::base::error::{Error, IoContext, Result};
use crate::base::words::choose_from;
use crate::hosts::{self, Host, VersionGap};

#[derive(Debug, clap::Args)]
pub struct HostOptions {
    /// Run this program as the host, in place of the one on PATH
    #[arg(long, value_name = "ID=PATH", value_parser = host_and_path)]
    host_bin: Vec<(String, PathBuf)>,
    /// The Chromium or Chrome that shows VS Code, in place of the one on PATH
    #[arg(long, value_name = "PATH")]
    browser: Option<PathBuf>,
    /// Give up on a host that makes no progress for this long
    #[arg(long, value_name = "SECONDS", default_value_t = 120, value_parser = clap::value_parser!(u64).range(1..))]
    timeout: u64,
}

fn host_and_path(text: &str) -> Result<(String, PathBuf), String> {
    let (id, path) = text.split_once('=').ok_or("expected a host's id, `=` and a path")?;
    if !hosts::ids().contains(&id) {
        return Err(format!("there is no host `{id}`; {}", choose_from(id, hosts::ids())));
    }
    Ok((id.to_owned(), path.into()))
}

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum RunStatus {
    /// The host cannot be run, or is not installed and nobody asked for it by name.
    Skipped,
    Passed,
    Mismatched,
    /// The host could not be run, which says nothing about the files.
    Error,
}

/// How one host's check ended.
#[derive(Debug, Serialize)]
pub struct Ending {
    pub host: &'static str,
    pub status: RunStatus,
    pub version: Option<String>,
    /// Why the host was skipped or did not finish.
    pub message: Option<String>,
    /// Kept only when something went wrong.
    pub log: Option<PathBuf>,
}

impl Ending {
    pub fn new(host: &'static str, status: RunStatus) -> Self {
        Self { host, status, version: None, message: None, log: None }
    }

    /// The host's files could not be prepared.
    pub fn failed(host: &'static str, error: std::io::Error) -> Self {
        Self { message: Some(Failure::from(error).to_string()), ..Self::new(host, RunStatus::Error) }
    }

    /// How the version that ran stands to the table. A host that gave none has no gap.
    pub fn gap_to(&self, table: &Host) -> Option<VersionGap> {
        table.gap_to(self.version.as_deref()?)
    }
}

pub struct Runner<'a> {
    options: &'a HostOptions,
    /// The hosts that the user asked for with `--host`.
    named: &'a [String],
    /// The folder arcus runs in.
    base: &'a Path,
    launcher: Launcher,
    scratch: TempDir,
    bars: MultiProgress,
}

impl<'a> Runner<'a> {
    pub fn new(options: &'a HostOptions, named: &'a [String], base: &'a Path) -> Result<Self> {
        let launcher = Launcher::new(options.timeout).map_err(|error| Error::Usage(error.to_string()))?;
        let mut folder = tempfile::Builder::new();
        #[cfg(unix)]
        folder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        // A short name, since hosts put sockets below it and the path of a socket has about 100 bytes.
        let scratch = folder.prefix("arcus-").tempdir().cannot("make a folder in", &std::env::temp_dir())?;
        Ok(Self { options, named, base, launcher, scratch, bars: MultiProgress::new() })
    }

    /// A folder that lasts as long as the run.
    pub fn folder(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    pub fn find(&self, id: &'static str) -> Result<FoundHost, Box<Ending>> {
        let given = self.options.host_bin.iter().rfind(|(host, _)| host == id).map(|(_, path)| self.base.join(path));
        let browser = self.options.browser.as_ref().map(|path| self.base.join(path));
        let Some(driver) = drivers::find(id) else {
            let message = Some("arcus cannot check it, since no build of it runs offline".to_owned());
            return Err(Box::new(Ending { message, ..Ending::new(id, RunStatus::Skipped) }));
        };
        let host = FoundHost::find(driver, given.as_deref(), browser.as_deref()).map_err(|message| {
            let is_named = given.is_some() || self.named.iter().any(|host| host == id);
            let status = if is_named { RunStatus::Error } else { RunStatus::Skipped };
            Box::new(Ending { message: Some(message), ..Ending::new(id, status) })
        })?;
        Ok(self.launcher.identify(host, &self.folder(&format!("{id}-version"))))
    }

    /// A bar on a terminal's standard error, for all the steps that the host will take.
    pub fn bar(&self, host: &FoundHost, steps: usize) -> ProgressBar {
        let style = ProgressStyle::with_template("{prefix:12} {bar:30} {pos}/{len} {elapsed}");
        let bar = ProgressBar::new(steps as u64).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        let bar = self.bars.add(bar.with_prefix(host.driver.id));
        bar.enable_steady_tick(std::time::Duration::from_millis(500));
        bar
    }

    pub fn run(&self, host: &FoundHost, session: Session, folder: &Path, bar: &ProgressBar) -> Transcript {
        let mut shown = 0;
        self.launcher.run(host, session, folder, |done| {
            bar.inc(done.saturating_sub(shown) as u64);
            shown = shown.max(done);
        })
    }

    /// The end of a run in `folder`. Its log is worth keeping unless it passed.
    pub fn ending(host: &FoundHost, status: RunStatus, transcript: &Transcript, folder: &Path) -> Ending {
        Ending {
            version: transcript.version.clone(),
            message: transcript.failure.as_ref().map(ToString::to_string),
            log: (status != RunStatus::Passed).then(|| folder.join(HOST_LOG)),
            ..Ending::new(host.driver.id, status)
        }
    }

    /// Removes the scratch folder unless an ending points into it, and sums the endings up.
    pub fn finish<'e>(mut self, endings: impl Iterator<Item = &'e Ending> + Clone) -> Result<Summary> {
        let _ = self.bars.clear();
        if self.launcher.was_interrupted() {
            return Err(Error::Usage("interrupted".to_owned()));
        }
        self.scratch.disable_cleanup(endings.clone().any(|ending| ending.log.is_some()));
        let worst = endings.map(|ending| ending.status).max();
        Ok(Summary { status: worst.unwrap_or(RunStatus::Skipped), not_isolated: self.launcher.not_isolated })
    }
}

pub struct Summary {
    /// The worst of the hosts' endings, so `Skipped` means that none ran.
    pub status: RunStatus,
    /// Why the hosts ran without a network namespace, if they did.
    pub not_isolated: Option<String>,
}
