//! A context, for the card or a part of it, and the one stream that all its work goes through.

use std::ptr::null_mut;

use cudarc::driver::sys;

use super::card::Card;
use super::driver::{self, fetched};
use crate::outcome::failure::Outcome;

/// Proof that a context is current on this thread. Its raw pointer keeps it, and all that is
/// made from it, on this thread. The context lasts as long as the process.
#[derive(Clone, Copy)]
pub struct Gpu {
    pub(super) context: sys::CUcontext,
    pub(super) stream: sys::CUstream,
}

// SAFETY, for this file: the context is current, and every handle is live and came from it.
impl Gpu {
    pub fn open(card: &Card) -> Outcome<Self> {
        Self::within(fetched(null_mut(), |out| unsafe {
            driver::cuDevicePrimaryCtxRetain(out, card.handle)
        })?)
    }

    pub(super) fn within(context: sys::CUcontext) -> Outcome<Self> {
        unsafe {
            driver::cuCtxSetCurrent(context).checked()?;
            let non_blocking = sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32;
            Ok(Self {
                context,
                stream: fetched(null_mut(), |out| driver::cuStreamCreate(out, non_blocking))?,
            })
        }
    }

    pub fn make_current(self) -> Outcome<()> {
        unsafe { driver::cuCtxSetCurrent(self.context) }.checked()
    }

    pub fn wait(self) -> Outcome<()> {
        unsafe { driver::cuStreamSynchronize(self.stream) }.checked()
    }

    pub fn free_bytes(self) -> Outcome<u64> {
        let mut total = 0;
        Ok(fetched(0, |free| unsafe { driver::cuMemGetInfo_v2(free, &mut total) })? as u64)
    }

    pub fn pending_launch_limit(self) -> Outcome<u64> {
        let limit = sys::CUlimit::CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT;
        Ok(fetched(0, |out| unsafe { driver::cuCtxGetLimit(out, limit) })? as u64)
    }
}
