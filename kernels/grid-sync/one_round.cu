// One round per launch: the end of the kernel is the barrier.

// `cells` is three rings of n: the input, and two that take turns.
__global__ void one_round(unsigned* cells, size_t n, unsigned round) {
  const unsigned* old = cells + (round == 0 ? 0 : 2 - round % 2) * n;
  unsigned* next = cells + (1 + round % 2) * n;
  size_t first = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  size_t stride = size_t(gridDim.x) * blockDim.x;
  // [round]
  // A neighbour may be what another block wrote in the last round.
  for (size_t i = first; i < n; i += stride) {
    unsigned left = old[i == 0 ? n - 1 : i - 1];
    unsigned right = old[i == n - 1 ? 0 : i + 1];
    next[i] = (left + 2 * old[i] + right) / 4;
  }
  // [/round]
}
