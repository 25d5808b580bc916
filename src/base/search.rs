//! Searching long texts.

/// Where `needle` starts in `text`. On prose this is several times faster than `str::match_indices`.
pub fn places<'a>(text: &'a str, needle: &'a str) -> impl Iterator<Item = usize> + 'a {
    memchr::memmem::find_iter(text.as_bytes(), needle)
}
