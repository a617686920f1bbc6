// The smallest case: one thread launches one grid.

// [parent]
__global__ void add_one(int* values) {
  values[blockIdx.x * blockDim.x + threadIdx.x] += 1;
}

__global__ void parent(int* values) {
  add_one<<<4, 256>>>(values); // as on the host, but from the card
}
// [/parent]
