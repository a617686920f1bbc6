// The 32 threads of a warp add up first: one atomic per warp.

template <class T>
__global__ void per_warp(const T* in, size_t n, T* out) {
  size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  // [warp]
  T sum = i < n ? in[i] : 0; // lanes past the end take part too
  // Add the lane 16 along, then 8, 4, 2, 1. The mask names all 32.
  for (int away = 16; away > 0; away /= 2)
    sum += __shfl_down_sync(0xffffffff, sum, away);
  // Atomic, because every other warp updates the same total.
  if (threadIdx.x % 32 == 0) atomicAdd(out, sum);
  // [/warp]
}
