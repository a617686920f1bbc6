//! One installation of NVIDIA's compiler, loaded and ready.

use std::sync::OnceLock;

use super::discover::{Installation, Search};
use super::image::Image;
use super::nvjitlink::NvJitLink;
use super::nvrtc::{Compiled, Nvrtc};
use crate::launch::device::cuda_version;
use crate::launch::job::{Linking, Unit};
use crate::outcome::failure::{Cause, Failure, Outcome};
use crate::run::Build;
use crate::text;

pub const OLDEST_TARGET: u32 = 60;
const SETUP: &str = "run `cuda-lessons setup`";

pub struct Compiler {
    pub installation: Installation,
    nvrtc: Nvrtc,
    linker: OnceLock<Outcome<(NvJitLink, Vec<u8>)>>,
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
        Ok(Self { installation, nvrtc, linker: OnceLock::new(), _builtins: builtins })
    }

    /// The first complete installation that suits the card and driver, or failing that the first partial one.
    pub fn find(search: &Search, arch: u32, driver: Option<u32>) -> Outcome<Self> {
        let (mut partial, mut rejected) = (None, Vec::new());
        for installation in search.installations() {
            let label = format!("{} in {}", installation.name(), installation.root.display());
            let suited = match driver.filter(|driver| driver / 1000 < installation.version.0) {
                Some(driver) => Err(format!("is too new for this driver (CUDA {})", cuda_version(driver))),
                None => Self::load(installation).and_then(|compiler| {
                    match best_target(compiler.targets(), arch) {
                        Some(_) => Ok(compiler),
                        None => Err(format!("cannot compile for sm_{arch}")),
                    }
                }),
            };
            match suited {
                Ok(compiler) if compiler.installation.missing().is_empty() => return Ok(compiler),
                Ok(compiler) => partial = partial.or(Some(compiler)),
                Err(why) => rejected.push(format!("{label} {why}")),
            }
        }
        rejected.dedup();
        partial.ok_or_else(|| match rejected.is_empty() {
            true => Cause::NoCompiler.because(format!("no CUDA compiler was found; {SETUP}")),
            false => Cause::NoCompiler.because(format!("{}; {SETUP}", rejected.join("; "))),
        })
    }

    pub fn targets(&self) -> Vec<u32> {
        self.nvrtc.targets().into_iter().filter(|&target| target >= OLDEST_TARGET).collect()
    }

    fn incomplete(&self) -> Failure {
        let (name, missing) = (self.installation.name(), text::list(self.installation.missing()));
        Cause::NoCompiler.because(format!("{name} was found without {missing}; {SETUP}"))
    }

    fn compile(&self, unit: &Unit, arch: u32) -> Outcome<Compiled> {
        let mut options = unit.options();
        options.push(format!("-arch=sm_{arch}"));
        options.extend(self.installation.includes.iter().map(|folder| format!("-I{}", folder.display())));
        self.nvrtc.compile(&unit.source, &options).map_err(|failure| {
            let lacks_header =
                failure.message.contains("open source file") && !self.installation.missing().is_empty();
            if lacks_header { self.incomplete() } else { failure }
        })
    }

    pub fn ptx(&self, unit: &Unit, arch: u32) -> Outcome<String> {
        Ok(self.compile(unit, arch)?.ptx)
    }

    fn load_linker(&self) -> Outcome<(NvJitLink, Vec<u8>)> {
        let Installation { nvjitlink: Some(linker), device_runtime: Some(runtime), .. } = &self.installation
        else {
            return Err(self.incomplete());
        };
        let load = || anyhow::Ok((NvJitLink::load(linker)?, std::fs::read(runtime)?));
        load().map_err(|error| {
            Cause::NoCompiler.because(format!("the device linker does not load ({error:#}); {SETUP}"))
        })
    }

    pub fn build(&self, unit: &Unit, arch: u32) -> Outcome<Image> {
        let Compiled { mut cubin, log, .. } = self.compile(unit, arch)?;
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
            let (linker, runtime) =
                self.linker.get_or_init(|| self.load_linker()).as_ref().map_err(Failure::clone)?;
            let runtime = (unit.linking == Linking::WithRuntime).then_some(runtime.as_slice());
            build.runtime_bytes = runtime.map_or(0, |archive| archive.len() as u64);
            cubin = match linker.link(arch, &cubin, runtime) {
                Err(failure) if runtime.is_none() => {
                    build.link_error = Some(failure.message);
                    Vec::new()
                }
                linked => linked?,
            };
        }
        build.cubin_bytes = cubin.len() as u64;
        Ok(Image { build, cubin })
    }
}
