//! `arcus harness`: the parts of a run that need a process of their own. It is no promise to users.

use std::io::{self, Write};
use std::path::PathBuf;

use super::sandbox::network;
use super::{FoundHost, Launcher, answer, drivers, mcp, supervisor};
use crate::base::error::Error;

#[derive(Debug, clap::Subcommand)]
pub enum Hidden {
    /// Reads a session as JSON, runs it in the new folder ROOT and prints the transcript
    Run {
        host: String,
        program: PathBuf,
        root: PathBuf,
        #[arg(long, default_value_t = 120)]
        timeout: u64,
    },
    /// Carries out the job in ROOT
    Supervise { root: PathBuf },
    /// Tries to enter a network namespace
    Isolate,
    /// Serves MCP tools that say that they were called
    Mcp { name: String, tools: Vec<String> },
    /// Prints the context of the hook that left MARK
    Relay { mark: PathBuf },
}

impl Hidden {
    pub fn run(self) -> crate::base::error::Result<()> {
        self.carry_out().map_err(|error| Error::Usage(error.to_string()))
    }

    fn carry_out(self) -> io::Result<()> {
        match self {
            Self::Run { host, program, root, timeout } => {
                let driver = drivers::find(&host).ok_or_else(|| io::Error::other("no such host"))?;
                let host = FoundHost::find(driver, Some(&program), None).map_err(io::Error::other)?;
                let session = serde_json::from_reader(io::stdin())?;
                let launcher = Launcher::new(timeout)?;
                let host = launcher.identify(host, &root.join("version"));
                let transcript = launcher.run(&host, session, &root, |_| {});
                io::stdout().write_all(&serde_json::to_vec(&transcript)?)?;
            }
            Self::Supervise { root } => supervisor::supervise(&root)?,
            Self::Isolate => network::isolate()?,
            Self::Mcp { name, tools } => mcp::serve(&name, &tools, io::stdin().lock(), io::stdout().lock())?,
            Self::Relay { mark } => answer::relay(&mark, io::stdout().lock())?,
        }
        Ok(())
    }
}
