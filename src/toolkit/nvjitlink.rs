//! nvJitLink's C interface.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::path::Path;
use std::ptr::null_mut;

use super::nvrtc::fetch;
use super::{c_library, c_string, log_text};
use crate::outcome::failure::{Cause, Outcome};

type Handle = *mut c_void;

/// From `nvJitLinkInputType`.
#[derive(Clone, Copy)]
pub enum InputKind {
    Cubin = 1,
    Ptx = 2,
    Object = 5,
    Library = 6,
}

#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub kind: InputKind,
    pub bytes: &'a [u8],
    /// What messages call it.
    pub name: &'static CStr,
}

c_library!(NvJitLink, "__nvJitLink", {
    Create(*mut Handle, u32, *const *const c_char);
    AddData(Handle, c_int, *const u8, usize, *const c_char);
    Complete(Handle);
    GetErrorLogSize(Handle, *mut usize);
    GetErrorLog(Handle, *mut u8);
    GetLinkedCubinSize(Handle, *mut usize);
    GetLinkedCubin(Handle, *mut u8);
    Destroy(*mut Handle);
});

impl NvJitLink {
    /// Binds the symbols that NVRTC's release would, as NVIDIA's header does. Before 12.3 there are
    /// no others, and a linker too old to read that NVRTC's output lacks them.
    pub fn load(path: &Path, (major, minor): (u32, u32)) -> Result<Self, libloading::Error> {
        Self::with_suffix(path, &format!("_{major}_{minor}"))
    }

    /// Whether `input` holds code for `arch`.
    pub fn accepts(&self, arch: u32, input: Input) -> bool {
        self.with_inputs(arch, None, &[input], |_, added| Ok(added)).unwrap_or(false)
    }

    pub fn link(&self, arch: u32, option: Option<String>, inputs: &[Input]) -> Outcome<Vec<u8>> {
        // SAFETY: the handle is live throughout the closure.
        self.with_inputs(arch, option, inputs, |handle, added| unsafe {
            if added && (self.Complete)(handle) == 0 {
                Ok(fetch(handle, self.GetLinkedCubinSize, self.GetLinkedCubin))
            } else {
                Err(Cause::Source.because(log_text(&fetch(handle, self.GetErrorLogSize, self.GetErrorLog))))
            }
        })
    }

    /// Lends `then` a handle, and tells it whether every input was taken.
    fn with_inputs<T>(
        &self,
        arch: u32,
        option: Option<String>,
        inputs: &[Input],
        then: impl FnOnce(Handle, bool) -> Outcome<T>,
    ) -> Outcome<T> {
        let options = [format!("-arch=sm_{arch}")].into_iter().chain(option).map(|option| c_string(&option));
        let options = options.collect::<Outcome<Vec<_>>>()?;
        let pointers: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
        let mut handle = null_mut();
        // SAFETY: the inputs outlive the handle, which is used only until it is destroyed.
        unsafe {
            if (self.Create)(&mut handle, pointers.len() as u32, pointers.as_ptr()) != 0 {
                return Err(Cause::NoCompiler.because(format!("nvJitLink cannot link for sm_{arch}")));
            }
            let added = inputs.iter().all(|Input { kind, bytes, name }| {
                (self.AddData)(handle, *kind as c_int, bytes.as_ptr(), bytes.len(), name.as_ptr()) == 0
            });
            let outcome = then(handle, added);
            (self.Destroy)(&mut handle);
            outcome
        }
    }
}
