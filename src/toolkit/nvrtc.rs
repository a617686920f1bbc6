//! NVRTC, loaded from a chosen path (cudarc can only search for it by name).

use std::ffi::{c_char, c_int, c_void};
use std::path::Path;
use std::ptr::null_mut;

use super::{c_library, c_string, log_text};
use crate::code::source::Source;
use crate::outcome::failure::{Cause, Outcome};

type Program = *mut c_void;
type Strings = *const *const c_char;

c_library!(Nvrtc, "nvrtc", {
    GetNumSupportedArchs(*mut c_int);
    GetSupportedArchs(*mut u32);
    CreateProgram(*mut Program, *const c_char, *const c_char, c_int, Strings, Strings);
    AddNameExpression(Program, *const c_char);
    GetLoweredName(Program, *const c_char, *mut *const c_char);
    CompileProgram(Program, c_int, Strings);
    GetProgramLogSize(Program, *mut usize);
    GetProgramLog(Program, *mut u8);
    GetCUBINSize(Program, *mut usize);
    GetCUBIN(Program, *mut u8);
    GetPTXSize(Program, *mut usize);
    GetPTX(Program, *mut u8);
    DestroyProgram(*mut Program);
});

pub struct Compiled {
    pub cubin: Vec<u8>,
    pub ptx: String,
    pub log: String,
    /// The symbol of each kernel that was asked for.
    pub symbols: Vec<String>,
}

/// Calls one of the "size, then contents" pairs that NVIDIA's libraries use.
///
/// # Safety
/// `handle` must be live, and the functions must belong to it and to each other.
pub(super) unsafe fn fetch(
    handle: *mut c_void,
    size: unsafe extern "C" fn(*mut c_void, *mut usize) -> c_int,
    contents: unsafe extern "C" fn(*mut c_void, *mut u8) -> c_int,
) -> Vec<u8> {
    let mut length = 0;
    // SAFETY: by the caller's promise, and the buffer has the size asked for.
    unsafe {
        size(handle, &mut length);
        let mut bytes = vec![0; length + 1];
        if length > 0 {
            contents(handle, bytes.as_mut_ptr());
        }
        bytes.truncate(length);
        bytes
    }
}

impl Nvrtc {
    pub fn load(path: &Path) -> Result<Self, libloading::Error> {
        Self::with_suffix(path, "")
    }

    pub fn targets(&self) -> Vec<u32> {
        let mut count = 0;
        // SAFETY: the list has the length that the first call reports.
        unsafe {
            (self.GetNumSupportedArchs)(&mut count);
            let mut targets = vec![0; count as usize];
            (self.GetSupportedArchs)(targets.as_mut_ptr());
            targets
        }
    }

    pub fn compile(&self, source: &Source, kernels: &[String], options: &[String]) -> Outcome<Compiled> {
        let strings =
            |texts: Vec<&String>| texts.into_iter().map(|text| c_string(text)).collect::<Outcome<Vec<_>>>();
        let pointers =
            |strings: &[std::ffi::CString]| strings.iter().map(|string| string.as_ptr()).collect::<Vec<_>>();
        let (text, name) = (c_string(&source.main.text)?, c_string(&source.main.name)?);
        let headers = strings(source.headers.iter().map(|file| &file.text).collect())?;
        let names = strings(source.headers.iter().map(|file| &file.name).collect())?;
        let kernels = strings(kernels.iter().collect())?;
        let options = strings(options.iter().collect())?;

        let mut program = null_mut();
        // SAFETY: every string outlives the calls, the counts match the lists, and the
        // program is used only between its creation and its destruction.
        unsafe {
            let count = headers.len() as c_int;
            let status = (self.CreateProgram)(
                &mut program,
                text.as_ptr(),
                name.as_ptr(),
                count,
                pointers(&headers).as_ptr(),
                pointers(&names).as_ptr(),
            );
            if status != 0 {
                return Err(Cause::NoCompiler.because(format!("NVRTC could not start (error {status})")));
            }
            kernels.iter().for_each(|kernel| _ = (self.AddNameExpression)(program, kernel.as_ptr()));
            let status = (self.CompileProgram)(program, options.len() as c_int, pointers(&options).as_ptr());
            let log = log_text(&fetch(program, self.GetProgramLogSize, self.GetProgramLog));
            let cubin = fetch(program, self.GetCUBINSize, self.GetCUBIN);
            let ptx = log_text(&fetch(program, self.GetPTXSize, self.GetPTX));
            let symbols = kernels.iter().filter_map(|kernel| {
                let mut symbol = std::ptr::null();
                let found = (self.GetLoweredName)(program, kernel.as_ptr(), &mut symbol) == 0;
                found.then(|| std::ffi::CStr::from_ptr(symbol).to_string_lossy().into())
            });
            let symbols = symbols.collect();
            (self.DestroyProgram)(&mut program);
            if status == 0 {
                Ok(Compiled { cubin, ptx, log, symbols })
            } else {
                Err(Cause::Source.because(log))
            }
        }
    }
}
