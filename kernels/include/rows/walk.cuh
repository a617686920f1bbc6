// A warp walks its stretch of the merge path, a tile at a time.
#pragma once
#include "merge_path.cuh"
#include "row_scan.cuh"

// Combines value_of(in[i]) into out[row], which must hold the identity.
// `tile` is in shared memory, and is this warp's alone. Loads are wide,
// so they overrun the stretch: its two ends are marked as a row's are.
template <int VECTORS, class Item, class Offset, class Value,
          class Total>
__device__ void walk(Stretch stretch, const Item* in, size_t n,
                     const Offset* offsets, Value value_of,
                     RowScan<VECTORS>& tile, Total* out) {
  constexpr unsigned TILE = RowScan<VECTORS>::TILE;
  constexpr unsigned LOOKS = VECTORS / 2 + 2;
  const Point from = stretch.from, to = stretch.to;
  unsigned lane = threadIdx.x % 32, row = from.row;
  size_t tail = n / VEC * VEC; // what no whole vector holds

  // Items and ends are asked for a tile before they are needed.
  int4 items[VECTORS] = {};
  auto fetch_items = [&](size_t base) {
    size_t limit = max(base, min(to.at, tail));
    unsigned count = min(limit - base, size_t(TILE));
    const int4* vectors = reinterpret_cast<const int4*>(in + base);
    for (unsigned v = 0, i = lane; v < VECTORS; v++, i += 32)
      if (i * VEC < count) items[v] = __ldcs(vectors + i);
  };
  auto end_of = [&](unsigned r) {
    size_t beyond = r == to.row ? to.at : ~size_t(0);
    return r < to.row ? offsets[r + 1] : beyond;
  };
  size_t ends[LOOKS];
  auto fetch_ends = [&] {
    for (unsigned k = 0; k < LOOKS; k++)
      ends[k] = end_of(row + 32 * k + lane);
  };

  T open = identity(); // this lane's part of the unfinished row
  size_t base = from.at / 32 * 32;
  fetch_ends();
  fetch_items(base);
  for (; base < to.at; base += TILE) {
    Vec got[VECTORS];
    for (int v = 0; v < VECTORS; v++) {
      Item item[VEC];
      memcpy(item, &items[v], sizeof(int4));
      for (int k = 0; k < VEC; k++) got[v].item[k] = value_of(item[k]);
    }
    bool goes_on = __all_sync(ALL_LANES, ends[0] > base + TILE);
    if (goes_on && base >= from.at) {
      T all = identity();
      for (int v = VECTORS - 1; v >= 0; v--)
        for (T value : got[v].item) all = combine(all, value);
      open = combine(open, all);
      fetch_items(base + TILE);
      continue;
    }
    tile.ends[lane] = 0;
    __syncwarp(); // the old marks are gone, and old totals are read
    if (lane == 0 && from.at > base) tile.mark_end(from.at - base - 1);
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
    for (int v = 0; v < VECTORS; v++) tile.put(32 * v + lane, got[v]);
    fetch_items(base + TILE);
    __syncwarp(); // the values and marks are in place
    if (to.at > tail) {
      if (tail + lane < n && tail - base < TILE)
        tile.values[tail + lane - base] = value_of(in[tail + lane]);
      __syncwarp(); // and the array's last few
    }
    open = tile.scan(warp_reduce(open));
    __syncwarp(); // so are the totals
#pragma unroll 1
    for (unsigned r = first + lane; r < row; r += 32) {
      size_t begin = offsets[r], end = end_of(r);
      if (end <= max(begin, max(base, from.at))) continue; // empty
      T total = tile.values[end - base - 1];
      // Atomic for the first and last, which other warps may share.
      if (r == from.row || r == to.row) atomic_combine(&out[r], total);
      else out[r] = total;
    }
  }
}
