//! Joining relocatable code with the device runtime, in the same way on every release of nvJitLink.

use std::path::Path;

use object::read::archive::ArchiveFile;
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSymbol, SymbolKind};

use super::discover::Installation;
use super::nvjitlink::{Input, InputKind, NvJitLink};
use crate::outcome::failure::{Cause, Outcome};
use crate::text;

/// Earlier releases abort the process when they are given an archive.
const READS_ARCHIVES: (u32, u32) = (12, 1);
/// Earlier releases print why a link failed to standard error, and log only a number.
const LOGS_REASONS: (u32, u32) = (12, 9);

pub struct Linker {
    library: NvJitLink,
    version: (u32, u32),
    runtime: Option<(InputKind, Vec<u8>)>,
}

impl Linker {
    /// None if the installation has no nvJitLink that loads and is as new as its NVRTC.
    pub fn load(installation: &Installation) -> Option<Self> {
        let version = installation.version;
        let library = NvJitLink::load(installation.nvjitlink.as_ref()?, version).ok()?;
        let runtime = installation.device_runtime.as_ref().and_then(|path| read_runtime(path, version));
        Some(Self { library, version, runtime })
    }

    pub fn runtime(&self) -> Option<Input<'_>> {
        self.runtime.as_ref().map(|(kind, bytes)| Input { kind: *kind, bytes, name: c"libcudadevrt.a" })
    }

    pub fn runtime_covers(&self, target: u32) -> bool {
        self.runtime().is_some_and(|runtime| self.library.accepts(target, runtime))
    }

    /// Compiles PTX and links it. The driver could do that too, but not if the PTX is newer than it is.
    pub fn assemble(
        &self,
        target: u32,
        ptx: &str,
        runtime: Option<Input>,
        option: Option<String>,
    ) -> Outcome<Vec<u8>> {
        let text = [ptx.as_bytes(), b"\0"].concat();
        let kernel = Input { kind: InputKind::Ptx, bytes: &text, name: c"kernel.ptx" };
        self.library.link(target, option, &Vec::from_iter([kernel].into_iter().chain(runtime)))
    }

    pub fn link(&self, target: u32, cubin: &[u8], runtime: Option<Input>) -> Outcome<Vec<u8>> {
        let kernel = Input { kind: InputKind::Cubin, bytes: cubin, name: c"kernel.cubin" };
        let inputs: Vec<_> = [kernel].into_iter().chain(runtime).collect();
        self.library.link(target, None, &inputs).map_err(|mut failure| {
            if failure.cause == Cause::Source && self.version < LOGS_REASONS {
                let undefined = undefined_functions(cubin);
                if !undefined.is_empty() {
                    let names = text::list(undefined);
                    failure
                        .message
                        .insert_str(0, &format!("The kernel calls, and does not define: {names}\n"));
                }
            }
            failure
        })
    }
}

fn read_runtime(path: &Path, version: (u32, u32)) -> Option<(InputKind, Vec<u8>)> {
    let archive = std::fs::read(path).ok()?;
    if version >= READS_ARCHIVES {
        return Some((InputKind::Library, archive));
    }
    // The runtime is the archive's only member.
    let member = ArchiveFile::parse(&*archive).ok()?.members().next()?.ok()?;
    Some((InputKind::Object, member.data(&*archive).ok()?.to_vec()))
}

fn undefined_functions(cubin: &[u8]) -> Vec<&str> {
    let Ok(elf) = ElfFile64::<Endianness>::parse(cubin) else { return Vec::new() };
    let undefined = elf.symbols().filter(|symbol| symbol.is_undefined() && symbol.kind() == SymbolKind::Text);
    undefined.filter_map(|symbol| symbol.name().ok()).collect()
}
