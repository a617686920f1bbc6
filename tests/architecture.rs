//! The architecture page's table of modules is true.

use std::collections::BTreeSet;
use std::fs;

fn used_by(module: &str) -> BTreeSet<String> {
    let source = format!("{}/src/{module}", env!("CARGO_MANIFEST_DIR"));
    let files =
        [".rs", "/**/*.rs"].into_iter().flat_map(|end| glob::glob(&format!("{source}{end}")).unwrap());
    let text: String = files.map(|file| fs::read_to_string(file.unwrap()).unwrap()).collect();
    let first_word = |path: &str| path.chars().take_while(char::is_ascii_lowercase).collect::<String>();
    text.split("crate::").skip(1).map(first_word).filter(|name| name != module).collect()
}

#[test]
fn each_module_uses_what_the_page_says_and_nothing_below_it() {
    let page = include_str!("../docs/architecture.md");
    let rows = page.lines().skip_while(|line| !line.starts_with("| Module")).skip(2);
    let mut above = BTreeSet::new();
    for row in rows.take_while(|line| line.starts_with('|')) {
        let cells: Vec<_> = row.split('|').map(|cell| cell.trim_matches([' ', '`'])).collect();
        let listed: BTreeSet<_> = cells[3].split_terminator(", ").map(String::from).collect();
        assert_eq!(used_by(cells[1]), listed, "{}", cells[1]);
        assert!(listed.is_subset(&above), "{}", cells[1]);
        above.insert(cells[1].to_string());
    }
    let declared = include_str!("../src/lib.rs")
        .lines()
        .filter_map(|line| line.strip_prefix("pub mod ")?.strip_suffix(';'));
    assert_eq!(above, declared.map(String::from).collect());
}
