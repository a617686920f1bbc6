//! What a watched kernel logs. `kernels/instruments/watch.cu` is the card's side.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use crate::code::constant::cuda_constant;

pub const MOST_BUFFERS: usize = cuda_constant!("instruments/watch.cu", "MOST_BUFFERS") as usize;
pub const MOST_VARIABLES: usize = cuda_constant!("instruments/watch.cu", "MOST_VARIABLES") as usize;
pub const IS_SHARED: u16 = cuda_constant!("instruments/watch.cu", "IS_SHARED") as u16;
pub const IS_OUTSIDE: u16 = cuda_constant!("instruments/watch.cu", "IS_OUTSIDE") as u16;
pub const IS_MISALIGNED: u16 = cuda_constant!("instruments/watch.cu", "IS_MISALIGNED") as u16;

/// The name of the words in which `grid.sync()` counts arrivals.
pub const GRID_BARRIER: &str = "the grid's barrier";

/// The device runtime's names for streams, from `cuda_device_runtime_api.h` and `driver_types.h`.
pub const PER_THREAD: u64 = 2;
pub const TAIL: u64 = 3;
pub const FIRE_AND_FORGET: u64 = 4;

pub fn stream_name(stream: u64) -> &'static str {
    match stream {
        TAIL => "tail launch",
        FIRE_AND_FORGET => "fire and forget",
        ..=PER_THREAD => "default stream",
        _ => "own stream",
    }
}

/// One thing that one thread did.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Event {
    /// What these two hold depends on the site's `Action`.
    pub address: u64,
    pub value: u64,
    /// What a read or atomic found (of a vector, the first element), or what a shuffle offered.
    pub got: u64,
    pub site: u32,
    pub launch: u32,
    pub block: u32,
    /// The low word of the card's clock, in ns.
    pub time: u32,
    pub thread: u16,
    pub flags: u16,
    pub sm: u32,
}

/// A place in the kernel that logs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Site {
    pub action: Action,
    /// Its file and line, then those of each call that it was inlined through.
    pub frames: Vec<(String, u32)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Action {
    /// A block starts.
    Begin,
    /// A variable of this name lies at `address`, and has `value` bytes.
    Variable(String),
    /// At `address`. `value` is what a store stores, or an atomic's last operand.
    Access(Access),
    /// The atomic or volatile read of `address` just before has been done.
    Observed,
    /// `is_aligned` if every thread must be at this very one, as for `__syncthreads()`.
    Barrier {
        is_aligned: bool,
    },
    /// `address` is the mask of lanes.
    WarpBarrier,
    /// `address` is the mask. `value` has the lane or distance in its low word, and the clamp above.
    Shuffle(Shuffle),
    Fence(Scope),
    /// Grid `value` is launched into stream `address`.
    Launch,
    /// A dependent launch has waited for the one before.
    GridWait,
    /// A failed `assert`, or `__trap()`. In the watched copy, only that thread stops.
    Trap,
    /// An instruction or call whose effect on memory is not known here.
    Unfollowed(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Access {
    pub reads: bool,
    pub writes: bool,
    pub strength: Strength,
    /// Of one value, and of the whole vector.
    pub element_bytes: u8,
    pub bytes: u8,
    /// It is a fence too.
    pub releases: Option<Scope>,
    pub has_value: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Strength {
    Plain,
    Volatile,
    Atomic(Scope),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Scope {
    Block,
    Card,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Shuffle {
    Up,
    Down,
    Butterfly,
    Index,
}

/// A buffer or variable.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Extent {
    pub name: String,
    pub address: u64,
    pub bytes: u64,
}

/// All that one watched call left.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Log {
    pub sites: Vec<Site>,
    #[serde(with = "words")]
    pub events: Vec<Event>,
    pub buffers: Vec<Extent>,
    /// There was more than it had room for.
    pub overflowed: bool,
    /// The host's launches after the first may start before the one ahead has ended.
    pub dependent: bool,
    /// Later blocks and child grids were made to start late, which brings races out.
    #[serde(default)]
    pub staggered: bool,
    /// The first launch of a kernel in the file on screen. Any before it only prepare for it.
    #[serde(default)]
    pub featured: u32,
}

/// Events as plain numbers, which parse quickly and compress well.
mod words {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::Event;

    type Words = [u32; size_of::<Event>() / 4];

    pub fn serialize<S: Serializer>(events: &[Event], to: S) -> Result<S::Ok, S::Error> {
        bytemuck::cast_slice::<_, Words>(events).serialize(to)
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(from: D) -> Result<Vec<Event>, D::Error> {
        Ok(Vec::<Words>::deserialize(from)?.into_iter().map(bytemuck::cast).collect())
    }
}

impl Log {
    pub fn is_readable(&self) -> bool {
        let is_sound = |site: &Site| !matches!(site.action, Action::Access(it) if it.element_bytes == 0 || it.bytes == 0 || (it.has_value && it.bytes > 8));
        !self.events.is_empty()
            && self.sites.iter().all(is_sound)
            && self.events.iter().all(|event| (event.site as usize) < self.sites.len())
    }

    pub fn action(&self, event: &Event) -> &Action {
        &self.sites[event.site as usize].action
    }
}

impl Shuffle {
    /// The lane that `lane` takes its value from, as the PTX manual defines it.
    pub fn source(self, lane: u32, operands: u64) -> u32 {
        let (step, clamp, segment) =
            (operands as u32 & 31, (operands >> 32) as u32 & 31, (operands >> 40) as u32 & 31);
        let (first, limit) = (lane & segment, lane & segment | clamp & !segment);
        let source = match self {
            Self::Up => return lane.checked_sub(step).filter(|&source| source >= limit).unwrap_or(lane),
            Self::Down => lane + step,
            Self::Butterfly => lane ^ step,
            Self::Index => first | step & !segment,
        };
        if source <= limit { source } else { lane }
    }
}
