// Each block leaves a partial sum, and a second launch adds those up.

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
__global__ void first_stage(const T* in, size_t n, T* partials) {
  // [first]
  size_t first = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  size_t stride = size_t(gridDim.x) * blockDim.x;
  T sum = 0;
  for (size_t i = first; i < n; i += stride) sum += in[i];
  sum = block_sum(sum);
  // A slot of its own: no atomic, and no waiting for other blocks.
  if (threadIdx.x == 0) partials[blockIdx.x] = sum;
  // [/first]
}

// [second]
// One block. A stream runs its launches in order, so this starts only
// when every block of the first has stored its partial sum.
template <class T>
__global__ void second_stage(const T* partials, unsigned blocks,
                             T* out) {
  T sum = 0;
  for (size_t i = threadIdx.x; i < blocks; i += blockDim.x)
    sum += partials[i];
  sum = block_sum(sum);
  if (threadIdx.x == 0) *out = sum;
}
// [/second]
