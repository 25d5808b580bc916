//! How the model gets things done on one host. Each driver has its own.

use super::Call;
use crate::lab::harness::session::Request;

pub struct Moves {
    /// How many dispatches the host takes in one turn.
    pub dispatches_at_once: usize,
    /// The call that hands a task (the second argument) to an agent.
    pub dispatch: fn(&str, &str) -> Call,
    /// The call that loads a skill, if the request gives the model a way to.
    pub load_skill: fn(&str, &Request) -> Option<Call>,
    pub listed_agents: fn(&Request) -> Vec<String>,
    pub listed_skills: fn(&Request) -> Vec<String>,
    pub habits: Habits,
}

/// Where a host departs from the plain run, in which a request shows every tool and each step takes one call.
pub struct Habits {
    /// The calls that have to come before the next step, such as waiting for an agent in the background.
    pub asides: fn(&Request) -> Vec<Call>,
    /// The calls with which an agent begins, to find out which of the tools on offer it may use.
    pub trials: fn(&Request) -> Vec<Call>,
    /// Makes the request's tools those that the model can really call, from what the conversation has shown so far.
    pub correct_tools: fn(&mut Request),
    /// Puts a call that has the table's names into those of this version of the host.
    pub respell: fn(Call, &Request) -> Call,
    /// Tools with no power that this version offers where the table says that it does not, or the other way round.
    pub unlike_the_table: &'static [&'static str],
    /// The call that ends an agent's conversation, where plain text does not.
    pub last_call: fn(&Request) -> Option<Call>,
    /// Whether the request leaves out MCP tools that the model would have to search for.
    pub defers_mcp_tools: fn(&Request) -> bool,
    /// The file that an answer names in place of a text that is too long for it.
    pub overflow_file: fn(&str) -> Option<String>,
    /// The tools that some models are never offered, so that their absence proves nothing.
    pub model_bound_tools: &'static [&'static str],
    /// Unless every call is approved beforehand, the host keeps tools from its agents.
    pub needs_approval: bool,
    /// The model is told which agents there are.
    pub lists_agents: bool,
}

impl Habits {
    pub const PLAIN: Self = Self {
        asides: |_| Vec::new(),
        trials: |_| Vec::new(),
        correct_tools: |_| {},
        respell: |call, _| call,
        unlike_the_table: &[],
        last_call: |_| None,
        defers_mcp_tools: |_| false,
        overflow_file: |_| None,
        model_bound_tools: &[],
        needs_approval: false,
        lists_agents: true,
    };
}
