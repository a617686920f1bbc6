//! Stands in for the standard headers, as far as a kernel uses them.

use std::collections::BTreeSet;

use super::headers::is_among;
use super::items::{self, Item, Kind};

const DECLARATIONS: &str = include_str!("standard.cuh");
/// NVRTC has these, but not in `std`.
const BUILT_IN: &str = "size_t ptrdiff_t printf memcpy memset min max abs fabs fmin fmax fma sqrt pow exp log \
    log2 sin cos floor ceil round isnan isinf isfinite";

/// Whether a kernel may use `std::name`.
pub fn offers(name: &str) -> bool {
    is_among(name, BUILT_IN)
        || is_among(name, "move forward initializer_list")
        || items::items(DECLARATIONS).iter().any(|item| item.names().contains(&name))
}

/// Declarations of the standard names that `code` uses, and does not declare for itself.
pub fn declarations_for(code: &[&Item]) -> String {
    let tokens: Vec<&str> = code.iter().flat_map(|item| item.tokens()).collect();
    let after = |lead: &[&str], at: usize| tokens[..at].ends_with(lead);
    let of_libcudacxx = |at| after(&["cuda", ":", ":", "std", ":", ":"], at);
    let used = (0..tokens.len()).filter(|&at| !of_libcudacxx(at));
    let in_std: BTreeSet<&str> =
        used.clone().filter(|&at| after(&["std", ":", ":"], at)).map(|at| tokens[at]).collect();
    let own: BTreeSet<&str> = code.iter().flat_map(|item| item.names()).collect();

    let ours = items::items(DECLARATIONS);
    let wanted = used.map(|at| tokens[at]).filter(|name| !own.contains(name) || in_std.contains(name));
    let needed = ours.iter().zip(items::needed(&ours, wanted)).filter(|(_, is_needed)| *is_needed);
    let (mut inside, mut outside) = (String::new(), String::new());
    for (item, _) in needed {
        let name = item.names()[0];
        inside.extend([&DECLARATIONS[item.range()], "\n"]);
        if item.kind != Kind::Directive && name != "numeric_limits" && !own.contains(name) {
            outside += &format!("using std::{name};\n");
        }
    }
    let built_in = in_std.into_iter().filter(|name| is_among(name, BUILT_IN));
    inside.extend(built_in.map(|name| format!("using ::{name};\n")));
    if inside.is_empty() { inside } else { format!("namespace std {{\n{inside}}}\n{outside}") }
}
