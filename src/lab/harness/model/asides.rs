//! Calls that belong to no step: those that a host's habits ask of the model.

use super::Call;
use crate::lab::harness::session::{Request, Speaker};

const ASIDE: &str = "call_aside_";

/// An id ends with its tool's name, and is the same on a retry.
pub fn with_ids(calls: Vec<Call>, request: &Request) -> Vec<(String, Call)> {
    let id = |index: usize, call: &Call| {
        format!("{ASIDE}{}_{index}-{}", request.messages.len(), call.tool.replace('.', "_"))
    };
    calls.into_iter().enumerate().map(|(index, call)| (id(index, &call), call)).collect()
}

impl Request {
    /// What the host answered to the first such call of this tool.
    pub fn aside(&self, tool: &str) -> Option<&str> {
        let is_it = |id: &str| id.contains(ASIDE) && id.rsplit_once('-').is_some_and(|(_, name)| name == tool);
        let answer = self.messages.iter().find(|message| matches!(&message.role, Speaker::Result(id) if is_it(id)));
        answer.map(|message| message.text.as_str())
    }

    /// Whether the model's last turn consisted of such calls.
    pub(super) fn follows_aside(&self) -> bool {
        let mut latest = self.messages.iter().rev().take_while(|message| message.role != Speaker::Assistant);
        latest.any(|message| matches!(&message.role, Speaker::Result(id) if id.contains(ASIDE)))
    }
}
