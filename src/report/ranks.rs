//! PageRank's residual falling round by round, beside the vertices that came out on top.

use super::sheet::{Pen, Sheet, SheetRow};
use crate::outcome::ranking::Ranking;
use crate::text::printable;
use crate::text::quantity::{commas, counted};

/// For the labels of the residual's axis.
const GUTTER: usize = 10;
const TABLE: usize = 31;
const LABEL: usize = 11;
const MOST_LEVELS: usize = 15;
const WIDEST_ROUND: usize = 4;

pub fn sheet(ranking: &Ranking, width: usize, height: usize) -> Option<Sheet> {
    let columns = width.checked_sub(GUTTER + TABLE + 2).filter(|&columns| columns >= 8)?;
    let levels = height.saturating_sub(2).clamp(3, MOST_LEVELS);
    let (mut header, mut rows) = (SheetRow::default(), vec![SheetRow::default(); levels + 1]);
    let rounds = ranking.residuals.len();
    let columns = columns.min(rounds * WIDEST_ROUND).max(8);
    header.put(1, &format!("residual in {}", counted(rounds as u64, "round")), Pen::Written);
    residuals(ranking, columns, &mut rows);

    let x = (GUTTER + columns + 4).max(header.width() + 2).min(width - TABLE);
    header.put(x, &format!("{:>LABEL$}{:>9}{:>11}", "top vertex", "rank", "edges in"), Pen::Written);
    for (row, one) in rows.iter_mut().zip(&ranking.top) {
        let mut label = printable(&one.vertex).to_string();
        if label.chars().count() > LABEL {
            label = label.chars().take(LABEL - 1).chain(['…']).collect();
        }
        let rank = format!("{:.3}%", 100.0 * one.rank.0);
        row.put(x, &format!("{label:>LABEL$}{rank:>9}{:>11}", commas(one.edges_in)), Pen::Plain);
    }
    let notes = vec!["a dot for each round, on a logarithmic scale".into()];
    Some(Sheet { header, rows, fault: None, notes })
}

/// The last row numbers the rounds. The one above it is for residuals that have settled.
fn residuals(ranking: &Ranking, columns: usize, rows: &mut [SheetRow]) {
    let (last, rounds) = (rows.len() - 2, ranking.residuals.len());
    let decades = -ranking.settles_below.log10();
    let level = |residual: f64| match residual < ranking.settles_below {
        true => last,
        false => ((-residual.log10() / decades * (last - 1) as f64).round() as usize).min(last - 1),
    };
    rows[..=last].iter_mut().for_each(|row| row.put(GUTTER - 1, "│", Pen::Faint));
    for decade in 0..=decades.round() as usize {
        let value = 0.1f64.powi(decade as i32);
        let at = level(value.max(ranking.settles_below));
        rows[at].put(0, &format!("{value:>9.decade$}┤"), Pen::Faint);
    }
    rows[last].put(0, &format!("{:>9}┤{}", "settled", "┄".repeat(columns)), Pen::Barrier);
    let x = |round: usize| GUTTER + ((round + 1) * columns / rounds).saturating_sub(1);
    let mut free_from = GUTTER;
    rows[last + 1].put(0, &format!("{:>9}", "round"), Pen::Faint);
    for (round, residual) in ranking.residuals.iter().enumerate() {
        let is_a_number = residual.0.is_finite();
        let (mark, pen) = if is_a_number { ("●", Pen::Moving) } else { ("✗", Pen::Bad) };
        rows[level(residual.0)].put(x(round), mark, pen);
        let number = (round + 1).to_string();
        let start = x(round) + 1 - number.len();
        if start >= free_from && (rounds * 3 <= columns || round == 0 || (round + 1) % 5 == 0) {
            rows[last + 1].put(start, &number, Pen::Faint);
            free_from = x(round) + 2;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::outcome::ranking::Ranked;
    use crate::outcome::verdict::Number;

    fn drawn(residuals: Vec<f64>, width: usize, height: usize) -> Option<Vec<String>> {
        let top =
            vec![Ranked { vertex: "a\x1b[2Jvery long name".into(), rank: Number(0.25), edges_in: 1200 }];
        let residuals = residuals.into_iter().map(Number).collect();
        let sheet = sheet(&Ranking { residuals, settles_below: 1e-5, top }, width, height)?;
        Some(sheet.rows.iter().map(|row| row.pieces().map(|(text, _)| text).collect()).collect())
    }

    #[test]
    fn only_a_settled_residual_is_on_the_line() {
        let rows = drawn(vec![1.0, 0.01, 1.01e-5, 9e-6], 78, 9).unwrap();
        let dots: Vec<_> = rows.iter().map(|row| row.matches('●').count()).collect();
        assert_eq!(dots, [1, 0, 1, 0, 0, 1, 1, 0]);
        assert!(rows[6].contains("settled") && rows[0].contains("25.000%") && !rows[0].contains('\x1b'));
    }

    #[test]
    fn any_residuals_fit_any_room() {
        for (rounds, width) in
            [0, 1, 7, 512].into_iter().flat_map(|rounds| (0..120).map(move |w| (rounds, w)))
        {
            let residuals = [f64::NAN, 1e9, -1.0, 0.0].into_iter().cycle().take(rounds).collect();
            let rows = drawn(residuals, width, width / 4).unwrap_or_default();
            assert!(rows.iter().all(|row| row.chars().count() <= width));
        }
    }
}
