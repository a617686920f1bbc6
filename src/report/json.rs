//! The JSON that `run --json` prints. Scripts rely on these names.

use serde_json::{Value, json};

use crate::outcome::figure::Figure;
use crate::outcome::stats::Clock;
use crate::outcome::trace::{Span, Trace};
use crate::run::{Origin, Run};

const FORMAT: u32 = 1;

pub fn source(run: &Run) -> &'static str {
    if run.origin == Origin::Live { "live" } else { "recorded" }
}

pub fn run(run: &Run, with_trace: bool) -> Value {
    let mut object = json!({
        "format": FORMAT,
        "source": source(run),
        "device": run.device,
        "lesson": run.setting.lesson,
        "variant": run.setting.variant,
        "edited": run.edited,
        "params": run.setting.params,
    });
    if let Some(graph) = &run.setting.graph {
        object["graph"] = json!(graph);
    }
    if run.origin == Origin::Stale {
        object["stale"] = true.into();
    }
    if !run.understood.is_empty() {
        object["understood"] = json!(run.understood);
    }
    if !run.printed.is_empty() {
        object["printed"] = run.printed.as_str().into();
    }
    if let Some(failure) = &run.failure {
        // The watched runs may have shown why it faulted.
        if let Some(verdict) = &run.verdict {
            object["validation"] = json!(verdict);
        }
        object[if failure.cause.is_skip() { "skipped" } else { "error" }] = failure.message.as_str().into();
        return object;
    }
    let clock = Run::shared_clock([run], Clock::Gpu);
    let results = [
        ("launches", json!(run.launches)),
        ("timing", json!(run.summary(Clock::Gpu))),
        ("wall", json!(run.summary(Clock::Wall))),
        ("gbps", json!(run.gbps(clock))),
        ("peak_percent", json!(run.peak_share(clock))),
        ("cpu_us", json!(run.figures.get(&Figure::CpuUs))),
        ("noisy", json!(run.is_noisy())),
        ("validation", json!(run.verdict)),
    ];
    for (name, value) in results {
        object[name] = value;
    }
    if let Some(ranking) = &run.ranking {
        object["ranking"] = json!(ranking);
    }
    if let Some(trace) = run.trace.as_ref().filter(|_| with_trace) {
        object["trace"] = trace.spans.iter().map(|one| span(trace, one)).collect();
        object["trace_binned"] = trace.is_binned().into();
        object["trace_dropped"] = trace.dropped.into();
    }
    object
}

fn span(trace: &Trace, span: &Span) -> Value {
    let mut object = json!({
        "launch": span.launch,
        "block": span.block,
        "sm": span.sm,
        "start_ns": span.start_ns,
        "end_ns": span.end_ns,
        "phase": span.phase.to_string(),
    });
    if let Some(parent) = trace.parent_of(span) {
        object["parent"] = json!({ "launch": parent.launch, "block": parent.block });
    }
    if let Some(victim) = span.victim {
        object["victim"] = victim.into();
    }
    if span.merged > 1 {
        object["merged"] = span.merged.into();
    }
    object
}
