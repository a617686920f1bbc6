// A warp walks its stretch of the merge path, a tile at a time.
#pragma once
#include "merge_path.cuh"
#include "row_scan.cuh"

// Combines element(i) into out[row], which must hold the identity.
// `tile` is in shared memory, and is this warp's alone.
template <int VECTORS, class Element>
__device__ void walk(Stretch stretch, const size_t* offsets,
                     Element element, RowScan<VECTORS>& tile, T* out) {
  constexpr unsigned RUN = VECTORS * VEC, TILE = 32 * RUN, LOOKS = 4;
  const Point from = stretch.from, to = stretch.to;
  unsigned lane = threadIdx.x % 32, row = from.row;

  // Both of these are asked for a tile before they are needed.
  T items[RUN];
  auto fetch_items = [&](size_t base) {
    if (base >= to.at) return;
    unsigned low = max(from.at, base) - base;
    unsigned count = min(to.at - base, size_t(TILE)) - low;
    for (unsigned k = 0, i = lane; k < RUN; k++, i += 32)
      items[k] = i - low < count ? element(base + i) : identity();
  };
  size_t ends[LOOKS];
  auto fetch_ends = [&] {
    for (unsigned k = 0, r = row + lane; k < LOOKS; k++, r += 32)
      ends[k] = r < to.row ? offsets[r + 1] : ~size_t(0);
  };

  T open = identity(); // this lane's part of the unfinished row
  size_t base = from.at / 32 * 32;
  fetch_ends();
  fetch_items(base);
  for (; base < to.at; base += TILE) {
    if (__all_sync(ALL_LANES, ends[0] > base + TILE)) { // no row ends
      T all = identity();
      for (T item : items) all = combine(all, item);
      open = combine(open, all);
      fetch_items(base + TILE);
      continue;
    }
    tile.ends[lane] = 0;
    __syncwarp(); // the old marks are gone, and old totals are read
    unsigned first = row, count;
    do {
      count = 0;
      for (size_t end : ends) {
        bool is_here = end <= base + TILE;
        if (is_here && end > base) tile.mark_end(end - base - 1);
        count += __popc(__ballot_sync(ALL_LANES, is_here));
      }
      row += count;
      fetch_ends();
    } while (count == 32 * LOOKS);
    for (int k = 0; k < RUN; k++) tile.values[32 * k + lane] = items[k];
    fetch_items(base + TILE);
    __syncwarp(); // the values and marks are in place
    open = tile.scan(warp_reduce(open));
    __syncwarp(); // so are the totals
    for (unsigned r = first + lane; r < row; r += 32) {
      size_t end = offsets[r + 1];
      if (end <= max(offsets[r], base)) continue; // it is empty
      T total = tile.values[end - base - 1];
      // Atomic for the first row, as other warps may have part of it.
      if (r == from.row) atomic_combine(&out[r], total);
      else out[r] = total;
    }
  }
  open = warp_reduce(open);
  // So may they of the last.
  if (lane == 0 && to.at > max(from.at, offsets[to.row]))
    atomic_combine(&out[to.row], open);
}
