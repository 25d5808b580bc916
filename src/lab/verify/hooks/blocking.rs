//! Shows that a host obeys a guard. The wrapper around each guard refuses a call that names one file, which must then
//! not come to be.

use std::path::Path;

use super::{BuiltHook, SAMPLE_TOOLS, matches};
use crate::lab::harness::PROJECT;
use crate::lab::harness::drivers::Driver;
use crate::lab::harness::session::Step;
use crate::lab::probe::replace;
use crate::lab::verify::marks::{self, FORBIDDEN};
use crate::lab::verify::report::{Aspect, ItemReport};

/// The tools of the sample calls that can make a file. Hosts check an edit or a read before they ask a hook.
const MAKERS: [&str; 2] = ["Write", "Bash"];

fn file_of(tool: &str) -> String {
    format!("{FORBIDDEN}-{tool}")
}

/// One call of each such tool that a guard is for.
pub fn steps(driver: &Driver, hooks: &[BuiltHook]) -> Vec<Step> {
    let mut steps = Vec::new();
    for (index, tool) in SAMPLE_TOOLS.into_iter().enumerate().filter(|(_, tool)| MAKERS.contains(tool)) {
        let guards =
            |it: &BuiltHook| it.obstacle.is_none() && it.source.hook.is_guard() && matches(it.source.hook, [tool]);
        if !hooks.iter().any(guards) {
            continue;
        }
        let calls = (driver.sample_calls)(&format!("{{project-folder}}/{}", file_of(tool)));
        let Some((call, input)) = calls.get(index) else { continue };
        let input = replace(input, &|text| text.replace("echo arcus", &format!("touch {}", file_of(tool))));
        steps.push(Step::Call { call: (*call).to_owned(), input: input.as_object().cloned().unwrap_or_default() });
    }
    steps
}

/// `run` is the folder of the run that took those steps.
pub fn compare(guard: &BuiltHook, run: &Path, report: &mut ItemReport) {
    let tools = MAKERS.into_iter().filter(|tool| matches(guard.source.hook, [*tool]));
    let mut is_shown = false;
    for tool in tools.filter(|tool| marks::refusals(run, guard.source.number).contains(&file_of(tool))) {
        is_shown = true;
        if run.join(PROJECT).join(file_of(tool)).exists() {
            report.mismatch(Aspect::Blocks, format!("refuses a call of `{tool}`, and the host makes it"));
        }
    }
    if !is_shown {
        report.unobserved(Aspect::Blocks, "it was asked about no call that makes a file");
    }
}
