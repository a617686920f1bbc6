// Exercise: write the kernel.
#include <cooperative_groups.h>

namespace cg = cooperative_groups;

// [write]
// Store the sum of in[0] to in[n - 1] in *out, which starts unset.
// `partials` has a slot for each block, of 1 to 32 whole warps.
template <class T>
__global__ void sum_all(const T* in, size_t n, T* partials, T* out) {
  // Your code goes here.
}
// [/write]
