// The whole job in one cooperative launch.
#include <cooperative_groups.h>

#include "gather.cuh"

__global__ void __launch_bounds__(512, 2)
    all_rounds(Edges edges, Ranks ranks, unsigned rounds, Trace trace) {
  Span span(trace, PROLOGUE);
  auto grid = cooperative_groups::this_grid();
  for (size_t k = grid_thread(); k <= rounds; k += grid_threads())
    ranks.stranded[k] = ranks.residuals[k] = 0;
  // The graph does not change, so one search serves every round.
  Stretch mine = my_stretch(edges.n, edges.offsets, edges.vertices);
  grid.sync(); // the totals are clear
  start_ranks(edges, ranks);
  grid.sync(); // every share is set
  // [rounds]
  for (unsigned round = 0; round < rounds; round++) {
    span.next(WORKING);
    gather_stretch<1, 16>(mine, edges, ranks);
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
