// A grid that just fills the card, however long the array is.

template <class T>
__global__ void grid_stride(const T* in, size_t n, T* out) {
  // [loop]
  size_t first = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  size_t stride = size_t(gridDim.x) * blockDim.x;
  T sum = 0;
  // Neighbours read neighbouring elements, then all jump ahead.
  for (size_t i = first; i < n; i += stride) sum += in[i];
  // [/loop]

  // As before: first each warp, then the block.
  __shared__ T of_warp[32];
  unsigned lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  for (int away = 16; away > 0; away /= 2)
    sum += __shfl_down_sync(0xffffffff, sum, away);
  if (lane == 0) of_warp[warp] = sum;
  __syncthreads(); // every warp's sum is stored
  if (warp > 0) return;
  sum = lane < blockDim.x / 32 ? of_warp[lane] : 0;
  for (int away = 16; away > 0; away /= 2)
    sum += __shfl_down_sync(0xffffffff, sum, away);
  // Atomic, because every other block updates the same total.
  if (lane == 0) atomicAdd(out, sum);
}
