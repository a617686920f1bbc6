//! Which declarations of a source are the host's, and which are the card's.

use super::headers;
use super::items::{self, Item, Kind};
use super::source::{File, Source};

const ON_THE_CARD: [&str; 5] = ["__global__", "__device__", "__constant__", "__shared__", "__managed__"];
/// What both sides can use: types and constants.
const ON_EITHER: [&str; 10] =
    ["constexpr", "const", "struct", "class", "union", "enum", "typedef", "using", "namespace", "template"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    Kernel,
    Host,
    /// Whatever a kernel may use.
    Either,
}

pub struct Declaration<'a> {
    pub file: &'a File,
    pub item: Item<'a>,
    pub side: Side,
}

/// Those of the headers, and then those of the main file.
pub fn declarations(source: &Source) -> Vec<Declaration<'_>> {
    let files = source.headers.iter().rev().chain([&source.main]);
    let all: Vec<_> =
        files.flat_map(|file| items::items(&file.text).into_iter().map(move |item| (file, item))).collect();
    let macros = all.iter().map(|(_, item)| item).filter(|item| item.kind == Kind::Directive);
    let marking = macros.filter(|item| item.tokens().any(|token| ON_THE_CARD.contains(&token)));
    let marks: Vec<&str> = marking.flat_map(Item::names).chain(ON_THE_CARD).collect();
    all.into_iter()
        .map(|(file, item)| Declaration { file, side: side(&item, &marks, source), item })
        .collect()
}

fn side(item: &Item, marks: &[&str], source: &Source) -> Side {
    let is_marked = |words: &[&str]| words.iter().any(|word| item.is_marked(word));
    let is_for_the_host = match item.kind {
        Kind::Function(_) if item.is_marked("__global__") => return Side::Kernel,
        Kind::Directive => headers::included(item.words[0].1).is_some_and(|name| {
            headers::is_for_the_host(name) && source.headers.iter().all(|own| own.name != name)
        }),
        Kind::Opening | Kind::Closing => false,
        _ if is_marked(marks) => false,
        Kind::Function(_) => !is_marked(&["constexpr"]) && item.words[0].1 != "static_assert",
        // As in `using namespace std::chrono`.
        Kind::Other if item.is_marked("namespace") => {
            item.is_marked("thrust")
                || (item.is_marked("std") && item.is_marked(":") && !item.is_marked("cuda"))
        }
        // What declares nothing is a slip, which the compiler should see.
        Kind::Other => !is_marked(&ON_EITHER) && !item.names().is_empty(),
    };
    if is_for_the_host { Side::Host } else { Side::Either }
}

/// For each declaration, whether `roots` need it. Only those that are `eligible` are followed.
pub fn needed<'a>(
    all: &[Declaration<'a>],
    roots: impl IntoIterator<Item = &'a str>,
    eligible: impl Fn(&Declaration) -> bool,
) -> Vec<bool> {
    let followed: Vec<Item> = all.iter().filter(|one| eligible(one)).map(|one| one.item.clone()).collect();
    let mut found = items::needed(&followed, roots).into_iter();
    all.iter().map(|one| eligible(one) && found.next() == Some(true)).collect()
}
