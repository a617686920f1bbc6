// The second launch of a two-launch reduction.
#pragma once
#include "reduce.cuh"

// [second]
// One block. A stream runs its launches in order, so this starts only
// when every block of the first has stored its partial result.
extern "C" __global__ void
second_stage(const T* partials, unsigned blocks, T* out, Trace trace) {
  Span span(trace, FINISHING);
  finish(partials, blocks, out);
}
// [/second]
