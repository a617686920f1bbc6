//! The source's names for what a log holds: buffers, variables and lines.

use std::collections::BTreeMap;

use super::log::{Action, Event, Extent, IS_SHARED, Log, Site};
use crate::code::source::File;

/// An address further than this from any buffer is not put down to one.
const NEAR: u64 = 1 << 20;

/// The buffers and variables of each grid, global and shared.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Names(BTreeMap<(u32, bool), Vec<Extent>>);

/// A place in a buffer or variable, or near one.
#[derive(Clone, Copy)]
pub struct Element<'a> {
    pub name: &'a str,
    pub index: i64,
    /// How many there is room for.
    pub length: u64,
}

impl std::fmt::Display for Element<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match (self.index, self.length) {
            (0, 1) => write!(out, "{}", self.name),
            (index, _) => write!(out, "{}[{index}]", self.name),
        }
    }
}

impl Names {
    pub fn of(log: &Log) -> Self {
        let mut all = BTreeMap::new();
        for event in &log.events {
            all.entry((event.launch, false)).or_insert_with(|| log.buffers.clone());
            if let Action::Variable(name) = log.action(event) {
                let known = all.entry((event.launch, event.flags & IS_SHARED != 0)).or_default();
                let extent = Extent { name: name.clone(), address: event.address, bytes: event.value };
                known.extend((!known.contains(&extent)).then_some(extent));
            }
        }
        Self(all)
    }

    /// What an access touches.
    pub fn element(&self, log: &Log, event: &Event) -> Option<Element<'_>> {
        let Action::Access(access) = log.action(event) else { return None };
        // Running past the end is likelier than falling short of the start.
        let distance = |extent: &&Extent| match event.address.checked_sub(extent.address) {
            Some(offset) => offset.saturating_add(1).saturating_sub(extent.bytes),
            None => (extent.address - event.address).saturating_mul(16),
        };
        let known = self.0.get(&(event.launch, event.flags & IS_SHARED != 0))?;
        let extent = known.iter().min_by_key(distance).filter(|extent| distance(extent) < NEAR)?;
        let size = u64::from(access.element_bytes);
        let (offset, length) = (event.address.wrapping_sub(extent.address) as i64, extent.bytes / size);
        // A vector that only ends outside is named by the element that does.
        let overhangs = (0..extent.bytes as i64).contains(&offset)
            && offset as u64 + u64::from(access.bytes) > extent.bytes;
        let index = if overhangs { length as i64 } else { offset.div_euclid(size as i64) };
        Some(Element { name: &extent.name, index, length })
    }
}

impl Site {
    /// The innermost line that is in one of `files`.
    pub fn line_in<'a>(&self, files: &[&'a File]) -> Option<(&'a File, u32)> {
        self.frames.iter().find_map(|(path, line)| {
            let is_it = |file: &&&File| {
                path.replace('\\', "/")
                    .strip_suffix(file.name.trim_start_matches("./"))
                    .is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
            };
            Some((*files.iter().find(is_it)?, *line))
        })
    }
}
