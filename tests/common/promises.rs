//! What a step promises on any card. Each check returns the ways in which its runs break that.

use std::collections::BTreeSet;

use cuda_lessons::lesson::prose::UNMEASURED;
use cuda_lessons::lesson::step::Condition;
use cuda_lessons::report::words::standing;
use cuda_lessons::run::Run;
use cuda_lessons::run::facts::Scene;

use super::stage::Stage;

fn unmet(conditions: &[Condition], scene: &Scene) -> Vec<String> {
    let describe = |condition: &Condition| {
        let found = scene.fact(&condition.fact).map(|fact| format!("{:.3}", fact.number));
        format!("{}, but it is {}", condition.describe(), found.unwrap_or("not measured".into()))
    };
    conditions.iter().filter(|condition| condition.holds(scene) != Some(true)).map(describe).collect()
}

fn outcome(run: &Run) -> String {
    let standing = standing(run);
    format!("{}: {}", standing.headline, standing.reason)
}

/// The explanation fits the runs, and the prediction has an answer.
pub fn explanation(stage: &Stage) -> Vec<String> {
    let Some(staging) = stage.app.staging() else { return Vec::new() };
    let (step, scene) = (staging.step, staging.settled_scene().unwrap());
    let mut broken = Vec::from_iter(unmet(&step.assumes, &scene).iter().map(|it| format!("assumes {it}")));
    if step.predict.is_some() && staging.answer().is_none() {
        broken.push(format!("the prediction has no answer; {}", outcome(scene.now)));
    }
    if step.after.text(Some(&scene)).contains(UNMEASURED) {
        broken.push(format!("the explanation lacks a figure; {}", outcome(scene.now)));
    }
    broken
}

/// The challenge starts unsolved, and its solution solves it.
pub fn challenge(stage: &mut Stage) -> Vec<String> {
    let step = stage.app.step().clone();
    let Some(challenge) = &step.challenge else { return Vec::new() };
    let mut broken = Vec::from_iter(stage.staging().is_solved().then(|| "it starts solved".to_string()));
    stage.app.choose(challenge.solution.over(&stage.app.own_pick()), None);
    stage.settle();
    // An exercise is solved only by the learner's own edit.
    if step.is_exercise && stage.staging().is_solved() {
        broken.push("it is solved with no edit".into());
    } else if !step.is_exercise || !stage.app.run().unwrap().passed() {
        broken.extend(unsolved(stage, "solution"));
    }
    broken
}

/// Why what is on stage does not solve the challenge.
pub fn unsolved(stage: &Stage, what: &str) -> Option<String> {
    let staging = stage.staging();
    let (scene, goal) = (staging.scene().unwrap(), &staging.step.challenge.as_ref().unwrap().goal);
    let why = if scene.now.passed() { unmet(goal, &scene).join("; ") } else { outcome(scene.now) };
    (!staging.is_solved()).then(|| format!("the {what} does not win: {why}"))
}

/// The step's own run, then one for each setting that its Try invites.
pub fn tried(stage: &mut Stage) -> Vec<Run> {
    let jobs = Vec::from_iter(stage.app.step().turned().iter().map(|pick| stage.app.lesson().job(pick)));
    if jobs.len() < 2 { Vec::new() } else { jobs.iter().map(|job| stage.brief_run(job)).collect() }
}

/// What a Try changes. A time counts once it moves by `factor`.
pub fn changes(stage: &Stage, tried: &[Run], factor: f64) -> BTreeSet<&'static str> {
    let Some((own, others)) = tried.split_first() else { return BTreeSet::new() };
    let launches =
        |run: &Run| Vec::from_iter(run.launches.iter().map(|it| (it.blocks, it.threads, it.times)));
    let result = |run: &Run| run.verdict.as_ref().map(|verdict| verdict.expected.0.to_bits());
    let events = |run: &Run| run.close_up.as_ref().map(|close_up| close_up.log.events.len());
    let changed = |other: &Run| {
        let clock = Run::shared_clock([own, other], stage.app.step().clock);
        let times = own.summary(clock).zip(other.summary(clock));
        let ratio = times.map_or(1.0, |(own, other)| own.median_us / other.median_us);
        [
            ("the verdict", standing(own).headline != standing(other).headline),
            ("the launch", launches(own) != launches(other)),
            ("the result", result(own) != result(other)),
            ("the close-up", events(own) != events(other)),
            ("the time", ratio.max(1.0 / ratio) >= factor),
        ]
    };
    others.iter().flat_map(changed).filter_map(|(what, is_changed)| is_changed.then_some(what)).collect()
}

/// The Try still shows something, and any change of verdict that it does on the recording.
/// It also runs wherever it does there.
pub fn invitation(live: &mut Stage, recorded: &mut Stage) -> Vec<String> {
    let (here, there) = (tried(live), tried(recorded));
    let (shown, meant) = (changes(live, &here, 1.05), changes(recorded, &there, 1.25));
    let lost = meant.difference(&shown).filter(|what| shown.is_empty() || **what == "the verdict");
    let lost = lost.map(|what| format!("the Try no longer changes {what}"));
    let pairs = here.iter().zip(&there);
    let failed = pairs.filter(|(here, there)| here.exit_status() != 0 && there.exit_status() == 0);
    lost.chain(failed.map(|(run, _)| format!("trying {}: {}", run.setting.describe(), outcome(run))))
        .collect()
}
