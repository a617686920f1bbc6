//! What NVRTC is given: a source with its host code set aside, and every line where it was.

use super::items::Kind;
use super::sides::{self, Declaration, Side};
use super::source::{File, Source};
use super::{headers, standard};

const STAND_IN: &str = "standard_names.cuh";
/// NVRTC refuses the whole of CUB, so it gets the part that kernels reduce with.
const ALL_OF_CUB: (&str, &str) = ("cub/cub.cuh", "cub/block/block_reduce.cuh");

pub struct DeviceCode {
    pub source: Source,
    /// What the compiler needs to be told.
    pub options: Vec<String>,
}

/// `sum` of `a::sum<float>`.
pub fn bare_name(instance: &str) -> &str {
    instance.split('<').next().and_then(|name| name.rsplit(':').next()).unwrap_or(instance)
}

/// For each declaration, whether it stays. `instances` are the kernels wanted, beside any `extern "C"`.
pub(super) fn kept(all: &[Declaration], instances: &[String]) -> Vec<bool> {
    let kernels = all.iter().filter(|one| one.side == Side::Kernel);
    let always = kernels.filter(|one| instances.is_empty() || one.item.is_marked("\"C\""));
    let roots = always.flat_map(|one| one.item.names()).chain(instances.iter().map(|name| bare_name(name)));
    let needed = sides::needed(all, roots, |one| one.side != Side::Host);
    // Types and constants that no kernel uses may rest on the host's headers.
    let is_mixed = all.iter().any(|one| one.side == Side::Host);
    let stays = |(one, is_needed): (&Declaration, bool)| {
        is_needed || (one.side == Side::Either && (!is_mixed || one.item.kind == Kind::Directive))
    };
    all.iter().zip(needed).map(stays).collect()
}

/// `source` with spaces in place of the words of `gone`. An `#if` or `#define` within one stays.
fn blanked(source: &Source, gone: &[&Declaration]) -> Source {
    let blank = |file: &File| {
        let (mut text, mut done) = (String::new(), 0);
        for Declaration { item, .. } in gone.iter().filter(|one| one.file.name == file.name) {
            let goes = |word: &str| {
                item.kind == Kind::Directive || !word.starts_with('#') || word.contains("pragma")
            };
            for &(at, word) in item.words.iter().filter(|word| goes(word.1)) {
                text += &file.text[done..at];
                text.extend(word.chars().map(|c| if c == '\n' { c } else { ' ' }));
                done = at + word.len();
            }
        }
        File { name: file.name.clone(), text: text + &file.text[done..] }
    };
    Source { main: blank(&source.main), headers: source.headers.iter().map(blank).collect() }
}

/// For nvcc, which has the host's headers, but is given another `main`.
pub fn without_host_code(source: &Source) -> Source {
    let all = sides::declarations(source);
    let is_code = |one: &&Declaration| one.side == Side::Host && one.item.kind != Kind::Directive;
    blanked(source, &Vec::from_iter(all.iter().filter(is_code)))
}

impl DeviceCode {
    pub fn of(source: &Source, instances: &[String]) -> Self {
        let all = sides::declarations(source);
        let (mut staying, mut gone) = (Vec::new(), Vec::new());
        for (one, stays) in all.iter().zip(kept(&all, instances)) {
            if stays { staying.push(&one.item) } else { gone.push(one) }
        }
        let mut code = Self { source: blanked(source, &gone), options: Vec::new() };
        for file in [&mut code.source.main].into_iter().chain(&mut code.source.headers) {
            let narrowed = |line: &str| match headers::included(line.trim_start()) == Some(ALL_OF_CUB.0) {
                true => line.replace(ALL_OF_CUB.0, ALL_OF_CUB.1),
                false => line.into(),
            };
            file.text = file.text.split_inclusive('\n').map(narrowed).collect();
        }
        let text = standard::declarations_for(&staying);
        if !text.is_empty() {
            code.source.headers.push(File { name: STAND_IN.into(), text });
            code.options.push(format!("--pre-include={STAND_IN}"));
        }
        // nvcc lets a kernel's constants come from `constexpr` functions that are the host's.
        let is_unmarked = |item: &&super::items::Item| {
            matches!(item.kind, Kind::Function(_))
                && item.is_marked("constexpr")
                && !item.is_marked("__device__")
        };
        code.options.extend(staying.iter().any(is_unmarked).then(|| "-default-device".into()));
        code
    }
}
