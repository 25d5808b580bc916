//! What a host makes of an agent that has a guard, and the guards in a generated script.

use serde::Deserialize;
use serde_json::Value;

use super::{Header, Reader};
use crate::hosts::hooks::GuardRow;
use crate::ir::{Access, Field, Guard, Kind, McpTool};

/// The key of a header that holds the hooks in a host's own form.
pub const OWN_HOOKS: &str = "hooks";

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

impl<'a> Reader<'a> {
    /// `None` where no guard can be written.
    pub fn guard_row(self) -> Option<&'a GuardRow> {
        let hooks = &self.host.hooks;
        (self.host.carrier.is_none() && hooks.place(self.scope)?.guard.is_some()).then_some(&hooks.guard)
    }

    /// What an agent can do once its guard, if it has one, is running.
    pub fn guarded_access(self, header: &Header, guard: Option<&Guard>, asked: &[McpTool]) -> Access<'a> {
        match guard {
            Some(guard) => guard.limit(self.access(&self.without_guard(header, guard), asked)),
            None => self.access(header, asked),
        }
    }

    /// The header without the hook that starts the guard, and without the denials that last until it has loaded.
    pub fn without_guard(self, header: &Header, guard: &Guard) -> Header {
        let mut header = header.clone();
        let key = self.host.key_for(Kind::Agent, self.scope, Field::Tools);
        if let Some(Value::Object(rules)) = key.and_then(|key| header.get_mut(key)) {
            rules.retain(|key, rule| !guard.reopens.contains(key) || rule != "deny");
        }
        if let Some(Value::Object(events)) = header.get_mut(OWN_HOOKS) {
            for hooks in events.values_mut().filter_map(Value::as_array_mut) {
                hooks.retain(|hook| !hook.to_string().contains(&guard.script));
            }
            events.retain(|_, hooks| hooks.as_array().is_none_or(|hooks| !hooks.is_empty()));
            if events.is_empty() {
                header.shift_remove(OWN_HOOKS);
            }
        }
        header
    }

    /// This host's guards. Any other script has none.
    pub fn guards_in(self, script: &str) -> Vec<Guard> {
        let data = script.split_once(START_OF_PLAN).map_or("", |(_, data)| data);
        let Some(Ok(GuardPlan { hosts })) = serde_json::Deserializer::from_str(data).into_iter().next() else {
            return Vec::new();
        };
        hosts.into_iter().filter(|host| host.name == self.host.name).flat_map(|host| host.guards).collect()
    }
}
