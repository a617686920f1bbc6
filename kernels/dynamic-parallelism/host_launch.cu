// The baseline: the host launches the work itself.

// [add-one]
__global__ void add_one(int* values) {
  values[blockIdx.x * blockDim.x + threadIdx.x] += 1;
}
// [/add-one]
