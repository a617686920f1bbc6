// Each block gets an equal number of whole rows, in advance.
#include "stream.cuh"

extern "C" __global__ void whole_rows(const T* in,
                                      const size_t* offsets,
                                      unsigned rows, T* out,
                                      Trace trace) {
  Span span(trace);
  // [rows]
  for (size_t row = blockIdx.x; row < rows; row += gridDim.x) {
    T of_row = block_reduce(stream_reduce(
        in, offsets[row], offsets[row + 1], threadIdx.x, blockDim.x));
    if (threadIdx.x == 0) out[row] = of_row;
    __syncthreads(); // block_reduce's shared memory is free again
  }
  // [/rows]
}
