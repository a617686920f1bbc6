//! A compiled kernel, and its form in the cache and in kits.

use object::{Object, ObjectSection};

use crate::run::Build;
use crate::watch::log::Site;

pub const LARGEST_IMAGE: u64 = 64_000_000;
/// In a cubin's `.nv.info` section.
const SIZED_RECORD: u8 = 4;
const REGISTER_COUNT: u8 = 0x2f;
const MAGIC: &[u8] = b"cuda-lessons image 2\n";

#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    pub build: Build,
    /// The symbol of each of the unit's `instances`.
    pub symbols: Vec<String>,
    /// What a copy that logs is made from; empty in such a copy, and in a kit.
    pub ptx: String,
    /// The places that log, in a watched copy.
    pub sites: Vec<Site>,
    pub cubin: Vec<u8>,
}

impl Image {
    /// The format line, a checksum of the rest, a line of JSON, the cubin.
    pub fn encode(&self) -> Vec<u8> {
        let body = [
            serde_json::json!([self.build, self.symbols, self.ptx, self.sites]).to_string().as_bytes(),
            b"\n",
            &self.cubin,
        ]
        .concat();
        [MAGIC, blake3::hash(&body).as_bytes(), &body].concat()
    }

    /// None if the bytes are damaged or of another format.
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let (checksum, body) = bytes.strip_prefix(MAGIC)?.split_at_checked(blake3::OUT_LEN)?;
        let newline =
            body.iter().position(|&byte| byte == b'\n').filter(|_| blake3::hash(body) == *checksum)?;
        let (build, symbols, ptx, sites) = serde_json::from_slice(&body[..newline]).ok()?;
        Some(Self { build, symbols, ptx, sites, cubin: body[newline + 1..].to_vec() })
    }

    /// The most registers that its kernels could use and still fit as many threads on an SM.
    pub fn register_class(&self) -> Option<u32> {
        let elf = object::read::elf::ElfFile64::<object::Endianness>::parse(&*self.cubin).ok()?;
        let (mut records, mut most) = (elf.section_by_name(".nv.info")?.data().ok()?, None);
        // Each record is a format, an attribute and two bytes, which for a sized one count what follows.
        while let Some((&[format, attribute, low, high], rest)) = records.split_first_chunk() {
            let size = if format == SIZED_RECORD { u16::from_le_bytes([low, high]) } else { 0 };
            let value;
            (value, records) = rest.split_at_checked(size.into())?;
            if attribute == REGISTER_COUNT {
                most = most.max(value.last_chunk().map(|&count| u32::from_le_bytes(count)));
            }
        }
        // Registers are handed out in eights, and 32 a thread fill an SM.
        most.map(|count| count.next_multiple_of(8).clamp(32, 255))
    }
}
