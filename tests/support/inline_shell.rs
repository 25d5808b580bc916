//! Texts with the command `printf RAN%s X`, and whether Claude Code runs it. The real host checks this list.

pub const RUNS: [&str; 14] = [
    "A !`printf RAN%s X` b",
    "!`printf RAN%s X`",
    "```\nLatest: !`printf RAN%s X`\n```",
    "```markdown\nLatest: !`printf RAN%s X`\n```",
    "text\n\n    Latest: !`printf RAN%s X`",
    "Use `` !`printf RAN%s X` `` here",
    "<!-- a !`printf RAN%s X` -->",
    "A !`printf RAN%s \\\nX` b",
    "`one` and !`printf RAN%s X`",
    "it`s\n!`printf RAN%s X`",
    "``a ` b`` !`printf RAN%s X`",
    "```!\nprintf RAN%s X\n```",
    "text ```! printf RAN%s X ``` more",
    "````markdown\n```!\nprintf RAN%s X\n```\n````",
];

pub const STAYS: [&str; 10] = [
    "A!`printf RAN%s X`",
    "(!`printf RAN%s X`)",
    "Use `a !`printf RAN%s X` b` here",
    "A \\!`printf RAN%s X`",
    "it`s !`printf RAN%s X`",
    ">!`printf RAN%s X`",
    "Use `if !` and printf RAN%s X `x`",
    "~~~!\nprintf RAN%s X\n~~~",
    "``` !\nprintf RAN%s X\n```",
    "A !``printf RAN%s X`` b",
];

/// `allowed-tools`, a command, and whether Claude Code then loads the skill.
pub const APPROVALS: [(&str, &str, bool); 24] = [
    ("Bash(git status:*)", "npm view left-pad version", false),
    ("Read", "git log --oneline -5 2>/dev/null | head -3", true),
    ("Read", "[ -f a ] && echo 'a; b' || echo no", true),
    ("Read", "echo a > x", false),
    ("Read", "echo a >x", false),
    ("Read", "echo a >> x", false),
    ("Read", "echo \"a > x\"", true),
    ("Read", "echo 'use $(x)'", true),
    ("Read", "echo \"$(touch x)\"", false),
    ("Read", "ls &>/dev/null", true),
    ("Read", "ls ../..", false),
    ("Read", "ls # list; it all", true),
    ("Read", "LC_ALL=C LANG=C TZ=UTC NO_COLOR=1 ls", true),
    ("Read", "if [ -f x ]; then echo a; else echo b; fi", true),
    ("Read", "if true; then touch x; fi", false),
    ("Bash", "touch $(echo x)", true),
    ("Bash(touch:*)", "touch x && ls", true),
    ("Bash(touch *)", "touch x", true),
    ("Bash(touch)", "touch x", false),
    ("Bash(touch:*)", "touch x && mkdir y", false),
    ("Bash(touch:*)", "touch $(echo x)", false),
    ("Bash(npm:*)", "A=1 npm --version", false),
    ("Bash(npm --version)", "npm --version 2>&1", true),
    ("Bash(cat:*)", "cat ${CLAUDE_SKILL_DIR}/SKILL.md", false),
];
