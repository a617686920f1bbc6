// One launch: whichever block finishes last does the second stage.
#include "reduce.cuh"

extern "C" __global__ void last_block(const T* in, size_t n,
                                      T* partials, unsigned* ticket,
                                      T* out, Trace trace) {
  Span span(trace);
  __shared__ bool last;
  T of_block = block_share(in, n);
  // [ticket]
  if (threadIdx.x == 0) {
    partials[blockIdx.x] = of_block;
    __threadfence(); // whoever sees our ticket sees our partial
    // Tickets count arrivals, and wrap to 0 for the next call.
    last = atomicInc(ticket, gridDim.x - 1) == gridDim.x - 1;
    __threadfence(); // read the partials only after the ticket
  }
  // [/ticket]
  __syncthreads(); // the whole block learns `last`
  if (!last) return;
  span.next(FINISHING);
  finish(partials, gridDim.x, out);
}
