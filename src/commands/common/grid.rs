//! Agents by hosts: the powers and the model in each cell. It knows nothing of where the agents come from.

use itertools::Itertools;
use strum::VariantArray;

use crate::base::page::{Page, code};
use crate::base::paths::file_name;

use crate::ir::{Access, ModelRelease, Power};

/// How many hosts stand side by side in 80 columns, and how wide each may be.
const HOSTS_ACROSS: usize = 4;
const CELL_WIDTH: usize = 11;

pub struct Grid<'a> {
    /// What the rows are.
    pub title: &'a str,
    pub hosts: &'a [&'static str],
    /// A name, and a cell for each host.
    pub rows: Vec<(String, Vec<Cell<'a>>)>,
}

pub struct Cell<'a> {
    pub content: CellContent<'a>,
    pub model: Option<&'a str>,
    pub mark: Option<CellMark>,
}

pub enum CellContent<'a> {
    Powers(&'a Access<'a>),
    /// A word or two in place of powers.
    Words(String),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum CellMark {
    Fails,
    Waived,
}

impl CellMark {
    fn sign_and_word(self) -> (char, &'static str) {
        match self {
            Self::Fails => ('!', "fails"),
            Self::Waived => ('~', "waived"),
        }
    }
}

impl Grid<'_> {
    /// In letters, with a legend, for a terminal.
    pub fn add_compact(&self, page: &mut Page) {
        for (band, hosts) in self.hosts.chunks(HOSTS_ACROSS).enumerate() {
            let rows = self.rows.iter().map(|(name, cells)| {
                let cells = cells.iter().skip(band * HOSTS_ACROSS).take(HOSTS_ACROSS).map(Cell::compact);
                [code(name)].into_iter().chain(cells).collect_vec()
            });
            let rows = rows.filter(|row| row.iter().skip(1).any(|cell| !cell.is_empty()));
            page.table([&self.title].into_iter().chain(hosts), rows.collect());
        }
        let cells = || self.rows.iter().flat_map(|(_, cells)| cells);
        let mut legend = Vec::new();
        if cells().any(|cell| matches!(cell.content, CellContent::Powers(_))) {
            let letters = Power::VARIANTS.iter().map(|power| format!("{} {power}", letter(*power))).join("  ");
            legend.push(format!("{letters}  m MCP"));
            legend.push("A capital is limited to some commands, paths, names or servers.".to_owned());
        }
        let marks = cells().filter_map(|cell| cell.mark).sorted().dedup().map(CellMark::sign_and_word);
        let marks = marks.map(|(sign, word)| format!("{sign} {word}")).join("  ");
        if !marks.is_empty() {
            legend.push(marks);
        }
        if !legend.is_empty() {
            page.paragraph(legend.join("\n"));
        }
    }

    /// In words and whole model ids, where width is no concern.
    pub fn add_in_full(&self, page: &mut Page) {
        let rows = self
            .rows
            .iter()
            .map(|(name, cells)| [code(name)].into_iter().chain(cells.iter().map(Cell::full)).collect());
        page.table([&self.title].into_iter().chain(self.hosts), rows.collect());
    }
}

impl Cell<'_> {
    fn compact(&self) -> String {
        let content = match &self.content {
            CellContent::Powers(powers) => letters(powers),
            CellContent::Words(words) => words.clone(),
        };
        let mark = self.mark.map(|mark| format!(" {}", mark.sign_and_word().0)).unwrap_or_default();
        [content + &mark].into_iter().chain(self.model.map(short_model)).join("\n")
    }

    fn full(&self) -> String {
        let content = match &self.content {
            CellContent::Powers(powers) => powers.in_words(),
            CellContent::Words(words) => words.clone(),
        };
        let mark = self.mark.map(|mark| format!("({})", mark.sign_and_word().1));
        [content].into_iter().chain(self.model.map(code)).chain(mark).join("\n")
    }
}

fn letter(power: Power) -> char {
    match power {
        Power::Read => 'r',
        Power::Write => 'w',
        Power::Shell => 'x',
        Power::Network => 'n',
        Power::Dispatch => 'd',
        Power::Skill => 's',
    }
}

fn letters(access: &Access) -> String {
    let mut letters = String::new();
    for power in Power::VARIANTS {
        letters.push(if access.limited.contains(power) {
            letter(*power).to_ascii_uppercase()
        } else if access.powers.contains(power) {
            letter(*power)
        } else {
            '-'
        });
    }
    letters.push(if access.is_open_to_mcp() {
        'm'
    } else if access.mcp.is_empty() {
        '-'
    } else {
        'M'
    });
    letters
}

/// `sonnet-4.6` whichever provider serves it; any other id without its provider, and cut to fit.
fn short_model(id: &str) -> String {
    let name = match ModelRelease::of(id) {
        Some(release) => release.to_string(),
        None => file_name(id).to_owned(),
    };
    if name.chars().count() <= CELL_WIDTH { name } else { name.chars().take(CELL_WIDTH - 1).chain(['…']).collect() }
}
