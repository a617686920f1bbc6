//! Device `printf` writes to the process's standard output, so the protocol moves off it.

use std::io::{BufRead, BufReader, Read, Write};
use std::sync::mpsc;
use std::thread;

use anyhow::Result;
use filedescriptor::{FileDescriptor, Pipe, StdioDescriptor};

pub const MOST_BYTES: usize = 8000;
/// Ends a stretch of output. A kernel's strings cannot hold it.
const MARK: u8 = 0;

pub struct Printf {
    marks: FileDescriptor,
    stretches: mpsc::Receiver<String>,
}

impl Printf {
    /// Also returns the original standard output.
    pub fn take_over_stdout() -> Result<(Self, FileDescriptor)> {
        let Pipe { read, write } = Pipe::new()?;
        let original = FileDescriptor::redirect_stdio(&write, StdioDescriptor::Stdout)?;
        let (sender, stretches) = mpsc::channel();
        thread::spawn(move || {
            let mut output = BufReader::new(read);
            while let Ok(stretch) = read_stretch(&mut output) {
                drop(sender.send(stretch));
            }
        });
        Ok((Self { marks: write, stretches }, original))
    }

    /// What kernels have printed since the last call.
    pub fn take(&mut self) -> String {
        // SAFETY: a null stream asks C to flush all of its own.
        unsafe { libc::fflush(std::ptr::null_mut()) };
        let marked = self.marks.write_all(&[MARK, b'\n']).ok();
        marked.and_then(|()| self.stretches.recv().ok()).unwrap_or_default()
    }
}

/// Keeps the start of a flood and counts the rest.
fn read_stretch(output: &mut impl BufRead) -> std::io::Result<String> {
    let (mut kept, mut total) = (Vec::new(), 0);
    loop {
        let mut line = Vec::new();
        if output.by_ref().take(1 << 20).read_until(b'\n', &mut line)? == 0 {
            return Err(std::io::ErrorKind::UnexpectedEof.into());
        }
        let last = line.strip_suffix(&[MARK, b'\n']);
        let text = last.unwrap_or(&line);
        total += text.len();
        kept.extend(text.iter().take(MOST_BYTES - kept.len()));
        if last.is_some() {
            let cut = if total > kept.len() {
                format!("\n[{} more bytes not shown]", total - kept.len())
            } else {
                String::new()
            };
            return Ok(String::from_utf8_lossy(&kept).into_owned() + &cut);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_is_cut_and_the_next_stretch_is_whole() {
        let output = ["x".repeat(MOST_BYTES + 5).as_str(), "\0\n", "hello\nworld", "\0\n"].concat();
        let mut output = output.as_bytes();
        assert!(read_stretch(&mut output).unwrap().ends_with("x\n[5 more bytes not shown]"));
        assert_eq!(read_stretch(&mut output).unwrap(), "hello\nworld");
    }
}
