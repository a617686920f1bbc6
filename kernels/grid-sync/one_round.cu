// One round per launch: the end of the kernel is the barrier.
#include "smooth.cuh"

// [round]
// The host launches this `rounds` times, directly or from a graph.
extern "C" __global__ void one_round(unsigned* cells, size_t n,
                                     unsigned round, Trace trace) {
  Span span(trace);
  smooth(cells, n, round); // reads what other blocks wrote last round
}
// [/round]
