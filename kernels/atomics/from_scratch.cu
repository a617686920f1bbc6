// Exercise: write the kernel.

// [write]
// Add in[0] to in[n - 1] into *out, which starts at 0.
// The grid is one wave; a block is 1 to 32 whole warps.
template <class T>
__global__ void sum_all(const T* in, size_t n, T* out) {
  // Your code goes here.
}
// [/write]
