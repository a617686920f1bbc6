// Row sums as tasks of bounded size, for any scheduler to hand out.
//
// The array is cut at every multiple of `piece` (a power of two). One
// kind of task takes a batch of rows, each up to its first cut. The
// other takes one cut, up to the next cut or the end of that row.
#pragma once
#include "rows.cuh"

// A shift, since 64-bit division is slow on a GPU.
__device__ inline unsigned cuts_in(size_t n, unsigned piece) {
  return (n + piece - 1) >> (__ffs(piece) - 1);
}

struct Pieces {
  const T* in;
  size_t n;
  const size_t* offsets;
  unsigned rows, piece;
  T* out; // must hold the identity

  unsigned batch = rows_per_piece(n, rows, piece / 2);
  unsigned batches = (rows + batch - 1) / batch;
  unsigned tasks = batches + cuts_in(n, piece);

  // The whole warp must call.
  __device__ void run(unsigned task) const {
    if (task < batches) {
      warp_rows(
          in, offsets, task * batch, min((task + 1) * batch, rows),
          [&](size_t begin, size_t end) {
            return min(end, (begin + piece - 1) & -size_t(piece));
          },
          // Atomic, because a row's later pieces add to the same total.
          [&](unsigned row, T head) {
            atomic_combine(&out[row], head);
          });
    } else {
      size_t cut = size_t(task - batches) * piece;
      // Keep memory busy while the search runs.
      size_t ahead = cut + threadIdx.x % 32 * (128 / sizeof(T));
      if (ahead < n) prefetch(in + ahead);
      unsigned row = warp_search(offsets, rows, cut);
      warp_add_range(in, cut, min(cut + piece, offsets[row + 1]),
                     &out[row]);
    }
  }
};
