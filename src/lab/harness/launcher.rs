//! Finds hosts, and starts a supervisor for each run.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use super::drivers::Driver;
use super::sandbox::{processes, write_file};
use super::session::{Failure, Session, Transcript};
use super::{HOST_LOG, JOB, Job, TRANSCRIPT};

const BROWSERS: [&str; 4] = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// A host that is on this machine.
pub struct FoundHost {
    pub driver: &'static Driver,
    /// Its version is a later one than the host's first driver is for.
    pub is_successor: bool,
    program: PathBuf,
    browser: Option<PathBuf>,
}

impl FoundHost {
    /// Takes what is not given from `PATH`. The error says what is missing and how to get it.
    pub fn find(driver: &'static Driver, program: Option<&Path>, browser: Option<&Path>) -> Result<Self, String> {
        let program = locate(program, &[driver.program], driver.install)?;
        let browser =
            if driver.needs_browser { Some(locate(browser, &BROWSERS, "apt install chromium")?) } else { None };
        Ok(Self { driver, is_successor: false, program, browser })
    }
}

fn locate(given: Option<&Path>, names: &[&str], install: &str) -> Result<PathBuf, String> {
    if let Some(path) = given {
        let found = std::path::absolute(path).ok().and_then(|path| which::which(path).ok());
        return found.ok_or_else(|| format!("{} is not a program", path.display()));
    }
    // A relative entry of `PATH` would let the folder under test supply the host.
    let found = names.iter().flat_map(which::which_all_global).flatten().find(|path| path.is_absolute());
    found.ok_or_else(|| format!("`{}` is not on PATH; install it with `{install}`", names.first().unwrap_or(&"")))
}

pub struct Launcher {
    patience: u64,
    /// Why hosts run without a network namespace, if they do.
    pub not_isolated: Option<String>,
}

impl Launcher {
    /// From here on Ctrl-C ends the runs and not the process: see [`Self::was_interrupted`].
    pub fn new(patience: u64) -> io::Result<Self> {
        if cfg!(not(unix)) {
            return Err(io::Error::other("hosts can be run on Linux and macOS only; on Windows, use WSL"));
        }
        ctrlc::set_handler(|| INTERRUPTED.store(true, Ordering::Relaxed)).map_err(io::Error::other)?;
        // A failed attempt can leave a process half inside, so a process of its own makes it.
        let attempt = own_command("isolate")?.output()?;
        let reason = String::from_utf8_lossy(&attempt.stderr).trim().trim_start_matches("error: ").to_owned();
        Ok(Self { patience, not_isolated: (!attempt.status.success()).then_some(reason) })
    }

    pub fn was_interrupted(&self) -> bool {
        INTERRUPTED.load(Ordering::Relaxed)
    }

    /// Gives the host the driver for its version, which it is asked for in the new folder `root`.
    ///
    /// A host that gives none keeps its first driver, and the run after this one reports the failure.
    pub fn identify(&self, host: FoundHost, root: &Path) -> FoundHost {
        let Some(successor) = host.driver.successor else { return host };
        let version = self.run(&host, Session { version_only: true, ..Session::default() }, root, |_| {}).version;
        let major = version.and_then(|version| version.split('.').next()?.parse::<u32>().ok());
        if major < Some(successor.first_major) {
            return host;
        }
        FoundHost { driver: successor.driver, is_successor: true, ..host }
    }

    /// Runs the session in the new folder `root`, telling `progress` how many steps are over.
    pub fn run(&self, host: &FoundHost, session: Session, root: &Path, progress: impl FnMut(usize)) -> Transcript {
        self.supervise(host, session, root, progress)
            .unwrap_or_else(|error| Transcript { failure: Some(error.into()), ..Transcript::default() })
    }

    fn supervise(
        &self,
        host: &FoundHost,
        session: Session,
        root: &Path,
        mut progress: impl FnMut(usize),
    ) -> io::Result<Transcript> {
        if self.was_interrupted() {
            return Err(io::ErrorKind::Interrupted.into());
        }
        fs::create_dir_all(root)?;
        let root = &root.canonicalize()?;
        let job = Job {
            host: host.driver.id.to_owned(),
            is_successor: host.is_successor,
            program: host.program.clone(),
            browser: host.browser.clone(),
            cache: user_cache().unwrap_or_else(|| root.clone()).join("arcus").join(host.driver.id),
            isolate: self.not_isolated.is_none(),
            patience: self.patience,
            session,
        };
        write_file(&root.join(JOB), serde_json::to_vec(&job)?)?;
        let log = File::options().create(true).append(true).open(root.join(HOST_LOG))?;
        let mut command = own_command("supervise")?;
        let mut supervisor = command.arg(root).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(log).spawn()?;

        let (sender, reports) = mpsc::channel();
        let output = supervisor.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
        std::thread::spawn(move || {
            BufReader::new(output).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        while !self.was_interrupted() {
            match reports.recv_timeout(Duration::from_millis(50)) {
                Ok(steps) => progress(steps.parse().unwrap_or_default()),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        // Waiting closes the supervisor's input, which tells it to stop.
        let status = supervisor.wait()?;
        if !status.success() {
            let failure = Failure::Setup(format!("lost its sandbox ({status})"));
            return Ok(Transcript { failure: Some(failure), ..Transcript::default() });
        }
        Ok(serde_json::from_slice(&fs::read(root.join(TRANSCRIPT))?)?)
    }
}

/// A hidden subcommand of this program, which starts without the user's environment.
fn own_command(subcommand: &str) -> io::Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    let path = std::env::var_os("PATH").unwrap_or_default();
    let absolute = std::env::join_paths(std::env::split_paths(&path).filter(|folder| folder.is_absolute()));
    command.args(["harness", subcommand]).env_clear().env("PATH", absolute.map_err(io::Error::other)?);
    processes::in_own_group(&mut command);
    Ok(command)
}

fn user_cache() -> Option<PathBuf> {
    let chosen = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let cache = chosen.or_else(|| Some(std::env::home_dir()?.join(".cache")))?;
    fs::create_dir_all(cache.join("arcus")).is_ok().then_some(cache)
}
