//! The process that stays with one host: it enters the sandbox, serves the model and cleans up.
//!
//! It is arcus itself, run again, because only a process with one thread can enter a namespace. Its standard input is
//! a pipe from the parent, so it learns of the parent's end however that came about.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fs, io};

use regex::Regex;

use super::drivers::{self, Driver};
use super::sandbox::{Stage, network, processes};
use super::session::{Failure, Transcript};
use super::{JOB, Job, TRANSCRIPT};

static ABANDONED: AtomicBool = AtomicBool::new(false);

/// Carries out the job in `root`, and leaves the transcript there.
pub fn supervise(root: &Path) -> io::Result<()> {
    let job: Job = serde_json::from_slice(&fs::read(root.join(JOB))?)?;
    let driver = drivers::find(&job.host).ok_or_else(|| io::Error::other("no such host"))?;
    let driver = match driver.successor {
        Some(successor) if job.is_successor => successor.driver,
        _ => driver,
    };
    if job.isolate {
        network::isolate()?;
    }
    processes::adopt_orphans();
    ctrlc::set_handler(|| ABANDONED.store(true, Ordering::Relaxed)).map_err(io::Error::other)?;
    std::thread::spawn(|| {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        ABANDONED.store(true, Ordering::Relaxed);
    });

    let transcript = match Stage::new(&job, driver.manifests, &driver.moves, root, &ABANDONED) {
        Ok(mut stage) => drive(driver, &mut stage),
        Err(error) => Transcript { failure: Some(error.into()), ..Transcript::default() },
    };
    fs::write(root.join(TRANSCRIPT), serde_json::to_vec(&transcript)?)
}

fn drive(driver: &Driver, stage: &mut Stage) -> Transcript {
    let version = version(driver, stage);
    if stage.session.version_only {
        return Transcript { version: version.ok(), ..Transcript::default() };
    }
    let failure = version.clone().and_then(|_| stage.make_repository()).and_then(|()| (driver.run)(stage)).err();
    stage.end_processes();
    Transcript { version: version.ok(), failure, ..stage.model.script().take_transcript() }
}

/// Also shows that the program works at all, so that a later failure can be laid at the files' door.
fn version(driver: &Driver, stage: &mut Stage) -> Result<String, Failure> {
    let broken = |reason: String| Failure::Setup(format!("`{} --version` {reason}", driver.program));
    let status = stage.run((driver.command)(stage).arg("--version")).map_err(|failure| match failure {
        Failure::Setup(_) => failure,
        _ => broken(failure.to_string()),
    })?;
    if !status.success() {
        return Err(broken(stage.exited(status).to_string()));
    }
    let pattern = Regex::new(driver.version).map_err(io::Error::other)?;
    let found = pattern.captures(&stage.output()).map(|found| found[1].to_owned());
    found.ok_or_else(|| broken(format!("printed no version: {}", stage.last_words())))
}
