//! A file with git's conflict markers in it.

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Common,
    Ours,
    Base,
    Theirs,
}

/// The two texts that were merged. `None` without a conflict, or when one is not closed.
pub fn sides(text: &str) -> Option<[String; 2]> {
    let (mut ours, mut theirs) = (String::new(), String::new());
    let mut part = Part::Common;
    for line in text.split_inclusive('\n') {
        match (part, line.trim_end().split(' ').next().unwrap_or_default()) {
            (Part::Common, "<<<<<<<") => part = Part::Ours,
            (Part::Ours, "|||||||") => part = Part::Base,
            (Part::Ours | Part::Base, "=======") => part = Part::Theirs,
            (Part::Theirs, ">>>>>>>") => part = Part::Common,
            (Part::Common, _) => {
                ours += line;
                theirs += line;
            }
            (Part::Ours, _) => ours += line,
            (Part::Base, _) => {}
            (Part::Theirs, _) => theirs += line,
        }
    }
    (part == Part::Common && ours != theirs).then_some([ours, theirs])
}
