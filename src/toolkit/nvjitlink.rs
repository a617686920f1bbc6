//! nvJitLink, which joins relocatable code with the device runtime.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::null_mut;

use super::nvrtc::fetch;
use super::{c_library, c_string, log_text};
use crate::outcome::failure::{Cause, Outcome};

type Handle = *mut c_void;

/// From `nvJitLinkInputType`.
const CUBIN: c_int = 1;
const LIBRARY: c_int = 6;

c_library!(NvJitLink, "nvJitLink", {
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
    pub fn link(&self, arch: u32, object: &[u8], runtime: Option<&[u8]>) -> Outcome<Vec<u8>> {
        let option = c_string(&format!("-arch=sm_{arch}"))?;
        let mut inputs: Vec<(c_int, &[u8], &CStr)> = vec![(CUBIN, object, c"kernel.cubin")];
        inputs.extend(runtime.map(|archive| (LIBRARY, archive, c"libcudadevrt.a")));

        let mut handle = null_mut();
        // SAFETY: the inputs outlive the handle, which is used only until it is destroyed.
        unsafe {
            if (self.Create)(&mut handle, 1, &option.as_ptr()) != 0 {
                return Err(Cause::NoCompiler.because(format!("nvJitLink cannot link for sm_{arch}")));
            }
            let added = inputs.iter().all(|(kind, bytes, name)| {
                (self.AddData)(handle, *kind, bytes.as_ptr(), bytes.len(), name.as_ptr()) == 0
            });
            let linked = if added && (self.Complete)(handle) == 0 {
                Ok(fetch(handle, self.GetLinkedCubinSize, self.GetLinkedCubin))
            } else {
                Err(Cause::Source.because(log_text(&fetch(handle, self.GetErrorLogSize, self.GetErrorLog))))
            };
            (self.Destroy)(&mut handle);
            linked
        }
    }
}
