//! A file with git's conflict markers in it.

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Common,
    Ours,
    Base,
    Theirs,
}

/// The two texts that were merged. `None` without a conflict, or when one is not closed.
pub fn sides(text: &str) -> Option<[String; 2]> {
    let (mut ours, mut theirs) = (String::new(), String::new());
    let mut section = Section::Common;
    for line in text.split_inclusive('\n') {
        match (section, line.trim_end().split(' ').next().unwrap_or_default()) {
            (Section::Common, "<<<<<<<") => section = Section::Ours,
            (Section::Ours, "|||||||") => section = Section::Base,
            (Section::Ours | Section::Base, "=======") => section = Section::Theirs,
            (Section::Theirs, ">>>>>>>") => section = Section::Common,
            (Section::Common, _) => {
                ours += line;
                theirs += line;
            }
            (Section::Ours, _) => ours += line,
            (Section::Base, _) => {}
            (Section::Theirs, _) => theirs += line,
        }
    }
    (section == Section::Common && ours != theirs).then_some([ours, theirs])
}
