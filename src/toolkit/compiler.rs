//! One installation of NVIDIA's compiler, loaded and ready.

use std::path::Path;
use std::sync::OnceLock;

use super::discover::Installation;
use super::feature::Feature;
use super::image::Image;
use super::linker::Linker;
use super::nvrtc::{Compiled, Nvrtc};
use super::precompiled::{self, Precompiled};
use super::probes;
use crate::code::advice;
use crate::code::device::DeviceCode;
use crate::launch::job::{Logging, Unit};
use crate::launch::recipe::Linking;
use crate::outcome::failure::{Cause, Failure, Outcome};
use crate::run::Build;
use crate::text;
use crate::watch::rewrite::rewrite;

pub const OLDEST_TARGET: u32 = 60;
pub const SETUP: &str = "run `cuda-lessons setup`";

pub struct Compiler {
    pub installation: Installation,
    nvrtc: Nvrtc,
    linker: OnceLock<Option<Linker>>,
    precompiled: Precompiled,
    _builtins: libloading::Library,
}

/// The newest of `targets` whose cubins run on an `arch` card.
pub fn best_target(targets: impl IntoIterator<Item = u32>, arch: u32) -> Option<u32> {
    targets.into_iter().filter(|target| target / 10 == arch / 10 && *target <= arch).max()
}

impl Compiler {
    pub fn load(installation: Installation) -> Result<Self, String> {
        if installation.version.0 < 12 {
            return Err("is older than CUDA 12".into());
        }
        let unloadable =
            |error: libloading::Error| format!("does not load ({:#})", anyhow::Error::new(error));
        // NVRTC opens its builtins by name, which only works off the library path if they are loaded already.
        // SAFETY: NVIDIA's library, whose initialisers have no preconditions.
        let builtins = unsafe { libloading::Library::new(&installation.builtins) }.map_err(unloadable)?;
        let nvrtc = Nvrtc::load(&installation.nvrtc).map_err(unloadable)?;
        Ok(Self {
            installation,
            nvrtc,
            linker: OnceLock::new(),
            precompiled: Precompiled::default(),
            _builtins: builtins,
        })
    }

    pub fn targets(&self) -> Vec<u32> {
        self.nvrtc.targets().into_iter().filter(|&target| target >= OLDEST_TARGET).collect()
    }

    fn linker(&self) -> Option<&Linker> {
        self.linker.get_or_init(|| Linker::load(&self.installation)).as_ref()
    }

    /// Those of `wanted` that this compiler lacks, leaving out any that only follows from another.
    pub fn lacks(&self, wanted: impl IntoIterator<Item = Feature>, target: u32) -> Vec<Feature> {
        let is_lacking = |&feature: &Feature| match feature {
            _ if !self.installation.holds(feature) => feature != Feature::RuntimeForTarget,
            Feature::Linker => self.linker().is_none(),
            Feature::DeviceRuntime => self.linker().is_some_and(|linker| linker.runtime().is_none()),
            Feature::RuntimeForTarget => self
                .linker()
                .is_some_and(|linker| linker.runtime().is_some() && !linker.runtime_covers(target)),
            _ => false,
        };
        wanted.into_iter().filter(is_lacking).collect()
    }

    /// Why a kernel cannot be built without `lacks`, and what to do about it.
    pub fn refusal(&self, lacks: &[Feature], target: u32) -> Failure {
        let name = self.installation.name();
        let installable: Vec<_> = lacks.iter().filter(|lack| lack.comes_with_setup()).collect();
        match installable.is_empty() {
            true => Cause::Unsupported.because(format!(
                "{name} has no device runtime for sm_{target}; only the board's own toolkit has one"
            )),
            false => Cause::NoCompiler.because(format!("{name} lacks {}; {SETUP}", text::list(installable))),
        }
    }

    /// What the toolkit lacks is settled first, so that any error from NVRTC is the kernel's own.
    fn compile(&self, unit: &Unit, arch: u32, more: Option<String>) -> Outcome<Compiled> {
        let lacks = self.lacks(Feature::needed_by(unit, arch), arch);
        if !lacks.is_empty() {
            return Err(self.refusal(&lacks, arch));
        }
        let DeviceCode { source, options } = self.device_code(unit, arch);
        let (source, mut options) = self.precompiled.shortcut(&source, &options).unwrap_or((source, options));
        options.extend(more);
        self.nvrtc.compile(&source, &unit.instances, &options).map_err(|failure| {
            match advice::on_failure(&unit.source, &unit.instances, unit.linking != Linking::None) {
                Some(advice) if failure.cause == Cause::Source => {
                    Cause::Source.because(format!("{advice}\n{failure}"))
                }
                _ => failure,
            }
        })
    }

    fn device_code(&self, unit: &Unit, arch: u32) -> DeviceCode {
        let mut code = DeviceCode::of(&unit.source, &unit.instances);
        code.options.extend(unit.options().into_iter().chain([format!("-arch=sm_{arch}")]));
        code.options
            .extend(self.installation.includes.iter().map(|folder| format!("-I{}", folder.display())));
        code
    }

    /// Makes edits of `unit` quicker to compile. It takes a second, and a file in `folder` meanwhile.
    pub fn expect_edits(&self, unit: &Unit, arch: u32, folder: &Path) {
        if cfg!(target_os = "linux") && self.installation.version >= precompiled::FIRST_VERSION {
            let DeviceCode { source, options } = self.device_code(unit, arch);
            self.precompiled.prepare(&self.nvrtc, &source, &options, folder);
        }
    }

    pub fn build(&self, unit: &Unit, arch: u32) -> Outcome<Image> {
        self.build_from(unit, arch, &|other| self.build(other, arch))
    }

    /// A copy that logs is made from other units, which `built` supplies.
    pub fn build_from(
        &self,
        unit: &Unit,
        arch: u32,
        built: &dyn Fn(&Unit) -> Outcome<Image>,
    ) -> Outcome<Image> {
        if unit.logging == Logging::None {
            return self.compile_and_link(unit, arch, None);
        }
        let plain = built(&unit.with(Logging::None))?;
        // With no more registers than the plain one, as many of its blocks fit on an SM.
        let limit = plain.register_class().map(|most| format!("-maxrregcount={most}"));
        let Some((probes, depth)) = probes::of(unit.logging) else {
            return self.compile_and_link(unit, arch, limit);
        };
        let (probes, linker) =
            (built(&probes)?, self.linker().ok_or_else(|| self.refusal(&[Feature::Linker], arch))?);
        let (ptx, sites) = rewrite(&plain.ptx, &probes.ptx, depth)
            .map_err(|error| Cause::Unsupported.because(error.to_string()))?;
        let runtime = linker.runtime().filter(|_| unit.linking == Linking::WithRuntime);
        let cubin = linker
            .assemble(arch, &ptx, runtime, limit)
            .map_err(|failure| Cause::Unsupported.because(failure.message))?;
        Ok(Image { ptx: String::new(), sites, cubin, ..plain })
    }

    fn compile_and_link(&self, unit: &Unit, arch: u32, limit: Option<String>) -> Outcome<Image> {
        let Compiled { mut cubin, ptx, log, symbols } = self.compile(unit, arch, limit)?;
        // NVRTC's own notices, such as a target being deprecated, are not about the kernel.
        let log = log.lines().filter(|line| !line.starts_with("nvrtc: ")).collect::<Vec<_>>().join("\n");
        let mut build = Build {
            compiler: self.installation.name(),
            arch,
            object_bytes: cubin.len() as u64,
            warnings: log,
            ..Build::default()
        };
        if unit.linking != Linking::None {
            let linker = self.linker().ok_or_else(|| self.refusal(&[Feature::Linker], arch))?;
            let runtime = linker.runtime().filter(|_| unit.linking == Linking::WithRuntime);
            build.runtime_bytes = runtime.map_or(0, |runtime| runtime.bytes.len() as u64);
            cubin = match linker.link(arch, &cubin, runtime) {
                Err(failure) if runtime.is_none() && failure.cause == Cause::Source => {
                    build.link_error = Some(failure.message);
                    Vec::new()
                }
                linked => linked?,
            };
        }
        build.cubin_bytes = cubin.len() as u64;
        Ok(Image { build, symbols, ptx, sites: Vec::new(), cubin })
    }
}
