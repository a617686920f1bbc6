// One block shares each row, however long it is.
#include "stream.cuh"

extern "C" __global__ void block_per_row(const T* in,
                                         const size_t* offsets,
                                         unsigned rows, T* out) {
  // [row]
  unsigned row = blockIdx.x;
  if (row >= rows) return;
  T of_row = block_reduce(stream_reduce(
      in, offsets[row], offsets[row + 1], threadIdx.x, blockDim.x));
  if (threadIdx.x == 0) out[row] = of_row;
  // [/row]
}
