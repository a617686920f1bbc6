// Every block takes the same time, so the picture shows only where
// and when the card chose to run it.

// [kernel]
// __global__ marks a kernel: every thread of the grid runs this.
__global__ void busy(unsigned* done) {
  if (threadIdx.x == 0) { // the first thread of each block
    long long start = clock64();
    while (clock64() - start < 40000) {} // stands in for real work
    done[blockIdx.x] += 1;               // blockIdx numbers the blocks
  }
  __syncthreads(); // the other threads keep their places until then
}
// [/kernel]
