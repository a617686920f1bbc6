//! What a file says about the blocks that its kernel is written for.

use anyhow::{Result, bail};

use super::{Kernel, Told};
use crate::code::arithmetic::{self, constant};
use crate::code::passage::Passage;
use crate::code::signature::Signature;
use crate::code::usage::names_block_size;
use crate::knob::Knob;
use crate::launch::variant::{Threads, Variant};

/// The position of each `<<<` that starts the kernel, after that of its name.
fn own_launches(whole: &Passage, kernel: &Signature) -> Vec<(usize, usize)> {
    let launches = whole.launches().into_iter().filter_map(|at| Some((whole.launched(at)?, at)));
    launches.filter(|&(name, _)| whole.word(name) == kernel.name).collect()
}

/// The value of what comes at `index` between the chevrons, in each of the file's own launches.
fn launch_figures(kernel: &Kernel, index: usize) -> Vec<Option<i64>> {
    let figure = |(_, at)| constant(kernel.whole, *kernel.whole.list_at(at + 3).get(index)?);
    own_launches(kernel.whole, kernel.signature).into_iter().map(figure).collect()
}

/// The numbers that the file's own launch gives for template parameters other than the block size.
pub fn template_arguments(whole: &Passage, kernel: &Signature) -> Vec<(String, String)> {
    let launches = own_launches(whole, kernel);
    let Some(&(name, launch)) = launches.first() else { return Vec::new() };
    let threads = whole.list_at(launch + 3).get(1).and_then(|&at| constant(whole, at));
    let starts = (name + 1..launch).filter(|&at| matches!(whole.word(at), "<" | ",")).map(|at| at + 1);
    let given = kernel.template.iter().zip(starts).filter_map(|(parameter, at)| {
        let value = match whole.word(at) {
            truth @ ("true" | "false") => truth.into(),
            _ => constant(whole, at).filter(|&value| Some(value) != threads)?.to_string(),
        };
        (!names_block_size(&parameter.name)).then(|| (parameter.name.clone(), value))
    });
    given.collect()
}

/// Constants with a name such as `BLOCK_SIZE`.
fn named_sizes<'a>(code: &Passage<'a>) -> Vec<(i64, &'a str)> {
    let named = (0..code.words.len()).filter(|&at| names_block_size(code.word(at)));
    let sizes = named.filter_map(|at| Some((constant(code, code.value_at(at)?)?, code.word(at))));
    sizes.filter(|(size, _)| (32..=1024).contains(size)).collect()
}

/// For each store to the shared array declared at `name`, its index in thread 5 of a block of 100.
fn stores(code: &Passage, name: usize) -> Vec<Option<i64>> {
    let known =
        |name: &str| [("threadIdx", 5), ("blockDim", 100)].iter().find(|one| one.0 == name).map(|one| one.1);
    let uses = code.find(&[code.word(name), "["]).into_iter().filter(|&at| at != name);
    let stores = uses.filter(|&at| code.word(code.end_of(at + 2) + 1) == "=");
    stores.map(|at| arithmetic::value(code, at + 2, &known)).collect()
}

/// The position of the name of each array in shared memory.
fn shared_arrays(code: &Passage) -> Vec<usize> {
    let name = |start: usize| (start..code.end_of(start)).find(|&at| code.word(at + 1) == "[");
    code.find(&["__shared__"]).into_iter().filter_map(name).collect()
}

pub fn shares_two_per_thread(kernel: &Kernel) -> bool {
    let mut asked = launch_figures(kernel, 2).into_iter().zip(launch_figures(kernel, 1));
    let is_past_one =
        |name| kernel.code.word(name + 2) == "]" && stores(kernel.code, name).contains(&Some(105));
    asked.any(|(elements, threads)| threads.is_some() && elements.map(|elements| elements / 2) == threads)
        || shared_arrays(kernel.code).into_iter().any(is_past_one)
}

/// The length of a shared array with a slot for each thread, where the usual size would not do.
fn slots(code: &Passage) -> Option<i64> {
    let per_thread =
        shared_arrays(code).into_iter().filter(|&name| stores(code, name).first() == Some(&Some(5)));
    let length = per_thread.filter_map(|name| constant(code, name + 2)).min()?;
    (length < Knob::Threads.default_value() as i64 || !code.mentions("blockDim")).then_some(length)
}

/// The block size that the file gives, and where it does.
fn given(kernel: &Kernel) -> Result<Option<(i64, String)>> {
    let Kernel { code, whole, signature, .. } = kernel;
    if let Some(&size) = launch_figures(kernel, 1).iter().flatten().next() {
        return Ok(Some((size, "as in its own launch".into())));
    }
    if let Some(size) = code.find(&["__launch_bounds__", "("]).first().and_then(|at| constant(code, at + 2)) {
        return Ok(Some((size, "from __launch_bounds__".into())));
    }
    let named = [code, whole].map(|code| named_sizes(code)).into_iter().find(|sizes| !sizes.is_empty());
    if let Some([(size, name), others @ ..]) = named.as_deref() {
        if let Some((other, other_name)) = others.iter().find(|(other, _)| other != size) {
            bail!(
                "{}: the block size may be {name} ({size}) or {other_name} ({other}); say which, as in --threads {size}",
                signature.place
            );
        }
        return Ok(Some((*size, format!("from {name}"))));
    }
    let knows_threads =
        ["threadIdx", "thread_rank", "Trace"].iter().any(|word| code.mentions(word)) || code.mentions("cub");
    Ok(match slots(code) {
        Some(size) => Some((size, "to fit its shared array".into())),
        None => (!knows_threads).then(|| (1, "as it never asks which thread it is".into())),
    })
}

pub fn choose(variant: &mut Variant, kernel: &Kernel, told: &Told) -> Result<()> {
    let (size, why) = match told.settings.given(Knob::Threads) {
        Some(size) => (size as i64, "as you asked".into()),
        None => given(kernel)?.unwrap_or((Knob::Threads.default_value() as i64, "the usual size".into())),
    };
    match Knob::Threads.parse(&size.to_string()) {
        Ok(size) => variant.defaults.set(Knob::Threads, size),
        Err(_) if (1..1024).contains(&size) => variant.launches[0].threads = Some(Threads::Line(size as u32)),
        Err(_) => bail!(
            "{}: a block cannot have {size} threads ({why}); give 32 to 1,024 with --threads",
            kernel.signature.place
        ),
    }
    variant.understood.push(format!("Block size: {size}, {why} (--threads)."));
    Ok(())
}
