// block_sum and second_stage, as two-stage/partials.cu spells them out.
#pragma once

// All the block's threads must call; thread 0 gets their total. Put a
// barrier between two calls, which share `of_warp`.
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
