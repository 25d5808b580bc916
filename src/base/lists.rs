//! Joining the lists that threads have made, without copying a long one more than once.

/// Appends `more`. An empty list takes it over whole.
pub fn join<T>(list: &mut Vec<T>, mut more: Vec<T>) {
    if list.is_empty() { *list = more } else { list.append(&mut more) }
}

/// Takes one list out of each part, in order.
pub fn gather<P, T>(parts: &mut [P], list: impl Fn(&mut P) -> &mut Vec<T>) -> Vec<T> {
    let length: usize = parts.iter_mut().map(|part| list(part).len()).sum();
    // With no room to spare, the next item would have the whole list copied.
    let mut all = Vec::with_capacity(length + length / 16);
    for part in parts {
        all.extend(std::mem::take(list(part)));
    }
    all
}
