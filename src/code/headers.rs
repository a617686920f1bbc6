//! Whose a header is: the toolkit's, which NVRTC reads, or the host compiler's, which it lacks.

const OF_C: &str = "assert complex ctype errno fenv float inttypes limits locale math signal stdarg stdbool \
    stddef stdint stdio stdlib string time wchar";
const OF_THE_HOST: &str = "algorithm any array atomic bit bitset chrono complex condition_variable deque \
    exception execution filesystem format fstream functional future initializer_list iomanip ios iosfwd \
    iostream istream iterator limits list map memory mutex new numbers numeric optional ostream queue random \
    ranges ratio set span sstream stack stdexcept string string_view thread tuple type_traits typeinfo \
    unordered_map unordered_set utility valarray variant vector bits/stdc++.h conio.h fcntl.h getopt.h \
    malloc.h memory.h omp.h pthread.h unistd.h windows.h Windows.h";
/// What a kernel uses from these is built into NVRTC.
const OF_THE_RUNTIME: &str = "cuda.h cuda_runtime.h cuda_runtime_api.h cuda_device_runtime_api.h \
    cuda_profiler_api.h cublas_v2.h curand.h device_atomic_functions.h device_functions.h \
    device_launch_parameters.h driver_types.h math_functions.h vector_types.h helper_cuda.h \
    helper_functions.h helper_timer.h";
const HOST_FOLDERS: [&str; 4] = ["sys/", "thrust/", "nvtx3/", "cub/device/"];
const OF_THE_TOOLKIT: &str = "cooperative_groups.h cuda_awbarrier.h cuda_bf16.h cuda_fp16.h cuda_fp8.h \
    cuda_pipeline.h math_constants.h mma.h";
const TOOLKIT_FOLDERS: [&str; 4] = ["cooperative_groups/", "cub/", "cuda/", "nv/"];

pub fn is_among(word: &str, words: &str) -> bool {
    words.split_whitespace().any(|known| known == word)
}

pub fn is_for_the_host(header: &str) -> bool {
    let of_c = header.strip_suffix(".h").or(header.strip_prefix('c'));
    of_c.is_some_and(|stem| is_among(stem, OF_C))
        || is_among(header, OF_THE_HOST)
        || is_among(header, OF_THE_RUNTIME)
        || HOST_FOLDERS.iter().any(|folder| header.starts_with(folder))
}

/// It comes with a compiler, so it need not be beside the file that names it in quotes.
pub fn is_installed(header: &str) -> bool {
    is_for_the_host(header)
        || is_among(header, OF_THE_TOOLKIT)
        || TOOLKIT_FOLDERS.iter().any(|folder| header.starts_with(folder))
}

/// The name in an `#include` line, in either kind of quotes.
pub fn included(directive: &str) -> Option<&str> {
    let rest = directive.strip_prefix('#')?.trim_start().strip_prefix("include")?.trim_start();
    rest.strip_prefix(['<', '"'])?.split(['>', '"']).next()
}
