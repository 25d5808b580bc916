//! Joining the lists that threads have made.

/// Appends `more`. An empty list takes it over whole, so that a long one is neither copied nor held twice.
pub fn join<T>(list: &mut Vec<T>, mut more: Vec<T>) {
    if list.is_empty() { *list = more } else { list.append(&mut more) }
}
