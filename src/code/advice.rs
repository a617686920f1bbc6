//! One line of advice for the walls that learners commonly meet, from the code alone.

use super::items::Kind;
use super::passage::Passage;
use super::sides::{self, Side};
use super::source::Source;
use super::{device, headers, standard};

/// Declared by the host's headers, with no counterpart on the card.
const HOST_CALLS: &str = "rand srand time exit abort puts putchar fprintf sprintf scanf fopen calloc realloc \
    qsort strlen strcmp cudaMemcpy cudaMemset cudaMallocManaged";

/// The likely reason why `source` did not compile, in the form of a compiler's error.
pub fn on_failure(source: &Source, instances: &[String], may_launch: bool) -> Option<String> {
    let all = sides::declarations(source);
    let kept =
        Vec::from_iter(all.iter().zip(device::kept(&all, instances)).filter(|one| one.1).map(|one| one.0));
    let is_declared = |name: &str| kept.iter().any(|one| one.item.names().contains(&name));
    let on_the_host = all.iter().filter(|one| one.side == Side::Host && one.item.kind != Kind::Directive);
    let on_the_host: Vec<_> =
        on_the_host.flat_map(|one| one.item.names().into_iter().map(|name| (name, one.item.kind))).collect();
    // A macro that no kernel uses may well be for the host.
    let code = Passage::of(kept.iter().copied().filter(|one| one.item.kind != Kind::Directive));

    let advice = |at: usize| {
        let (word, lead) = (code.word(at), code.before(at));
        let is_called = code.word(at + 1) == "(" && !matches!(lead, "." | ":");
        let is_local = || code.find(&[word]).into_iter().any(|at| code.is_declared_at(at));
        let hosts = on_the_host.iter().find(|(name, _)| *name == word).map(|(_, kind)| *kind);
        Some(match word {
            "cudaDeviceSynchronize" | "cudaStreamSynchronize" => format!(
                "a kernel cannot wait with {word}(). Use __syncthreads() for its block, or launch what must follow into cudaStreamTailLaunch"
            ),
            "<" if !may_launch && code.has_at(at, &["<", "<", "<"]) => {
                "a launch from a kernel needs recipe `device-launch`, which this variant lacks. A file of your own gets it: cuda-lessons FILE.cu".into()
            }
            "std" | "thrust" if lead != ":" && code.has_at(at + 1, &[":", ":"]) => {
                let name = Some(code.word(at + 3)).filter(|name| word != "std" || !standard::offers(name))?;
                let instead = if matches!(name, "cout" | "cerr") { "printf" } else { "plain arrays, or <cuda/std/...>" };
                format!("`{word}::{name}` comes from a header that is for the host only. In a kernel, use {instead}")
            }
            "cout" | "cerr" if !is_local() => format!("`{word}` is for the host only. In a kernel, use printf"),
            _ if is_called && headers::is_among(word, HOST_CALLS) && !is_declared(word) => {
                format!("`{word}` comes from a header that is for the host only, so a kernel cannot call it")
            }
            _ if hosts.is_none() || lead == "." || is_local() => return None,
            _ if is_called => format!("`{word}` is a host function. Mark it __device__ to call it from a kernel"),
            _ => format!("`{word}` is the host's variable. Pass it as a parameter, or make it const or __device__"),
        })
    };
    (0..code.words.len()).find_map(|at| Some(format!("{}: error: {}", code.place(at), advice(at)?)))
}
