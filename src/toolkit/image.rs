//! A compiled kernel, and its form in the cache and in kits.

use crate::run::Build;

pub const LARGEST_IMAGE: u64 = 64_000_000;
const MAGIC: &[u8] = b"cuda-lessons image 1\n";

#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    pub build: Build,
    pub cubin: Vec<u8>,
}

impl Image {
    /// The format line, a checksum of the rest, a line of JSON, the cubin.
    pub fn encode(&self) -> Vec<u8> {
        let body = [serde_json::json!(self.build).to_string().as_bytes(), b"\n", &self.cubin].concat();
        [MAGIC, blake3::hash(&body).as_bytes(), &body].concat()
    }

    /// None if the bytes are damaged or of another format.
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let (checksum, body) = bytes.strip_prefix(MAGIC)?.split_at_checked(blake3::OUT_LEN)?;
        let newline =
            body.iter().position(|&byte| byte == b'\n').filter(|_| blake3::hash(body) == *checksum)?;
        Some(Self {
            build: serde_json::from_slice(&body[..newline]).ok()?,
            cubin: body[newline + 1..].to_vec(),
        })
    }
}
