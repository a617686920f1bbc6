//! Fitting a variant to code that is not ours: an edited copy, or a file with no manifest.

mod block;
mod grid;

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};

use crate::code::passage::Passage;
use crate::code::signature::Signature;
use crate::code::source::Source;
use crate::code::usage;
use crate::data::buffer::Role;
use crate::knob::Knob;
use crate::knob::params::Params;
use crate::launch::binding::Binding;
use crate::launch::grid::Grid;
use crate::launch::recipe::Way;
use crate::launch::variant::{Launch, Shared, Variant};
use crate::text;

/// What the command line says of a file, where its code leaves doubt.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Told {
    pub kernel: Option<String>,
    pub grid: Option<Grid>,
    pub bind: BTreeMap<String, String>,
    pub settings: Params,
}

/// `variant`, as it must be to launch `source`. If it cannot, its bindings say why.
pub fn fit(variant: &Variant, source: &Source, told: &Told) -> Variant {
    let mut fitted = Variant { understood: Vec::new(), ..variant.clone() };
    if let Err(error) = adapt(&mut fitted, source, told) {
        (fitted.bindings, fitted.understood) = (Err(format!("{error:#}")), Vec::new());
    }
    fitted
}

fn adapt(variant: &mut Variant, source: &Source, told: &Told) -> Result<()> {
    let whole = Passage::whole(source);
    name_kernels(variant, source, told)?;
    for index in 0..variant.launches.len() {
        let signature = source.signature(&variant.launches[index].kernel)?;
        let bind = &mut variant.launches[index].bind;
        bind.retain(|name, _| signature.has_parameter(name));
        bind.extend(block::template_arguments(&whole, &signature));
        bind.extend(told.bind.clone().into_iter().filter(|_| index == 0));
    }
    variant.bind(source)?;
    place_result(variant, source)?;
    for (index, binding) in variant.bindings.clone().into_iter().flatten().enumerate() {
        let signature = source.signature(&variant.launches[index].kernel)?;
        let code = Passage::of_kernel(source, &signature.name);
        let kernel = Kernel { signature: &signature, binding: &binding, code: &code, whole: &whole };
        if variant.is_own_file {
            check_parameters(variant, &kernel)?;
            block::choose(variant, &kernel, told)?;
            grid::choose(variant, &kernel, told)?;
        }
        share_memory(variant, index, &kernel, told);
        choose_recipe(variant, &kernel)?;
    }
    if variant.is_own_file {
        variant.understood.insert(0, call_in_words(variant));
    }
    Ok(())
}

struct Kernel<'a> {
    signature: &'a Signature,
    binding: &'a Binding,
    /// It, and all that it uses.
    code: &'a Passage<'a>,
    /// With the host's code.
    whole: &'a Passage<'a>,
}

/// The kernels that no other kernel launches.
fn outermost(source: &Source) -> Vec<Signature> {
    let kernels: Vec<Signature> = source.kernels().collect();
    let children = kernels.iter().flat_map(|parent| {
        let code = Passage::of_kernel(source, &parent.name);
        let launched = code.launches().into_iter().filter_map(|at| Some(code.word(code.launched(at)?)));
        launched.filter(|child| *child != parent.name).map(String::from).collect::<Vec<_>>()
    });
    let children: Vec<String> = children.collect();
    kernels.into_iter().filter(|kernel| !children.contains(&kernel.name)).collect()
}

/// Gives each launch whose kernel is not there one of those that are.
fn name_kernels(variant: &mut Variant, source: &Source, told: &Told) -> Result<()> {
    let (names, file) = (Vec::from_iter(source.kernels().map(|kernel| kernel.name)), &source.main.name);
    ensure!(!names.is_empty(), "{file}:1: there is no kernel here: no `__global__ void name(...) {{ ... }}`");
    if let Some(name) = &told.kernel {
        ensure!(names.contains(name), "{file}:1: {}", text::unknown("kernel", name, &names));
        variant.launches[0].kernel.clone_from(name);
    }
    let mut missing = Vec::from_iter(variant.launches.iter().map(|launch| launch.kernel.clone()));
    let mut spare = outermost(source);
    spare.retain(|kernel| !missing.contains(&kernel.name));
    missing.retain(|name| !names.contains(name));
    missing.dedup();
    let Some(first) = missing.first() else { return Ok(()) };
    if spare.len() > missing.len() {
        // One that fills the input or prints the result cannot be what is meant.
        let does_the_job = |kernel: &&Signature| {
            let mut trial =
                Variant { launches: vec![Launch::of(&kernel.name, Grid::One)], ..variant.clone() };
            trial.bind(source).is_ok() && lacking(&trial).is_none()
        };
        let able = Vec::from_iter(spare.iter().filter(does_the_job).cloned());
        spare = if able.len() >= missing.len() { able } else { spare };
    }
    let choices = text::list(spare.iter().map(|kernel| &kernel.name));
    match spare.first() {
        _ if spare.len() == missing.len() => {}
        Some(one) if variant.is_own_file => bail!(
            "{}: there are several kernels ({choices}); pick one, as in --kernel {}",
            one.place,
            one.name
        ),
        Some(one) if spare.len() > missing.len() => {
            bail!("{}: there are several kernels ({choices}); call the one to launch `{first}`", one.place)
        }
        _ => bail!("{file}:1: there is no `__global__ void {first}(...)`"),
    }
    for (old, new) in missing.iter().zip(spare) {
        for launch in variant.launches.iter_mut().filter(|launch| launch.kernel == *old) {
            launch.kernel.clone_from(&new.name);
        }
        let note = (!variant.is_own_file).then(|| format!("`{}` is launched in place of `{old}`.", new.name));
        variant.understood.extend(note);
    }
    Ok(())
}

/// One total, or one result per block, and whichever of them must be cleared first.
fn place_result(variant: &mut Variant, source: &Source) -> Result<()> {
    let ([launch], Ok([binding])) = (&variant.launches[..], variant.bindings.as_deref()) else {
        return Ok(());
    };
    let body = source.signature(&launch.kernel)?.body;
    let added_to = binding.parameters.iter().filter(|bound| usage::adds_to(&bound.name, &body));
    let added_to: Vec<String> = added_to.map(|bound| bound.offer.clone()).collect();
    let is_output =
        |name: &&String| variant.workload.buffer(name).is_some_and(|one| one.role == Role::Output);
    let mut clear =
        Vec::from_iter(added_to.iter().filter(|_| variant.is_own_file).filter(is_output).cloned());

    if let Some(total) = variant.workload.single_result.filter(|_| !variant.recipe.has(Way::CpuFinish)) {
        let is_per_block = variant.takes("partials") && !variant.takes(total);
        if variant.is_own_file || is_per_block != variant.recipe.has(Way::PerBlock) {
            variant.recipe.set(Way::PerBlock, is_per_block);
            variant.clear.retain(|name| name != total);
            clear = match is_per_block {
                true => added_to.into_iter().filter(|name| name == "partials").collect(),
                false => vec![total.into()],
            };
            variant.understood.push(match is_per_block {
                true => "It leaves one result per block; they are added up only to check them.".into(),
                false => "It leaves one total, which is cleared before each call.".into(),
            });
        }
    }
    // A host program would zero a counter that it passes, so its kernel need not.
    if variant.is_own_file && variant.takes("ticket") {
        clear.push("ticket".into());
        variant.understood.push("Its counter is zeroed before each call.".into());
    }
    variant.clear.extend(clear);
    Ok(())
}

/// What a kernel would have to take to do the workload's job.
fn lacking(variant: &Variant) -> Option<String> {
    let workload = &variant.workload;
    let inputs = || workload.buffers.iter().filter(|buffer| buffer.role == Role::Input);
    if let Some(input) = inputs().next().filter(|_| !inputs().any(|input| variant.takes(&input.name))) {
        return Some(format!(
            "pointer that it only reads. A kernel is called many times, so it must leave its input alone; if it does, name the input with --bind NAME={}",
            input.name
        ));
    }
    let total = workload.single_result?;
    match () {
        () if !variant.takes(total) && !variant.takes("partials") => {
            Some(format!("pointer for its result; add one, such as `float* {total}`"))
        }
        () if !variant.takes("n") => {
            Some("length, so it cannot be tried at other sizes; add one, such as `int n`".into())
        }
        () => None,
    }
}

fn check_parameters(variant: &Variant, Kernel { signature, .. }: &Kernel) -> Result<()> {
    lacking(variant).map_or(Ok(()), |what| bail!("{}: `{}` takes no {what}", signature.place, signature.name))
}

fn share_memory(variant: &mut Variant, index: usize, kernel: &Kernel, told: &Told) {
    let launch = &mut variant.launches[index];
    let is_extern = |at: usize| kernel.code.words[at..].iter().take(6).any(|word| *word == "__shared__");
    if launch.shared.is_some() || !kernel.code.find(&["extern"]).into_iter().any(is_extern) {
        return;
    }
    let (shared, amount) = match () {
        () if told.settings.given(Knob::Shared).is_some() => (Shared::Knob, "as the `shared` knob says"),
        () if block::shares_two_per_thread(kernel) => (Shared::TwicePerThread, "two elements per thread"),
        () => (Shared::PerThread, "one element per thread"),
    };
    let flag = if variant.is_own_file && shared != Shared::Knob { " (--set shared=KiB)" } else { "" };
    launch.shared = Some(shared);
    variant.understood.push(format!("Dynamic shared memory: {amount}{flag}."));
}

fn choose_recipe(variant: &mut Variant, Kernel { code, .. }: &Kernel) -> Result<()> {
    let (barrier, launch) = (code.grid_calls(&["sync"]).first().copied(), code.launches().first().copied());
    match (barrier, launch) {
        (Some(barrier), Some(_)) if variant.is_own_file => {
            bail!("{}: a kernel that waits in grid.sync() cannot launch others too", code.place(barrier))
        }
        (Some(_), _) if variant.is_own_file => {
            variant.recipe.set(Way::Cooperative, true);
            variant.understood.push("It calls grid.sync(), so the launch is cooperative.".into());
        }
        (_, Some(_)) if variant.is_own_file => {
            variant.recipe.set(Way::DeviceLaunch, true);
            variant.understood.push("It launches kernels, so it is linked with the device runtime.".into());
        }
        // In an ordinary launch, it would trap.
        (Some(barrier), _) if !variant.recipe.has(Way::Cooperative) => bail!(
            "{}: grid.sync() needs recipe `cooperative`, which this variant lacks. A file of your own gets it: cuda-lessons FILE.cu",
            code.place(barrier)
        ),
        _ => {}
    }
    Ok(())
}

/// "Called as `sum(data = in, count = n, out)`, for workload reduce."
fn call_in_words(variant: &Variant) -> String {
    let parameters = variant.bindings.iter().flatten().flat_map(|binding| &binding.parameters);
    let passed = parameters.map(|bound| match bound.name == bound.offer {
        true => bound.name.clone(),
        false => format!("{}={}", bound.name, bound.offer),
    });
    let (kernel, workload) = (&variant.launches[0].kernel, &variant.workload.name);
    format!("Called as `{kernel}({})`, for workload {workload}.", text::list(passed))
}
