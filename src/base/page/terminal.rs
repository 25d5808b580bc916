//! A page as plain text of at most 80 columns.

use itertools::Itertools;
use textwrap::core::display_width;
use textwrap::{Options, WordSeparator, WordSplitter};

use super::{Block, MORE};
use crate::base::words::printable;

const WIDTH: usize = 80;
const GAP: usize = 2;
/// A word that is longer than this may be broken, to keep a table's columns side by side.
const LONGEST_WORD: usize = 28;

pub fn block(block: &Block) -> Vec<String> {
    match block {
        Block::Heading(level, text) => {
            let mut lines = wrap(&bare(text), WIDTH);
            let width = lines.iter().map(|line| display_width(line)).max().unwrap_or(0);
            lines.push(if *level == 1 { "=" } else { "-" }.repeat(width));
            lines
        }
        Block::Paragraph(text) => wrap(text, WIDTH),
        Block::List(items) => items.iter().flat_map(|item| hanging("- ", "  ", item)).collect(),
        Block::Facts(facts) => {
            let rows = facts.iter().map(|(label, value)| vec![bare(label), bare(value)]).collect_vec();
            columns(&rows).unwrap_or_default()
        }
        Block::Table(rows) => {
            let rows = rows.iter().map(|row| row.iter().map(|cell| bare(cell)).collect_vec()).collect_vec();
            columns(&rows).unwrap_or_else(|| records(&rows))
        }
    }
}

/// A cell's place sets it apart, so it needs no backticks.
fn bare(text: &str) -> String {
    printable(text).replace('`', "").replace('\t', " ")
}

fn wrap(text: &str, width: usize) -> Vec<String> {
    let options =
        Options::new(width).word_separator(WordSeparator::AsciiSpace).word_splitter(WordSplitter::NoHyphenation);
    textwrap::wrap(&printable(text).replace('\t', " "), options).into_iter().map(String::from).collect()
}

fn hanging(first: &str, others: &str, text: &str) -> Vec<String> {
    let lines = wrap(text, WIDTH - others.len()).into_iter().enumerate();
    lines.map(|(index, line)| format!("{}{line}", if index == 0 { first } else { others })).collect()
}

/// `None` when there are too many columns to stand side by side.
fn columns(rows: &[Vec<String>]) -> Option<Vec<String>> {
    let widths = widths(rows)?;
    let mut lines = Vec::new();
    for row in rows {
        let cells = row.iter().zip(&widths).map(|(cell, width)| wrap(cell, *width)).collect_vec();
        for index in 0..cells.iter().map(Vec::len).max().unwrap_or(0) {
            let mut parts = cells.iter().zip(&widths).map(|(cell, width)| {
                let part = cell.get(index).map_or("", String::as_str);
                format!("{part}{}", " ".repeat((width + GAP).saturating_sub(display_width(part))))
            });
            lines.push(parts.join("").trim_end().to_owned());
        }
    }
    Some(lines)
}

/// Narrows the widest column that can still wrap, until all fit.
fn widths(rows: &[Vec<String>]) -> Option<Vec<usize>> {
    let widest = |column: usize, separators: &[char]| {
        let parts = rows.iter().filter_map(|row| row.get(column)).flat_map(|cell| cell.split(separators));
        parts.map(display_width).max().unwrap_or(0).clamp(1, WIDTH)
    };
    let count = rows.first()?.len();
    let least = (0..count).map(|column| widest(column, &[' ', '\n']).min(LONGEST_WORD)).collect_vec();
    let mut widths = (0..count).map(|column| widest(column, &['\n'])).collect_vec();
    while widths.iter().map(|width| width + GAP).sum::<usize>() > WIDTH + GAP {
        let narrowable = widths.iter_mut().zip(&least).filter(|(width, least)| **width > **least);
        *narrowable.map(|(width, _)| width).max()? -= 1;
    }
    Some(widths)
}

/// A paragraph for each row, with each cell after its column's name.
fn records(rows: &[Vec<String>]) -> Vec<String> {
    let Some((names, rows)) = rows.split_first() else { return Vec::new() };
    let record = |row: &Vec<String>| {
        let given = names.iter().zip(row).filter(|(_, cell)| !cell.is_empty());
        let mut parts = given.map(|(name, cell)| if name == MORE { cell.clone() } else { format!("{name}: {cell}") });
        hanging("- ", "  ", &parts.join("; ").replace('\n', "; "))
    };
    rows.iter().flat_map(record).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::page::Page;

    proptest! {
        #[test]
        fn a_table_fits_and_loses_no_letter(row in prop::collection::vec("[z界 \n\t\u{1b}]{0,120}|z{0,120}", 1..9)) {
            let mut page = Page::default();
            page.table(0..row.len(), vec![row.clone()]);
            let text = page.to_terminal();
            prop_assert!(text.lines().all(|line| display_width(line) <= WIDTH), "{text}");
            prop_assert!(!text.contains(['\u{1b}', '\t']), "a control character is shown");
            prop_assert_eq!(text.matches(['z', '界']).count(), row.concat().matches(['z', '界']).count());
        }
    }
}
