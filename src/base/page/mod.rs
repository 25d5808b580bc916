//! A document that is put together once and shown in a terminal or as Markdown.
//!
//! Its text is plain, with `code` between backticks. Each renderer keeps whatever else it holds from acting as markup.

mod markdown;
mod terminal;

/// The name of a column whose cells name their own parts, a line each.
pub const MORE: &str = "more";

#[derive(Default)]
pub struct Page {
    blocks: Vec<Block>,
}

enum Block {
    Heading(usize, String),
    Paragraph(String),
    List(Vec<String>),
    /// The first row names the columns.
    Table(Vec<Vec<String>>),
    /// Labels and their values.
    Facts(Vec<(String, String)>),
}

impl Page {
    /// The title has level 1.
    pub fn heading(&mut self, level: usize, text: impl Into<String>) {
        self.blocks.push(Block::Heading(level, text.into()));
    }

    pub fn paragraph(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Paragraph(text.into()));
    }

    pub fn list(&mut self, items: Vec<String>) {
        if !items.is_empty() {
            self.blocks.push(Block::List(items));
        }
    }

    /// A cell may have several lines.
    pub fn table(&mut self, columns: impl IntoIterator<Item = impl ToString>, mut rows: Vec<Vec<String>>) {
        if !rows.is_empty() {
            rows.insert(0, columns.into_iter().map(|column| column.to_string()).collect());
            self.blocks.push(Block::Table(rows));
        }
    }

    /// Labels with no value are left out.
    pub fn facts(&mut self, facts: impl IntoIterator<Item = (impl ToString, String)>) {
        let given = facts.into_iter().filter(|(_, value)| !value.is_empty());
        let facts: Vec<_> = given.map(|(label, value)| (label.to_string(), value)).collect();
        if !facts.is_empty() {
            self.blocks.push(Block::Facts(facts));
        }
    }

    pub fn to_terminal(&self) -> String {
        self.render(terminal::block)
    }

    pub fn to_markdown(&self) -> String {
        self.render(markdown::block)
    }

    fn render(&self, block: fn(&Block) -> Vec<String>) -> String {
        self.blocks.iter().map(|it| block(it).join("\n") + "\n").collect::<Vec<_>>().join("\n")
    }
}

pub fn code(text: impl std::fmt::Display) -> String {
    format!("`{text}`")
}
