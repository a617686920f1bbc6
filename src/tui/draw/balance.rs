//! How busy each SM was, and who stole from whom.

use std::collections::BTreeMap;

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::text::Line;

use super::panel::{Caption, faint_caption};
use super::text::{column, fit, plain, put, span, write};
use crate::outcome::trace::Trace;
use crate::report::chart::busy_shares;
use crate::report::staging::{Role, Traced, whole_ns};
use crate::run::raster::fold;
use crate::text::quantity::{counted, percent};
use crate::tui::theme::Theme;

pub fn draw(lanes: &[Traced], theme: &Theme, area: Rect, buffer: &mut Buffer) -> Caption {
    let area = area.inner(Margin::new(1, 0));
    let thefts = thefts(lanes.last()?.trace, theme, area.width, usize::from(area.height / 4));
    let [charts, list] =
        Layout::vertical([Constraint::Fill(1), Constraint::Length(thefts.len() as u16)]).areas(area);
    put(buffer, list, &thefts);
    let columns = Layout::horizontal(vec![Constraint::Fill(1); lanes.len()]).spacing(2).split(charts);
    for (&lane, &chart) in lanes.iter().zip(columns.iter()) {
        let title = [
            span(format!("{}  ", lane.role.unwrap_or(Role::Now)), theme.faint()),
            span(format!("idle {}", percent(lane.trace.idle(lane.run.device.sms))), theme.figure()),
        ];
        put(buffer, chart, &[Line::from_iter(title)]);
        let below = Rect { y: chart.y + 1, height: chart.height.saturating_sub(1), ..chart };
        loads(lane, whole_ns(lanes), theme, below, buffer);
    }
    faint_caption("SMs across, busiest first; height is time spent busy", theme)
}

fn loads(lane: Traced, whole_ns: f64, theme: &Theme, area: Rect, buffer: &mut Buffer) {
    let busy = busy_shares(lane, whole_ns);
    let (rows, ended) = (f64::from(area.height), f64::from(lane.trace.end_ns) / whole_ns);
    for x in 0..area.width.into() {
        let sms = &busy[fold(x, area.width.into(), busy.len())];
        let height = rows * sms.iter().sum::<f64>() / sms.len().max(1) as f64;
        for row in 0..area.height {
            let (y, filled) = (usize::from(area.height - 1 - row), height - f64::from(row));
            if filled > 0.0 {
                write(buffer, area, x, y, column(filled), theme.accent());
            } else if f64::from(row) + 0.5 < ended * rows {
                write(buffer, area, x, y, "·", theme.faint());
            }
        }
    }
}

/// The most robbed blocks, each with its thieves in order of time.
fn thefts(trace: &Trace, theme: &Theme, width: u16, most: usize) -> Vec<Line<'static>> {
    let mut thieves: BTreeMap<u32, Vec<(u32, u32)>> = BTreeMap::new();
    for span in &trace.spans {
        span.victim
            .into_iter()
            .for_each(|victim| thieves.entry(victim).or_default().push((span.start_ns, span.block)));
    }
    let mut victims: Vec<_> = thieves.into_iter().collect();
    victims.sort_by_key(|(_, thieves)| std::cmp::Reverse(thieves.len()));
    let lines = victims.into_iter().take(most).map(|(victim, mut thieves)| {
        thieves.sort_unstable();
        let count = if trace.is_binned() {
            String::new()
        } else {
            format!(" {}", counted(thieves.len() as u64, "time"))
        };
        let lead = [
            span(format!("block {victim}"), theme.strong()),
            span(format!(" was robbed{count}, by"), theme.faint()),
        ];
        fit(
            lead.into_iter().chain(thieves.iter().take(40).map(|(_, thief)| plain(format!(" {thief}")))),
            width,
        )
    });
    lines.collect()
}
