//! The choice that a step's runs bear out, and the figure that decided it.

use super::staging::Staging;
use super::words::{name_beside, standing};

pub struct Answer<'a> {
    pub at: usize,
    pub choice: &'a str,
    /// Such as "4.07× faster than per-block".
    pub measured: String,
}

impl<'a> Staging<'a> {
    /// None without a prediction, or until the runs have settled it.
    pub fn answer(&self) -> Option<Answer<'a>> {
        let (prediction, scene) = (self.step.predict.as_ref()?, self.settled_scene()?);
        let (at, figure) = (prediction.answer(&scene)?, scene.fact(&prediction.by)?.text);
        let measured = match prediction.by.as_str() {
            "versus" => {
                format!("{figure} {}", name_beside(&self.baseline.as_ref()?.job, Some(&self.now.job)))
            }
            "valid" => standing(scene.now).headline.trim_start_matches(|c: char| !c.is_alphabetic()).into(),
            "range" => format!("{figure} apart"),
            "kept" => format!("{figure} of the true result"),
            _ => figure,
        };
        Some(Answer { at, choice: prediction.choices.get(at)?, measured })
    }
}
