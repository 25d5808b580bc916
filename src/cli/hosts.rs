use clap::Args;

use super::Status;
use super::args::PageFormat;
use crate::error::Result;
use crate::host;
use crate::reference::hosts;

/// List the hosts, or show one host's capability table
#[derive(Args)]
#[command(after_help = "Example:\n  arcus hosts opencode")]
pub struct Hosts {
    /// The host's id, as `--host` takes it
    id: Option<String>,
    /// How the answer is printed
    #[arg(long, default_value = "human")]
    format: PageFormat,
}

impl Hosts {
    pub fn run(self) -> Result<Status> {
        let ids = self.id.as_deref().map_or(host::all_ids(), |id| vec![id]);
        let tables = ids.into_iter().map(hosts::table).collect::<Result<Vec<_>>>()?;
        let chosen = tables.first().filter(|_| self.id.is_some());
        self.format.print(&chosen.map_or_else(|| hosts::overview(&tables), hosts::page), "hosts", &tables);
        Ok(Status::Passed)
    }
}
