//! Reads `src/` as tokens, so that neither a comment nor a string passes for code, and a macro hides nothing.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

#[derive(Default)]
pub struct SourceFile {
    /// From `src/`.
    pub path: String,
    pub module: Vec<String>,
    /// Every path into the crate, from its root, whether it stands in a `use` or in code.
    pub imports: Vec<Vec<String>>,
    /// Its names and literals, and each method that it calls with no argument as `name()`. Tests do not count.
    pub words: BTreeSet<String>,
    /// The structs, enums, traits and aliases that it declares.
    pub types: Vec<String>,
    pub has_opening_comment: bool,
}

pub fn source_files() -> Vec<SourceFile> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(&root).sort_by_file_name() {
        let path = entry.unwrap().into_path();
        if path.extension().is_some_and(|ending| ending == "rs") {
            let inner = path.strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/");
            files.push(SourceFile::new(&inner, &fs::read_to_string(&path).unwrap()));
        }
    }
    files
}

impl SourceFile {
    pub fn new(path: &str, code: &str) -> Self {
        let parts = path.trim_end_matches(".rs").split('/').filter(|part| !matches!(*part, "mod" | "lib"));
        let module: Vec<_> = parts.map(str::to_owned).collect();
        let has_opening_comment = code.starts_with("//! ");
        let mut file = Self { path: path.to_owned(), module: module.clone(), has_opening_comment, ..Self::default() };
        file.scan(code.parse().unwrap(), &module, true);
        file
    }

    pub fn lies_in(&self, layer: &str) -> bool {
        self.module.first().is_some_and(|top| top == layer)
    }

    pub fn folder(&self) -> &[String] {
        &self.module[..self.path.matches('/').count()]
    }

    /// `is_top` says that the tokens are the items of a module, where `type` is no part of an `impl`.
    fn scan(&mut self, stream: TokenStream, module: &[String], is_top: bool) {
        let tokens: Vec<_> = stream.into_iter().collect();
        let is_test = module.last().is_some_and(|name| name == "tests");
        for (at, token) in tokens.iter().enumerate() {
            let before = |count: usize| at.checked_sub(count).map_or(String::new(), |at| name_of(&tokens[at]));
            if let TokenTree::Group(group) = token {
                if before(2) == "mod" {
                    self.scan(group.stream(), &[module, &[before(1)]].concat(), true);
                    continue;
                }
                if group.stream().is_empty() && before(2) == "." && !is_test {
                    self.words.insert(format!("{}()", before(1)));
                }
                self.scan(group.stream(), module, false);
                continue;
            }

            let word = token.to_string();
            let starts_path = matches!(word.as_str(), "crate" | "super") && !(before(1) == ":" && before(2) == ":");
            if starts_path && tokens.get(at + 1).is_some_and(|next| name_of(next) == ":") {
                follow(&tokens[at..], module.to_vec(), &mut self.imports);
            }
            if is_test {
                continue;
            }
            if is_top && matches!(before(1).as_str(), "struct" | "enum" | "trait" | "type") {
                self.types.push(word.clone());
            }
            self.words.insert(word);
        }
    }
}

fn name_of(token: &TokenTree) -> String {
    if matches!(token, TokenTree::Group(_)) { String::new() } else { token.to_string() }
}

/// Adds the path that `tokens` start with, or each of several in braces. `path` is where it starts.
fn follow(mut tokens: &[TokenTree], mut path: Vec<String>, imports: &mut Vec<Vec<String>>) {
    loop {
        match tokens.first() {
            Some(TokenTree::Ident(name)) if name == "crate" => path.clear(),
            Some(TokenTree::Ident(name)) if name == "super" => path.truncate(path.len().saturating_sub(1)),
            Some(TokenTree::Ident(name)) if name == "self" => {}
            Some(TokenTree::Ident(name)) => path.push(name.to_string()),
            Some(TokenTree::Group(group)) if group.delimiter() == Delimiter::Brace => {
                let inner: Vec<_> = group.stream().into_iter().collect();
                for part in inner.split(|token| name_of(token) == ",").filter(|part| !part.is_empty()) {
                    follow(part, path.clone(), imports);
                }
                return;
            }
            _ => break,
        }
        match tokens {
            [_, first, second, rest @ ..] if name_of(first) == ":" && name_of(second) == ":" => tokens = rest,
            _ => break,
        }
    }
    imports.push(path);
}
