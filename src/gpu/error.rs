//! What the driver's error codes mean for a run.

use cudarc::driver::sys::CUresult;

use crate::outcome::failure::{Cause, Outcome};

pub trait Checked {
    fn checked(self) -> Outcome<()>;
}

impl Checked for CUresult {
    fn checked(self) -> Outcome<()> {
        use CUresult::*;
        let (cause, meaning) = match self {
            CUDA_SUCCESS => return Ok(()),
            CUDA_ERROR_OUT_OF_MEMORY => (Cause::Refused, "the card has no memory left"),
            CUDA_ERROR_DEVICE_UNAVAILABLE => (Cause::Refused, "another process has the card to itself"),
            CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE => (Cause::Refused, "the driver refused the launch"),
            CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES | CUDA_ERROR_INVALID_CLUSTER_SIZE => {
                (Cause::Refused, "a block does not fit the card")
            }
            CUDA_ERROR_NOT_SUPPORTED | CUDA_ERROR_NO_BINARY_FOR_GPU => {
                (Cause::Unsupported, "the driver does not support this kernel")
            }
            CUDA_ERROR_NOT_FOUND => (Cause::Source, "the kernel is not in the cubin; is it `extern \"C\"`?"),
            CUDA_ERROR_ILLEGAL_ADDRESS => (Cause::Fault, "the kernel touched memory that is not its own"),
            CUDA_ERROR_MISALIGNED_ADDRESS => (Cause::Fault, "the kernel used a misaligned address"),
            CUDA_ERROR_LAUNCH_FAILED | CUDA_ERROR_ILLEGAL_INSTRUCTION | CUDA_ERROR_ASSERT => {
                (Cause::Fault, "the kernel trapped")
            }
            CUDA_ERROR_LAUNCH_TIMEOUT => (Cause::Timeout, "the display's watchdog stopped the kernel"),
            code if code as u32 == 811 => (Cause::Unsupported, "MPS does not allow device-side launches"),
            _ => (Cause::Fault, "the driver reported an error"),
        };
        Err(cause.because(format!("{meaning} ({self:?})")))
    }
}

/// Calls a driver function that reports through an out-parameter.
pub fn fetched<T>(mut value: T, call: impl FnOnce(*mut T) -> CUresult) -> Outcome<T> {
    call(&mut value).checked()?;
    Ok(value)
}
