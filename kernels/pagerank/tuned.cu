// The whole job in one cooperative launch.
#include <cooperative_groups.h>

#include "hubs.cuh"
#include "walk.cuh"

__global__ void __launch_bounds__(512, 2)
    all_rounds(Edges edges, Ranks ranks, Bid* bids, unsigned rounds,
               Trace trace) {
  Span span(trace, PROLOGUE);
  __shared__ RowScan<1> tiles[16]; // one for each warp
  extern __shared__ Hubs hubs[];
  auto grid = cooperative_groups::this_grid();
  bool has_hubs = has_room_for_hubs();
  for (size_t k = grid_thread(); k <= rounds; k += grid_threads())
    ranks.stranded[k] = ranks.residuals[k] = 0;
  if (has_hubs) clear_bids(bids);
  // The graph does not change, so one search serves every round.
  Stretch mine = my_stretch(edges.n, edges.offsets, edges.vertices);
  grid.sync(); // the totals and bids are clear
  start_ranks(edges, ranks);
  if (has_hubs) bid_for_slots(edges, bids);
  grid.sync(); // every share is set, and every bid made
  auto share = [&](unsigned v) {
    return has_hubs ? hubs->share(v, ranks.shares) : ranks.shares[v];
  };
  auto gather = [&] {
    if (has_hubs) hubs->fill(bids, ranks.shares);
    walk(mine, edges.sources, edges.n, edges.offsets, share,
         tiles[threadIdx.x / 32], ranks.sums);
  };
  // [rounds]
  for (unsigned round = 0; round < rounds; round++) {
    span.next(WORKING);
    gather();
    span.next(WAITING);
    grid.sync(); // every sum is whole
    span.next(FINISHING);
    update_ranks(edges, ranks, round);
    span.next(WAITING);
    grid.sync(); // so are the new shares, and the residual
    // All read the same value, so none is left at a barrier.
    if (ranks.residuals[round] < SETTLED) break;
  }
  // [/rounds]
}
