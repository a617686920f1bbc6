//! The knobs, as C++ constants.

use strum::IntoEnumIterator;

use crate::code::lexer;
use crate::knob::Knob;
use crate::launch::argument::Argument;
use crate::launch::job::Job;

/// `namespace knob`, holding those that `code` reads.
pub fn declare(job: &Job, code: &str) -> String {
    let words: Vec<_> = lexer::code(code).into_iter().map(|(_, word)| word).collect();
    let is_read = |knob: &Knob| words.windows(4).any(|four| four == ["knob", ":", ":", &knob.to_string()]);
    let constants: String = Knob::iter().filter(is_read).map(|knob| constant(knob, job)).collect();
    format!("namespace knob {{\n{constants}}} // namespace knob\n")
}

fn constant(knob: Knob, job: &Job) -> String {
    let (value, ladder) = (job.params.get(knob), knob.ladder());
    let (note, c_type, written) = if ladder.iter().all(|&rung| knob.number(rung).is_none()) {
        let words: Vec<_> = ladder.iter().map(|&rung| knob.show(rung)).collect();
        ("", format!("enum {{ {} }}", words.join(", ")), knob.show(value))
    } else if knob == Knob::Skew {
        ("", "double".into(), knob.show(value))
    } else {
        let note = if knob.number(0).is_none() { "; 0 is automatic" } else { "" };
        (note, Argument::Knob(knob).c_type(), value.to_string())
    };
    format!("// {}{note}\nconstexpr {c_type} {knob} = {written};\n", knob.about())
}
