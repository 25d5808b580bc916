//! Code scanning and annotations look for a file from the root of the checkout, wherever arcus ran.

use std::path::Path;

use itertools::Itertools;

#[derive(Default)]
pub struct Checkout {
    /// The folders that lead from its root to the folder arcus runs in.
    way: Vec<String>,
}

impl Checkout {
    /// `folder` is the one arcus runs in, from the checkout's root.
    pub fn new(folder: &Path) -> Self {
        Self { way: folder.iter().map(|name| name.to_string_lossy().into_owned()).collect() }
    }

    /// A shown path, from the checkout's root.
    pub fn path_of(&self, shown: &str) -> String {
        let mut folders = self.way.as_slice();
        let mut rest = shown;
        while let (Some(inner), Some((_, above))) = (rest.strip_prefix("../"), folders.split_last()) {
            (folders, rest) = (above, inner);
        }
        folders.iter().map(String::as_str).chain([rest]).filter(|part| !part.is_empty()).join("/")
    }
}
