//! The paths of a table that follow when the end user moves the host's folder.

use super::Host;
use super::hooks::EntryPoint;

/// What a path of the table leads to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PathUse {
    Plain,
    /// A script that arcus generates.
    Script,
    /// It is a pattern as in `.gitignore`.
    Pattern,
}

impl Host {
    /// Every path of the user scope, from the home folder.
    pub fn user_paths(&mut self) -> Vec<(&mut String, PathUse)> {
        let (mut plain, mut scripts, mut patterns) = (Vec::new(), Vec::new(), Vec::new());
        let layout = &mut self.scope.user;
        plain.extend([&mut layout.agents, &mut layout.skills]);
        plain.extend(&mut layout.commands);
        scripts.extend(&mut layout.startup_script);
        for shared in &mut layout.also_reads {
            plain.push(&mut shared.folder);
            plain.extend(shared.turn_off.iter_mut().chain(&mut shared.hide).map(|setting| &mut setting.file));
        }
        patterns.extend(layout.reserved.iter_mut().flat_map(|reserved| &mut reserved.paths));

        if let Some(place) = &mut self.hooks.scope.user {
            let is_module = self.hooks.adapter.as_ref().is_some_and(|adapter| adapter.entry == EntryPoint::Module);
            if is_module {
                scripts.push(&mut place.file)
            } else {
                plain.push(&mut place.file)
            }
            scripts.extend(&mut place.adapter);
            plain.extend(&mut place.also_reads);
            plain.extend(place.imports.as_mut().map(|imported| &mut imported.file));
        }
        if let Some(place) = &mut self.servers.scope.user {
            plain.push(&mut place.file);
            plain.extend(place.also_reads.iter_mut().chain(&mut place.hides));
            scripts.extend(&mut place.script);
        }

        let mut paths = Vec::new();
        for (list, purpose) in [(plain, PathUse::Plain), (scripts, PathUse::Script), (patterns, PathUse::Pattern)] {
            paths.extend(list.into_iter().map(|path| (path, purpose)));
        }
        paths
    }
}
