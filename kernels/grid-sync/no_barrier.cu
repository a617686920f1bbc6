// Wrong on purpose: both stages in one kernel.

// All the block's threads must call; thread 0 gets their total.
template <class T> __device__ T block_sum(T sum) {
  __shared__ T of_warp[32];
  unsigned lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  for (int away = 16; away > 0; away /= 2)
    sum += __shfl_down_sync(0xffffffff, sum, away);
  if (lane == 0) of_warp[warp] = sum;
  __syncthreads(); // every warp's sum is stored
  if (warp > 0) return sum;
  sum = lane < blockDim.x / 32 ? of_warp[lane] : 0;
  for (int away = 16; away > 0; away /= 2)
    sum += __shfl_down_sync(0xffffffff, sum, away);
  return sum;
}

template <class T>
__global__ void no_barrier(const T* in, size_t n, T* partials, T* out) {
  size_t first = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  size_t stride = size_t(gridDim.x) * blockDim.x;
  T sum = 0;
  for (size_t i = first; i < n; i += stride) sum += in[i];
  sum = block_sum(sum);
  // [stages]
  if (threadIdx.x == 0) partials[blockIdx.x] = sum;
  __syncthreads(); // meant to wait for the partials
  if (blockIdx.x != 0) return;
  sum = 0;
  for (size_t i = threadIdx.x; i < gridDim.x; i += blockDim.x)
    sum += partials[i];
  // [/stages]
  sum = block_sum(sum);
  if (threadIdx.x == 0) *out = sum;
}
