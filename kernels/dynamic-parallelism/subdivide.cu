// A block tests the border of its tile. A border of one value is
// filled in; any other tile is split in four, by a child grid.
#include "children.cuh"
#include "mandelbrot.cuh"

extern "C" __global__ void quarters(unsigned* image, unsigned size,
                                    unsigned x, unsigned y,
                                    unsigned level, unsigned depth,
                                    Launches* launches, Trace trace);

__device__ void tile(unsigned* image, unsigned size, unsigned x,
                     unsigned y, unsigned level, unsigned depth,
                     Launches* launches, Trace trace) {
  unsigned side = size / 4 >> level, corner = escape(x, y, size);
  bool same = true;
  for (unsigned k = threadIdx.x; same && k < 4 * side;
       k += blockDim.x) {
    unsigned along = k % side, edge = k / side % 2 * (side - 1);
    bool across = k < 2 * side;
    same = corner == escape(x + (across ? along : edge),
                            y + (across ? edge : along), size);
  }
  // [recurse]
  same = __syncthreads_and(same); // the block votes on the border
  if (!same && level < depth) {
    if (threadIdx.x == 0)
      CHECKED(launches,
              quarters<<<4, blockDim.x, 0, cudaStreamFireAndForget>>>(
                  image, size, x, y, level + 1, depth, launches,
                  trace.child()));
    return;
  }
  // [/recurse]
  for (unsigned k = threadIdx.x; k < side * side; k += blockDim.x) {
    unsigned px = x + k % side, py = y + k / side;
    image[py * size + px] =
        pixel(same ? corner : escape(px, py, size), level, same);
  }
}

extern "C" __global__ void quarters(unsigned* image, unsigned size,
                                    unsigned x, unsigned y,
                                    unsigned level, unsigned depth,
                                    Launches* launches, Trace trace) {
  Span span(trace, CHILD);
  unsigned side = size / 4 >> level;
  tile(image, size, x + blockIdx.x % 2 * side,
       y + blockIdx.x / 2 * side, level, depth, launches, trace);
}

// The host launches 16 blocks: a 4 x 4 grid of tiles.
extern "C" __global__ void subdivide(unsigned* image, unsigned size,
                                     unsigned depth, Launches* launches,
                                     Trace trace) {
  Span span(trace);
  tile(image, size, blockIdx.x % 4 * (size / 4),
       blockIdx.x / 4 * (size / 4), 0, depth, launches, trace);
}
