//! The one list of hosts. `build.rs` makes it from the files in `hosts/`, so no table is parsed to know of a host.

use crate::base::error::{Error, Result};
use crate::base::words::choose_from;

/// The text of the files that `hosts/` has for one id.
pub struct Registration {
    pub id: &'static str,
    /// The table is a [`Carrier`](super::Carrier)'s or a [`PackageFormat`](super::PackageFormat)'s, and not a [`Host`](super::Host)'s.
    pub is_carrier: bool,
    pub is_format: bool,
    pub table: &'static str,
    /// The same table as JSON.
    pub json: &'static str,
    pub probes: Option<&'static str>,
    pub lockdown: Option<&'static str>,
}

// Defines `REGISTRY` and `DEFAULT_IDS`.
include!(concat!(env!("OUT_DIR"), "/registry.rs"));

/// Every host and carrier, by the `order` that its table gives.
pub fn registrations() -> &'static [Registration] {
    &REGISTRY
}

pub fn registration(id: &str) -> Option<&'static Registration> {
    REGISTRY.iter().find(|entry| entry.id == id)
}

/// Every host, in the order in which hosts are listed.
pub fn ids() -> Vec<&'static str> {
    REGISTRY.iter().filter(|entry| !entry.is_carrier).map(|entry| entry.id).collect()
}

/// The same with the carriers, which can be built for and have no facts of their own.
pub fn all_ids() -> Vec<&'static str> {
    REGISTRY.iter().map(|entry| entry.id).collect()
}

pub fn is_carrier(id: &str) -> bool {
    registration(id).is_some_and(|entry| entry.is_carrier)
}

/// The id and the table of the host that the user named.
pub fn check_id(id: &str) -> Result<(&'static str, &'static str)> {
    if is_carrier(id) {
        return Err(no_such_host(id));
    }
    check_any_id(id)
}

/// As [`check_id`], and a carrier will do.
pub fn check_any_id(id: &str) -> Result<(&'static str, &'static str)> {
    let entry = registration(id).ok_or_else(|| no_such_host(id))?;
    Ok((entry.id, entry.table))
}

fn no_such_host(id: &str) -> Error {
    Error::Usage(format!("there is no host `{id}`; {}", choose_from(id, ids())))
}

/// The tests parse every built-in table, so one that does not parse is a bug.
pub fn broken_table(id: &str, error: &dyn std::error::Error) -> Error {
    Error::Bug(format!("the table of {id} does not parse: {error}"))
}
