//! Colour words for a host that takes only `#rrggbb`.

const PALETTE: [(&str, &str); 20] = [
    ("red", "#ef4444"),
    ("orange", "#f97316"),
    ("amber", "#f59e0b"),
    ("yellow", "#eab308"),
    ("lime", "#84cc16"),
    ("green", "#22c55e"),
    ("emerald", "#10b981"),
    ("teal", "#14b8a6"),
    ("cyan", "#06b6d4"),
    ("blue", "#3b82f6"),
    ("indigo", "#6366f1"),
    ("violet", "#8b5cf6"),
    ("purple", "#a855f7"),
    ("magenta", "#d946ef"),
    ("pink", "#ec4899"),
    ("brown", "#92400e"),
    ("gray", "#6b7280"),
    ("grey", "#6b7280"),
    ("black", "#000000"),
    ("white", "#ffffff"),
];

/// A word that is no known colour comes back as it is.
pub fn hex(word: &str) -> String {
    if let Some(digits) = word.strip_prefix('#')
        && digits.len() == 3
    {
        let doubled: String = digits.chars().flat_map(|digit| [digit, digit]).collect();
        return format!("#{doubled}");
    }
    match PALETTE.iter().find(|(name, _)| name.eq_ignore_ascii_case(word)) {
        Some((_, hex)) => (*hex).to_owned(),
        None => word.to_owned(),
    }
}
