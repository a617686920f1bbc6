// Exercise: write both kernels. A block is 1 to 32 whole warps.

// [write]
template <class T>
__global__ void sum_blocks(const T* in, size_t n, T* partials) {
  // One wave. Store each block's sum in partials[blockIdx.x].
}

template <class T>
__global__ void sum_rest(const T* partials, unsigned blocks, T* out) {
  // One block. Store the sum of the `blocks` partials in *out.
}
// [/write]
