//! What each PTX instruction means to the watcher.

use super::log::{Access, Action, Scope, Shuffle, Strength};
use super::ptx::{Instruction, type_bytes};

/// Instructions that move data or order threads in ways that are not modelled.
const UNFOLLOWED: [&str; 17] = [
    "cp",
    "mbarrier",
    "ldmatrix",
    "stmatrix",
    "wgmma",
    "tcgen05",
    "tex",
    "tld4",
    "suld",
    "sust",
    "sured",
    "multimem",
    "mapa",
    "clusterlaunchcontrol",
    "tensormap",
    "discard",
    "ldu",
];
/// Library functions that touch none of the kernel's memory.
const HARMLESS_CALLS: [&str; 6] = [
    "vprintf",
    "GetLastError",
    "PeekAtLastError",
    "GetErrorString",
    "StreamCreateWithFlags",
    "StreamDestroy",
];

fn scope(instruction: &Instruction) -> Scope {
    if instruction.has("cta") || instruction.has("cluster") { Scope::Block } else { Scope::Card }
}

fn access(instruction: &Instruction) -> Option<Action> {
    let (operation, has) = (instruction.opcode[0], |modifier| instruction.has(modifier));
    let is_private =
        |modifier: &&str| ["param", "local", "const"].iter().any(|space| modifier.starts_with(space));
    if instruction.opcode.iter().any(is_private) {
        return None;
    }
    let element_bytes = instruction
        .opcode
        .iter()
        .find_map(|modifier| type_bytes(modifier))
        .filter(|_| !has("shared::cluster") && !has("async") && !has("bulk"));
    let Some(element_bytes) = element_bytes else {
        return Some(Action::Unfollowed(instruction.opcode.join(".")));
    };
    let lanes = [("v2", 2), ("v4", 4), ("v8", 8)]
        .into_iter()
        .find(|(vector, _)| has(vector))
        .map_or(1, |(_, lanes)| lanes);
    let is_atomic =
        matches!(operation, "atom" | "red") || ["relaxed", "acquire", "release"].into_iter().any(has);
    Some(Action::Access(Access {
        reads: operation != "st",
        writes: operation != "ld",
        strength: match () {
            () if is_atomic => Strength::Atomic(scope(instruction)),
            () if has("volatile") => Strength::Volatile,
            () => Strength::Plain,
        },
        element_bytes: element_bytes as u8,
        bytes: (element_bytes * lanes) as u8,
        releases: (has("release") || has("acq_rel")).then(|| scope(instruction)),
        has_value: operation == "st" && lanes == 1 && element_bytes <= 8,
    }))
}

/// None for an instruction that concerns only its own thread. `is_external` says whether a function has no body here.
pub fn action(instruction: &Instruction, is_external: impl Fn(&str) -> bool) -> Option<Action> {
    let (has, operands) = (|modifier| instruction.has(modifier), instruction.operands.len());
    let unfollowed =
        || Some(Action::Unfollowed(instruction.opcode[..instruction.opcode.len().min(2)].join(".")));
    match instruction.opcode[0] {
        "ld" | "st" | "atom" | "red" => access(instruction),
        "bar" if has("warp") => Some(Action::WarpBarrier),
        // With one more operand, a barrier is for only so many of the block's threads.
        "bar" | "barrier" if has("arrive") || has("cluster") || operands > if has("red") { 3 } else { 1 } => {
            unfollowed()
        }
        "bar" | "barrier" => {
            Some(Action::Barrier { is_aligned: instruction.opcode[0] == "bar" || has("aligned") })
        }
        "membar" | "fence" if has("proxy") || has("acquire") || has("mbarrier_init") => None,
        "membar" | "fence" => Some(Action::Fence(scope(instruction))),
        "shfl" if has("sync") => {
            let modes = [
                ("up", Shuffle::Up),
                ("down", Shuffle::Down),
                ("bfly", Shuffle::Butterfly),
                ("idx", Shuffle::Index),
            ];
            modes.into_iter().find(|(name, _)| has(name)).map(|(_, mode)| Action::Shuffle(mode))
        }
        "griddepcontrol" if has("wait") => Some(Action::GridWait),
        "wmma" if !has("mma") => unfollowed(),
        "trap" => Some(Action::Trap),
        "call" if instruction.callee() == Some("__assertfail") => Some(Action::Trap),
        "call" => {
            let is_unknown = |callee: &&str| {
                is_external(callee) && HARMLESS_CALLS.iter().all(|name| !callee.ends_with(name))
            };
            instruction
                .callee()
                .filter(is_unknown)
                .map(|callee| Action::Unfollowed(callee.replace("__cudaCDP2", "cuda")))
        }
        other if UNFOLLOWED.contains(&other) => unfollowed(),
        _ => None,
    }
}
