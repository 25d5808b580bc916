//! `arcus hosts`: the capability tables.

mod hooks;
mod page;

use clap::Args;

use super::Status;
use super::common::args::PageFormat;
use crate::base::error::Result;
use crate::hosts::{self, Host};

/// List the hosts, or show one host's capability table
#[derive(Args)]
#[command(after_help = "Examples:\n  arcus hosts opencode\n  arcus hosts --hooks")]
pub struct HostsArgs {
    /// The host's id, as `--host` takes it
    id: Option<String>,
    /// Show the hook events and replies of every host
    #[arg(long, conflicts_with = "id")]
    hooks: bool,
    /// How the answer is printed
    #[arg(long, default_value = "human")]
    format: PageFormat,
}

impl HostsArgs {
    pub fn run(self) -> Result<Status> {
        let ids = self.id.as_deref().map_or(hosts::all_ids(), |id| vec![id]);
        let tables = ids.into_iter().map(page::table).collect::<Result<Vec<_>>>()?;
        let page = match tables.first() {
            _ if self.hooks => hooks::page(&hosts::ids().into_iter().map(Host::load).collect::<Result<Vec<_>>>()?),
            Some(table) if self.id.is_some() => page::page(table),
            _ => page::overview(&tables),
        };
        self.format.print(&page, "hosts", &tables);
        Ok(Status::Passed)
    }
}
