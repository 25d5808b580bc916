//! `arcus probe`: holds the tables against the real hosts.

use std::path::{Path, PathBuf};

use clap::Args;
use rayon::prelude::*;

use super::Status;
use super::common::args::Format;
use super::common::terminal;
use crate::base::error::Result;
use crate::hosts;
use crate::lab::print;
use crate::lab::probe::{self, ProbedTable};
use crate::lab::runner::{HostOptions, Runner};

/// Measure the hosts' capability tables again on the installed versions
#[derive(Args)]
#[command(after_help = "Example:\n  arcus probe --host copilot-cli")]
pub struct ProbeArgs {
    /// Only this host; may be repeated [default: every host that is installed]
    #[arg(long = "host", value_name = "ID", value_delimiter = ',')]
    hosts: Vec<String>,
    #[command(flatten)]
    running: HostOptions,
    /// How the result is printed
    #[arg(long, default_value = "human")]
    format: Format,
    /// For work on arcus: take the tables and probes that DIR has, in place of the built-in ones
    #[arg(long, value_name = "DIR", hide = true)]
    tables: Option<PathBuf>,
    /// For work on arcus: only the rows that name this probe
    #[arg(long, value_name = "PROBE", value_delimiter = ',', hide = true)]
    only: Vec<String>,
}

impl ProbeArgs {
    pub fn run(self, folder: &Path) -> Result<Status> {
        for id in &self.hosts {
            hosts::check_id(id)?;
        }
        let ids = hosts::ids().into_iter().filter(|id| self.hosts.is_empty() || self.hosts.iter().any(|it| it == id));
        let edited = self.tables.map(|tables| folder.join(tables));
        let tables = ids.map(|id| ProbedTable::load(id, edited.as_deref())).collect::<Result<Vec<_>>>()?;
        let runner = Runner::new(&self.running, &self.hosts, folder)?;
        let reports = tables.par_iter().map(|table| probe::probe(&runner, table, &self.only));
        let reports = reports.collect::<Result<Vec<_>>>()?;
        let summary = runner.finish(reports.iter().map(|report| &report.ending))?;
        terminal::print(&match self.format {
            Format::Human => print::tables(&reports, &summary),
            Format::Json => format!("{:#}\n", print::json(&reports, &summary)),
        });
        Ok(summary.status.into())
    }
}
