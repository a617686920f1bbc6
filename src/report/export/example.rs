//! The `main` of an exported program: it makes the data, checks the answer and times the call.

use crate::code::lexer::{mentions, replace_words};
use crate::data::buffer::{Buffer, CType, Role};
use crate::knob::{AUTO, Knob};
use crate::launch::cpp::{HostCode, constants, finished};
use crate::launch::job::Job;
use crate::launch::plan::PENDING_LAUNCH_LIMIT;
use crate::launch::recipe::Way;
use crate::workload::Example;

const USUAL_SAMPLES: u64 = 21;
const TOOLS: &str = r#"void check(cudaError_t error) {
    if (error != cudaSuccess) std::puts(cudaGetErrorString(error));
    if (error != cudaSuccess) std::exit(2);
    }

    template <class V> V* to_card(const std::vector<V>& v) {
    V* p;
    check(cudaMalloc(&p, (v.size() + 1) * sizeof(V)));
    cudaMemcpy(p, v.data(), v.size() * sizeof(V), cudaMemcpyDefault);
    return p;
    }

    template <class V> void to_host(std::vector<V>& v, const V* p) {
    check(cudaDeviceSynchronize());
    cudaMemcpy(v.data(), p, v.size() * sizeof(V), cudaMemcpyDefault);
    }

    template <class Call> float median_us(cudaStream_t stream, Call call) {
    cudaEvent_t start, stop;
    for (auto event : {&start, &stop}) check(cudaEventCreate(event));
    std::vector<float> ms(SAMPLES);
    for (float& sample : ms) {
    check(cudaEventRecord(start, stream));
    check(call());
    check(cudaEventRecord(stop, stream));
    check(cudaEventSynchronize(stop));
    check(cudaEventElapsedTime(&sample, start, stop));
    }
    std::sort(ms.begin(), ms.end());
    return 1000 * ms[ms.size() / 2];
    }"#;

/// `reference` is a call of the function that launches the reference kernel, if there is one.
pub fn write(job: &Job, host: &HostCode, example: &Example, reference: Option<&str>) -> String {
    let (params, recipe) = (&job.params, &job.variant.recipe);
    let Example { helpers, fill, check, library } = example;
    let is_used = |buffer: &&Buffer| {
        [&host.call, reference.unwrap_or_default()].iter().any(|call| mentions(call, &buffer.name))
    };
    let is_checked = |buffer: &&Buffer| mentions(check, &format!("h_{}", buffer.name));
    let buffers: Vec<_> = host
        .program
        .buffers
        .iter()
        .filter(|buffer| {
            is_used(buffer) || is_checked(buffer) || mentions(fill, &format!("h_{}", buffer.name))
        })
        .collect();
    let outputs = || {
        buffers.iter().filter(|buffer| is_checked(buffer) && is_used(buffer) && buffer.role != Role::Input)
    };

    let mut lines = vec![host.grids.trim_end().to_string()];
    for Buffer { name, element, length, .. } in &buffers {
        let start = match element {
            CType::Launches => format!(", {{{PENDING_LAUNCH_LIMIT}}}"),
            CType::Element if name == "next_out" => {
                format!(", {}", params.op().identity_in_cpp(params.dtype()))
            }
            _ => String::new(),
        };
        lines.push(format!(
            "std::vector<{element}> h_{name}({}{start});",
            length.with("blocks", &host.program.largest_grid()).cpp()
        ));
    }
    lines.extend(mentions(fill, "rng").then(|| format!("std::mt19937_64 rng({});", params.get(Knob::Seed))));
    lines.push(fill.clone());
    for Buffer { name, element, .. } in buffers.iter().copied().filter(is_used) {
        let place = if name == "out" && recipe.has(Way::CpuFinish) {
            "new T".into()
        } else {
            format!("to_card(h_{name})")
        };
        lines.push(format!("{element}* {name} = {place};"));
    }
    lines.push("cudaStream_t stream;\ncheck(cudaStreamCreate(&stream));".into());
    lines.extend(recipe.keeps_a_graph().then(|| "cudaGraphExec_t graph = nullptr;".into()));
    if let Some(call) = reference {
        let renamed =
            |word: &str| outputs().any(|buffer| buffer.name == word).then(|| format!("reference_{word}"));
        lines.extend(outputs().map(|Buffer { name, element, .. }| {
            format!("auto expected_{name} = h_{name};\n{element}* reference_{name} = to_card(h_{name});")
        }));
        lines.push(format!("check({});", replace_words(call, renamed)));
        lines.extend(
            outputs().map(|Buffer { name, .. }| format!("to_host(expected_{name}, reference_{name});")),
        );
    }
    lines.push(format!("auto call = [&] {{ return {}; }};\ncheck(call());", host.call));
    lines.extend(outputs().map(|Buffer { name, .. }| format!("to_host(h_{name}, {name});")));
    if recipe.has(Way::PerBlock) {
        let (op, dtype) = (params.op(), params.dtype());
        let fold = format!(
            "for (size_t b = 0; b < blocks; b++) h_out[0] = {};",
            op.in_cpp(dtype, "h_out[0]", "h_partials[b]")
        );
        lines.push(format!(
            "to_host(h_partials, partials);\nh_out[0] = {};\n{fold}",
            op.identity_in_cpp(dtype)
        ));
    }
    lines.push(format!("bool right = true;\n{check}"));
    lines.extend(
        mentions(&host.call, "launches")
            .then(|| "to_host(h_launches, launches);\nright &= h_launches[0].refused == 0;".into()),
    );
    lines.push(
        r#"std::printf("%s, %u blocks: ", right ? "right" : "WRONG", blocks);
        std::printf("%.1f us\n", median_us(stream, call));"#
            .into(),
    );
    if library.is_some() && mentions(&host.call, "in") {
        lines.push(
            r#"size_t bytes;
            T* got = to_card(h_out);
            check(with_cub(in, n, got, nullptr, bytes, stream));
            char* tmp = to_card(std::vector<char>(bytes));
            auto cub = [&] { return with_cub(in, n, got, tmp, bytes, stream); };
            std::printf("CUB takes %.1f us\n", median_us(stream, cub));"#
                .into(),
        );
    }
    lines.push("return right ? 0 : 1;".into());
    lines.retain(|line| !line.is_empty());

    let body = lines.join("\n");
    let knobs = constants(job, &body, |knob| job.variant.workload.knobs.contains(&knob));
    let samples = Some(params.get(Knob::Iterations)).filter(|&count| count != AUTO).unwrap_or(USUAL_SAMPLES);
    let tools = [&TOOLS.replace("SAMPLES", &samples.to_string()), helpers.as_str()].join("\n\n");
    finished(job, &format!("{}\n\nint main() {{\n{knobs}{body}\n}}", tools.trim_end()))
}
