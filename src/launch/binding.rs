//! What to pass for each parameter of a kernel: by its name, or else by its type and how it is used.

use anyhow::{Result, anyhow, bail, ensure};
use serde::{Deserialize, Serialize};

use super::variant::Launch;
use crate::code::lexer::mentions;
use crate::code::signature::{Parameter, Signature};
use crate::code::source::{File, Source};
use crate::code::usage::{self, Use};
use crate::data::argument::Argument;
use crate::data::buffer::{Buffer, CType, Role};
use crate::knob::params::{Dtype, Params};
use crate::text;
use crate::workload::Outline;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Binding {
    /// With any namespaces.
    name: String,
    pub is_extern_c: bool,
    /// By the name of each template parameter.
    template: Vec<(String, TemplateArgument)>,
    pub parameters: Vec<Bound>,
    /// The element type, if the kernel takes only one.
    pub dtype: Option<Dtype>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum TemplateArgument {
    Element,
    Threads,
    Given(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bound {
    /// The kernel's name for it, and ours.
    pub name: String,
    pub offer: String,
    /// As in `const T*`.
    pub c_type: String,
}

/// The bytes of an integer type, and the most that it holds.
pub fn integer(c_type: &str) -> Option<(u64, u64)> {
    let words: Vec<&str> = c_type.split(' ').collect();
    let has = |word| words.contains(&word);
    let (bits, signed) = match c_type {
        "size_t" | "uint64_t" => (64, false),
        "int64_t" | "ptrdiff_t" | "ssize_t" => (64, true),
        "uint32_t" | "uint" => (32, false),
        "int32_t" => (32, true),
        "uint16_t" => (16, false),
        "int16_t" => (16, true),
        _ if !words.iter().all(|word| matches!(*word, "unsigned" | "signed" | "long" | "short" | "int")) => {
            return None;
        }
        _ if has("short") => (16, !has("unsigned")),
        // As the host's compiler has it: one `long` is 32 bits on Windows.
        _ if c_type.matches("long").count() == 1 => (std::ffi::c_long::BITS, !has("unsigned")),
        _ => (if has("long") { 64 } else { 32 }, !has("unsigned")),
    };
    Some((u64::from(bits / 8), u64::MAX >> (64 - bits + u32::from(signed))))
}

fn dtype_of(c_type: &str) -> Option<Dtype> {
    match c_type {
        "float" => Some(Dtype::F32),
        "double" => Some(Dtype::F64),
        _ => integer(c_type).filter(|&(bytes, _)| bytes == 4).map(|_| Dtype::I32),
    }
}

/// A kernel's parameters, with type aliases resolved and the element type spelled `T`.
struct Reading<'a> {
    signature: &'a Signature,
    parameters: Vec<Parameter>,
    /// What the kernel's pointers to elements point to.
    element: String,
    workload: &'a Outline,
}

impl Reading<'_> {
    fn fits(&self, parameter: &Parameter, offer: &Argument) -> bool {
        let (c_type, is_pointer) = (&*parameter.c_type, parameter.is_pointer);
        match offer {
            Argument::Buffer(Buffer { element: CType::Element, .. }) => is_pointer && c_type == self.element,
            Argument::Buffer(Buffer { element, .. }) => {
                let (ours, bytes) = (element.to_string(), |c_type| integer(c_type).map(|(bytes, _)| bytes));
                is_pointer && (c_type == ours || bytes(c_type).is_some_and(|size| Some(size) == bytes(&ours)))
            }
            Argument::Knob(_) | Argument::Blocks | Argument::Counter(_) => {
                !is_pointer && integer(c_type).is_some()
            }
            Argument::Struct { c_type: ours, .. } => !is_pointer && c_type == *ours,
            Argument::Trace => !is_pointer && c_type == "Trace",
            Argument::Condition => !is_pointer && c_type == "cudaGraphConditionalHandle",
        }
    }

    /// Whether `offer` is what someone would mean by the parameter, had they chosen their own name.
    fn is_meant(&self, parameter: &Parameter, offer: &Argument) -> bool {
        let used =
            if parameter.is_const { Use::Read } else { usage::of(&parameter.name, &self.signature.body) };
        let is_total = |buffer: &Buffer| self.workload.single_result == Some(&buffer.name);
        let meant = match offer {
            Argument::Buffer(buffer) => match buffer.role {
                Role::Input => matches!(used, Use::Read | Use::Unknown),
                Role::Output if is_total(buffer) => matches!(used, Use::WritesFirst | Use::Unknown),
                Role::Output | Role::Updated | Role::Count | Role::InputThenOutput(_) => used != Use::Read,
                Role::Intermediate => {
                    used == Use::WritesMany
                        || (used == Use::WritesFirst && buffer.length.constant().is_some())
                }
                Role::Scratch => buffer.name == "ticket" && parameter.c_type != self.element,
                Role::Probe => false,
            },
            Argument::Knob(knob) => self.workload.knobs.contains(knob),
            Argument::Struct { .. } | Argument::Trace | Argument::Condition => true,
            Argument::Blocks | Argument::Counter(_) => false,
        };
        meant && self.fits(parameter, offer)
    }

    fn wanted_type(&self, offer: &Argument) -> String {
        match offer {
            Argument::Buffer(Buffer { element: CType::Element, .. }) => format!("type `{}*`", self.element),
            Argument::Buffer(buffer) => format!("type `{}*`", buffer.element),
            Argument::Knob(_) | Argument::Blocks | Argument::Counter(_) => "an integer type".into(),
            Argument::Struct { c_type, .. } => format!("type `{c_type}`"),
            Argument::Trace => "type `Trace`".into(),
            Argument::Condition => "type `cudaGraphConditionalHandle`".into(),
        }
    }

    fn offers(&self, launch: &Launch) -> Result<Vec<Argument>> {
        let offers = self.workload.offers();
        let named = |name: &str| offers.iter().find(|offer| offer.name().eq_ignore_ascii_case(name));
        let mut chosen: Vec<Option<&Argument>> = Vec::new();
        for parameter in &self.parameters {
            let told = launch.bind.get(&parameter.name).map(|name| {
                named(name).ok_or_else(|| text::unknown("argument", name, offers.iter().map(Argument::name)))
            });
            let told = told.transpose()?;
            if let Some(offer) = told.filter(|offer| !self.fits(parameter, offer)) {
                return Err(self.mistyped(parameter, offer));
            }
            let is_free = |offer: &&Argument| launch.bind.values().all(|name| *name != offer.name());
            // An `out` with a place for each block is not the one total that goes by that name here.
            let is_misnamed = |offer: &Argument| {
                self.workload.single_result == Some(&offer.name())
                    && usage::of(&parameter.name, &self.signature.body) == Use::WritesMany
            };
            let by_name = named(&parameter.name).filter(is_free);
            chosen.push(told.or(by_name.filter(|offer| self.fits(parameter, offer) && !is_misnamed(offer))));
        }
        // Each choice that only one parameter is left with may leave another with one.
        loop {
            let candidates = |at: usize| -> Vec<&Argument> {
                let free =
                    offers.iter().filter(|offer| chosen[at].is_none() && !chosen.contains(&Some(offer)));
                free.filter(|offer| self.is_meant(&self.parameters[at], offer)).collect()
            };
            let all: Vec<_> = (0..chosen.len()).map(candidates).collect();
            let is_settled = |own: &Vec<&Argument>| {
                own.len() == 1 && all.iter().filter(|other| *other == own).count() == 1
            };
            match (all.iter().position(is_settled), chosen.iter().position(Option::is_none)) {
                (Some(at), _) => chosen[at] = Some(all[at][0]),
                (None, None) => return Ok(chosen.into_iter().flatten().cloned().collect()),
                (None, Some(at)) => {
                    let parameter = &self.parameters[at];
                    return Err(match named(&parameter.name).filter(|offer| !self.fits(parameter, offer)) {
                        Some(offer) => self.mistyped(parameter, offer),
                        None => self.unsettled(parameter, &offers, &chosen),
                    });
                }
            }
        }
    }

    fn mistyped(&self, parameter: &Parameter, offer: &Argument) -> anyhow::Error {
        let Parameter { place, name, .. } = parameter;
        anyhow!("{place}: `{name}` must have {}, not `{}`", self.wanted_type(offer), parameter.written_type())
    }

    fn unsettled(
        &self,
        parameter: &Parameter,
        offers: &[Argument],
        taken: &[Option<&Argument>],
    ) -> anyhow::Error {
        let (Parameter { place, name, .. }, c_type) = (parameter, parameter.written_type());
        let fitting =
            offers.iter().filter(|offer| self.fits(parameter, offer) && !taken.contains(&Some(offer)));
        let fitting: Vec<_> = fitting.map(Argument::name).collect();
        match fitting.first() {
            Some(first) => anyhow!(
                "{place}: its type and use do not settle what `{c_type} {name}` is. Give it one of these names: {}. For a file of your own, --bind {name}={first} does that too",
                text::list(&fitting)
            ),
            None if parameter.is_pointer
                && dtype_of(&parameter.c_type).is_some()
                && self.workload.single_result.is_some() =>
            {
                anyhow!(
                    "{place}: `{name}` is `{c_type}`, but the input is `{}*`; the result must have the same type",
                    self.element
                )
            }
            None => anyhow!(
                "{place}: workload `{}` has nothing to pass for `{c_type} {name}`; it offers: {}",
                self.workload.name,
                text::list(offers.iter().map(Argument::name))
            ),
        }
    }
}

fn template_arguments(signature: &Signature, launch: &Launch) -> Result<Vec<(String, TemplateArgument)>> {
    let is_open = |parameter: &&Parameter| {
        integer(&parameter.c_type).is_some()
            && parameter.default.is_none()
            && !launch.bind.contains_key(&parameter.name)
    };
    let is_named = signature.template.iter().any(|parameter| usage::names_block_size(&parameter.name));
    let is_obvious = !is_named && signature.template.iter().filter(is_open).count() == 1;
    let argument = |parameter: &Parameter| {
        let Parameter { place, name, c_type, default, .. } = parameter;
        let argument = match (launch.bind.get(name), default) {
            _ if matches!(&**c_type, "class" | "typename") => {
                let uses = || signature.parameters.iter().filter(|parameter| parameter.c_type == *name);
                match default {
                    _ if uses().any(|parameter| parameter.is_pointer) => TemplateArgument::Element,
                    Some(default) => TemplateArgument::Given(default.clone()),
                    // Only lengths are passed by value.
                    None if uses().next().is_some() => TemplateArgument::Given("size_t".into()),
                    None => TemplateArgument::Element,
                }
            }
            (Some(told), _) if told == "threads" => TemplateArgument::Threads,
            (Some(told), _) => {
                let is_value = told.parse::<u32>().is_ok() || told.parse::<bool>().is_ok();
                ensure!(
                    is_value,
                    "{place}: `{name}` can be bound to a number, true, false or threads, not `{told}`"
                );
                TemplateArgument::Given(told.clone())
            }
            _ if usage::names_block_size(name) || (is_obvious && is_open(&parameter)) => {
                TemplateArgument::Threads
            }
            (None, Some(default)) => TemplateArgument::Given(default.clone()),
            (None, None) => bail!(
                "{place}: nothing says what the template's `{name}` is. Give it a default. For a file of your own, --bind {name}=4 or --bind {name}=threads does that too"
            ),
        };
        Ok((name.clone(), argument))
    };
    signature.template.iter().map(argument).collect()
}

impl Binding {
    pub fn new(launch: &Launch, source: &Source, workload: &Outline) -> Result<Self> {
        let signature = source.signature(&launch.kernel)?;
        let template = template_arguments(&signature, launch)?;
        for name in launch.bind.keys() {
            if !signature.has_parameter(name) {
                bail!("{}: `{}` has no parameter `{name}` to bind", signature.place, signature.name);
            }
        }
        let resolved = |parameter: &Parameter| {
            // Our own `T` stays, since it is whatever the `dtype` knob says.
            let behind = |name: String, file: &File| match name == "T" && mentions(&file.text, "ELEMENT") {
                true => name,
                false => usage::behind_aliases(&name, &file.text),
            };
            let c_type = match template.iter().find(|(name, _)| *name == parameter.c_type) {
                Some((_, TemplateArgument::Given(c_type))) => c_type.clone(),
                Some(_) => "T".into(),
                None => source.files().fold(parameter.c_type.clone(), behind),
            };
            Parameter { c_type, ..parameter.clone() }
        };
        let parameters: Vec<_> = signature.parameters.iter().map(resolved).collect();
        // An input says most about the elements; after that, floats are likelier than counters.
        let pointers = parameters.iter().filter(|parameter| parameter.is_pointer);
        let pointers =
            pointers.filter(|parameter| parameter.c_type == "T" || dtype_of(&parameter.c_type).is_some());
        let telling = pointers.min_by_key(|parameter| {
            (parameter.c_type != "T", integer(&parameter.c_type).is_some(), !parameter.is_const)
        });
        let element = telling.map_or("T".into(), |parameter| parameter.c_type.clone());

        let reading = Reading { signature: &signature, parameters, element, workload };
        let offers = reading.offers(launch)?;
        let takes_elements =
            offers.iter().filter_map(Argument::buffer).any(|buffer| buffer.element == CType::Element);
        let bound = reading.parameters.iter().zip(&offers).map(|(parameter, offer)| Bound {
            name: parameter.name.clone(),
            offer: offer.name(),
            c_type: format!(
                "{}{}",
                if parameter.is_const && parameter.is_pointer { "const " } else { "" },
                parameter.written_type()
            ),
        });
        Ok(Self {
            name: format!("{}{}", signature.scope, signature.name),
            is_extern_c: signature.is_extern_c,
            template,
            parameters: bound.collect(),
            dtype: dtype_of(&reading.element).filter(|_| takes_elements),
        })
    }

    pub fn arguments(&self, workload: &Outline) -> Vec<Argument> {
        let offers = workload.offers();
        self.parameters
            .iter()
            .filter_map(|bound| offers.iter().find(|offer| offer.name() == bound.offer).cloned())
            .collect()
    }

    /// The number that a template parameter stands for, in a block of so many threads.
    pub fn template_value(&self, name: &str, threads: i64) -> Option<i64> {
        match &self.template.iter().find(|(own, _)| own == name)?.1 {
            TemplateArgument::Element => None,
            TemplateArgument::Threads => Some(threads),
            TemplateArgument::Given(value) => value.parse().ok(),
        }
    }

    /// The kernel as C++ names it, as in `reduce<float, 256>`.
    pub fn instance(&self, launch: &Launch, params: &Params) -> String {
        let argument = |(_, argument): &(String, TemplateArgument)| match argument {
            TemplateArgument::Element => params.dtype().c_name().into(),
            TemplateArgument::Threads => launch.threads_at(params).to_string(),
            TemplateArgument::Given(value) => value.clone(),
        };
        match self.template.is_empty() {
            true => self.name.clone(),
            false => format!("{}<{}>", self.name, text::list(self.template.iter().map(argument))),
        }
    }
}
