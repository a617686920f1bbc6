//! How the cubin was made, what the compiler and linker said, and what the kernel printed.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::text::Line;

use super::Painter;
use super::panel::Caption;
use super::text::{plain, put, span, wrap, wrap_plain};
use crate::model::failure::Cause;
use crate::model::job::Linking;
use crate::model::quantity::bytes;
use crate::model::run::{Build, Run};
use crate::report::words::Tone;

/// The compiler's errors, the linker's, warnings, and device `printf`.
fn logs(run: &Run) -> [&str; 4] {
    let errors = run
        .failure
        .as_ref()
        .filter(|failure| failure.cause == Cause::Source)
        .map(|failure| &*failure.message);
    let build = run.build.as_ref();
    [
        errors,
        build.and_then(|build| build.link_error.as_deref()),
        build.map(|build| &*build.warnings),
        Some(&run.printed),
    ]
    .map(Option::unwrap_or_default)
}

pub fn length(run: &Run) -> i32 {
    logs(run).iter().map(|log| log.lines().count() as i32).sum::<i32>() + 4
}

impl Painter<'_> {
    fn recipe(self, build: &Build, width: u16) -> Vec<Line<'static>> {
        let (job, theme) = (self.app.job(), self.theme);
        let stage = |name: &str, text: String, size: Option<u64>| {
            let size = size.map(|size| span(format!(" → {}", bytes(size)), theme.figure()));
            wrap(
                &[span(format!("{name:<8}"), theme.faint()), plain(text)]
                    .into_iter()
                    .chain(size)
                    .collect::<Vec<_>>(),
                width,
                8,
            )
        };
        let (linking, arch) = (job.unit().linking, build.arch);
        let file = job.source.main.name.rsplit('/').next().unwrap_or_default();
        let relocatable = if linking == Linking::None { "" } else { " -rdc=true" };
        let mut lines = stage(
            "compile",
            format!("{}{relocatable} -arch=sm_{arch} {file}", build.compiler),
            Some(build.object_bytes),
        );
        lines.extend(match linking {
            Linking::None => Vec::new(),
            Linking::WithRuntime => stage(
                "link",
                format!("nvJitLink, with libcudadevrt.a ({})", bytes(build.runtime_bytes)),
                Some(build.cubin_bytes),
            ),
            Linking::WithoutRuntime => stage("link", "nvJitLink, without libcudadevrt.a".into(), None),
        });
        let runtime = match linking {
            Linking::None => "",
            Linking::WithRuntime => " -lcudadevrt",
            Linking::WithoutRuntime => " --cudadevrt=none",
        };
        lines.extend(stage("by hand", format!("nvcc -arch=sm_{arch}{relocatable} {file}{runtime}"), None));
        lines
    }

    pub(super) fn build(self, area: Rect, buffer: &mut Buffer) -> Caption {
        let Some(run) = self.app.run() else { return self.nothing_yet(area, buffer) };
        let (area, bad) = (area.inner(Margin::new(1, 0)), self.theme.tone(Tone::Bad).not_bold());
        let mut lines = run.build.as_ref().map(|build| self.recipe(build, area.width)).unwrap_or_default();
        for (log, style) in logs(run).into_iter().zip([bad, bad, self.theme.caution(), Style::new()]) {
            lines.extend(wrap_plain(log, style, area.width));
        }
        if lines.is_empty() {
            return self.nothing_yet(area, buffer);
        }
        let hidden = lines.len().saturating_sub(area.height.into());
        put(buffer, area, &lines[(self.app.visit.scroll.max(0) as usize).min(hidden)..]);
        self.caption(if hidden > 0 { "[ ] scroll" } else { "" })
    }
}
