//! What a log's bits and addresses are, in the kernel's own terms.

use crate::code::source::File;
use crate::data::buffer::CType;
use crate::knob::Knob;
use crate::run::Run;
use crate::run::close_up::CloseUp;
use crate::text::printable;
use crate::watch::log::{Action, Event, IS_OUTSIDE, IS_SHARED};
use crate::watch::replay::Deed;

pub struct Values<'a> {
    pub close_up: &'a CloseUp,
    pub run: &'a Run,
    /// The first `own` are the author's.
    pub files: &'a [&'a File],
    pub own: usize,
}

/// Short, since it is there to be followed and not checked. Unset memory is a NaN.
pub fn shown(value: f64) -> String {
    match value.abs() {
        size if size.is_nan() => "?".into(),
        size if size.is_infinite() => value.to_string(),
        size if size >= 1e6 => format!("{value:.0e}"),
        size if size >= 100.0 || size.fract() == 0.0 => format!("{value:.0}"),
        size if size >= 10.0 => format!("{value:.1}"),
        _ => format!("{value:.2}"),
    }
}

impl Values<'_> {
    /// `bits` are from the event's access or shuffle.
    pub fn number(&self, event: &Event, bits: u64) -> f64 {
        let CloseUp { params, log, .. } = self.close_up;
        let element = self.close_up.replay().names.element(log, event);
        let declared =
            element.filter(|_| event.flags & IS_SHARED == 0).and_then(|it| self.run.workload.buffer(it.name));
        let c_type = match declared {
            Some(buffer) => buffer.element.at(params.dtype()),
            None if params.given(Knob::Dtype).is_some() => CType::Element.at(params.dtype()),
            None => CType::Unsigned,
        };
        let bytes = if let Action::Access(access) = log.action(event) { access.element_bytes } else { 4 };
        // A log has no types. No float here is so near to 0, so such bits are a count or an index.
        match (c_type, bytes) {
            _ if event.flags & IS_OUTSIDE != 0 => f64::NAN,
            (CType::Float, 4) if bits as u32 >= 1 << 23 => f32::from_bits(bits as u32).into(),
            (CType::Double, 8) if bits >= 1 << 52 => f64::from_bits(bits),
            // Half of a double, as a shuffle passes it.
            (CType::Double, 4) if matches!(log.action(event), Action::Shuffle(_)) => f64::NAN,
            (CType::Int, 4) => (bits as i32).into(),
            (_, 8) => bits as f64,
            _ => (bits as u32).into(),
        }
    }

    /// The lowest and highest index that the accesses touch, and whether they touch all between.
    pub fn extent<'d>(&self, deeds: impl IntoIterator<Item = &'d Deed>) -> Option<(i64, i64, bool)> {
        let (log, names) = (&self.close_up.log, &self.close_up.replay().names);
        let touched = deeds.into_iter().filter_map(|Deed { event, .. }| {
            let Action::Access(access) = log.action(event) else { return None };
            let first = names.element(log, event)?.index;
            Some(first..first.saturating_add((access.bytes / access.element_bytes).max(1).into()))
        });
        let mut indexes: Vec<i64> = touched.flatten().collect();
        indexes.sort_unstable();
        indexes.dedup();
        let (low, high) = (*indexes.first()?, *indexes.last()?);
        Some((low, high, high.abs_diff(low) < indexes.len() as u64))
    }

    pub fn name(&self, event: &Event) -> String {
        let element = self.close_up.replay().names.element(&self.close_up.log, event);
        element.map_or("memory".into(), |element| printable(element.name).to_string())
    }

    /// As in `out`, `s[3]` or `in[0..7]`.
    pub fn target(&self, deeds: &[&Deed]) -> String {
        let Some(Deed { event, .. }) = deeds.first() else { return String::new() };
        let (name, element) =
            (self.name(event), self.close_up.replay().names.element(&self.close_up.log, event));
        match self.extent(deeds.iter().copied()) {
            Some((0, 0, _)) if element.is_some_and(|element| element.length == 1) => name,
            Some((low, high, _)) if low == high => format!("{name}[{low}]"),
            Some((low, high, true)) => format!("{name}[{low}..{high}]"),
            Some(_) | None => name,
        }
    }

    /// The innermost line of the author's, and the text of the innermost of any.
    pub fn source(&self, event: &Event) -> (Option<(u32, String)>, String) {
        let site = &self.close_up.log.sites[event.site as usize];
        let text = |(file, line): (&File, u32)| (line, super::line_of(file, line));
        let innermost = site.line_in(self.files).map(text);
        (
            site.line_in(&self.files[..self.own]).map(text).or(innermost.clone()),
            innermost.unwrap_or_default().1,
        )
    }
}
