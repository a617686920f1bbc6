// A prefix sum in three launches.

// [scan]
// Gives each thread the sum of the block's values up to its own.
__device__ int block_scan(int x) {
  extern __shared__ int slot[];
  for (unsigned back = 1; back < blockDim.x; back *= 2) {
    slot[threadIdx.x] = x;
    __syncthreads(); // every slot is stored
    if (threadIdx.x >= back) x += slot[threadIdx.x - back];
    __syncthreads(); // every slot is read, and may be stored again
  }
  return x;
}
// [/scan]

__global__ void scan_blocks(const int* in, size_t n, int* out,
                            int* sums) {
  size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  int x = block_scan(i < n ? in[i] : 0);
  if (i < n) out[i] = x;
  if (threadIdx.x == blockDim.x - 1) sums[blockIdx.x] = x;
}

// One block turns each sum into the total of the blocks before it.
__global__ void scan_sums(int* sums, unsigned blocks) {
  unsigned each = (blocks + blockDim.x - 1) / blockDim.x;
  unsigned begin = threadIdx.x * each, end = min(begin + each, blocks);
  int mine = 0;
  for (unsigned b = begin; b < end; b++) mine += sums[b];
  int before = block_scan(mine) - mine;
  for (unsigned b = begin; b < end; b++) {
    int own = sums[b];
    sums[b] = before;
    before += own;
  }
}

__global__ void add_back(size_t n, int* out, const int* sums) {
  size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < n) out[i] += sums[blockIdx.x];
}
