//! Numbers that the host shares with the kernels, read from the CUDA that defines them.

/// The number after `NAME = ` in a file of `kernels/`. A missing one stops the build.
macro_rules! cuda_constant {
    ($file:literal, $name:literal) => {
        $crate::code::constant::number_after(
            include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/kernels/", $file)).as_bytes(),
            concat!(" ", $name, " = ").as_bytes(),
        )
    };
}
pub(crate) use cuda_constant;

pub const fn number_after(text: &[u8], lead: &[u8]) -> u64 {
    let (mut at, mut matched) = (0, 0);
    while matched < lead.len() {
        matched = if text[at] == lead[matched] { matched + 1 } else { (text[at] == lead[0]) as usize };
        at += 1;
    }
    let mut number = 0;
    while text[at].is_ascii_digit() {
        number = 10 * number + (text[at] - b'0') as u64;
        at += 1;
    }
    assert!(matches!(text[at], b';' | b','), "the constant must be a plain number");
    number
}

/// The float after `NAME = ` in a header's text.
pub fn float_in(header: &str, name: &str) -> f32 {
    let rest = header.split_once(&format!(" {name} = ")).map(|(_, rest)| rest);
    rest.and_then(|rest| rest.split_once("f;")?.0.parse().ok()).expect("the constant must be a plain float")
}
