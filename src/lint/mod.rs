//! Rules that hold on every host.

mod declarations;
mod references;

use crate::ir::Catalog;
use crate::project::Project;
use crate::report::Finding;

pub fn lint(project: &Project, catalog: &Catalog) -> Vec<Finding> {
    let mut findings = Vec::new();
    declarations::lint(project, catalog, &mut findings);
    references::lint(project, catalog, &mut findings);
    findings
}
