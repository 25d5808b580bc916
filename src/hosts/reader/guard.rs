//! The guards in a generated script, for whoever has only the built files.

use serde::Deserialize;

use super::Reader;
use crate::ir::Guard;

/// What stands before the script's data.
const START_OF_PLAN: &str = "const plan = /** @type {any} */ (";

#[derive(Deserialize)]
struct GuardPlan {
    hosts: Vec<GuardedHost>,
}

#[derive(Deserialize)]
struct GuardedHost {
    name: String,
    guards: Vec<Guard>,
}

impl Reader<'_> {
    /// This host's guards. Any other script has none.
    pub fn guards_in(self, script: &str) -> Vec<Guard> {
        let data = script.split_once(START_OF_PLAN).map_or("", |(_, data)| data);
        let Some(Ok(GuardPlan { hosts })) = serde_json::Deserializer::from_str(data).into_iter().next() else {
            return Vec::new();
        };
        hosts.into_iter().filter(|host| host.name == self.host.name).flat_map(|host| host.guards).collect()
    }
}
