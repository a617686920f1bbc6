// Exercise: write the kernel, and a child for it to launch.
// CHECKED(launches, child<<<...>>>(...)) counts and checks a launch.
#include "checked.cuh"

// [write]
// Store the sum of in[offsets[r]] to in[offsets[r + 1] - 1] in out[r],
// which starts unset. The grid has at least a warp for each row.
template <class T>
__global__ void sum_rows(const T* in, const size_t* offsets,
                         unsigned rows, unsigned threshold, T* out,
                         Launches* launches) {
  // Your code goes here.
}
// [/write]
