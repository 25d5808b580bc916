//! Facts that depend on the scope.

use serde::Deserialize;

use crate::ir::Scope;

/// Whether a row with this `scopes` key holds in a scope. Without the key it holds in all.
pub fn in_scope(scopes: &Option<Vec<Scope>>, scope: Scope) -> bool {
    scopes.as_ref().is_none_or(|scopes| scopes.contains(&scope))
}

/// A section that each scope may have.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ByScope<T> {
    plugin: Option<T>,
    project: Option<T>,
    pub user: Option<T>,
}

impl<T> Default for ByScope<T> {
    fn default() -> Self {
        Self { plugin: None, project: None, user: None }
    }
}

impl<T> ByScope<T> {
    pub fn get(&self, scope: Scope) -> Option<&T> {
        match scope {
            Scope::Plugin => self.plugin.as_ref(),
            Scope::Project => self.project.as_ref(),
            Scope::User => self.user.as_ref(),
        }
    }
}
