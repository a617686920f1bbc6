//! Laying out generated C++.

/// The width that the kernels keep to.
pub const COLUMNS: usize = 72;

/// Indents by braces, and breaks long lines after a comma or an opening bracket.
pub fn lay_out(code: &str) -> String {
    let (mut text, mut depth) = (String::new(), 0usize);
    for line in code.lines().map(str::trim) {
        let (statement, comment) =
            line.split_once(" // ").filter(|_| !line.starts_with("//")).unwrap_or((line, ""));
        depth = depth.saturating_sub(statement.starts_with('}').into());
        let indent = "  ".repeat(depth + 2 * usize::from(statement.starts_with(':')));
        let mut rows = vec![indent.clone()];
        for part in parts(statement, COLUMNS - indent.len()) {
            let row = rows.last_mut().expect("never empty");
            if row.len() > indent.len() && row.len() + part.trim_end().len() > COLUMNS {
                rows.push(format!("{indent}    {part}"));
            } else {
                *row += part;
            }
        }
        let last = rows.last_mut().expect("never empty");
        match comment {
            "" => {}
            _ if last.len() + 4 + comment.chars().count() <= COLUMNS => *last += &format!(" // {comment}"),
            _ => rows.push(format!("{indent}    // {comment}")),
        }
        rows.iter().for_each(|row| text.extend([row.trim_end(), "\n"]));
        depth += usize::from(statement.ends_with('{'));
    }
    text
}

/// The stretches that a line may be broken between.
fn parts(statement: &str, room: usize) -> Vec<&str> {
    if statement.len() <= room || statement.starts_with("//") || statement.contains('"') {
        return vec![statement];
    }
    let stretches = statement.split_inclusive(">>>(").flat_map(|part| part.split_inclusive(", "));
    stretches
        .flat_map(|part| if part.len() > room { part.split_inclusive(" = ").collect() } else { vec![part] })
        .collect()
}
