// PageRank's gather, with equal work for every warp.
#pragma once
#include "pagerank.cuh"
#include "walk.cuh"

// [gather]
// Only a stretch's first and last rows can be shared with other warps.
__global__ void __launch_bounds__(256, 4)
    gather(Edges edges, Ranks ranks) {
  __shared__ RowScan<3> tiles[8]; // one for each warp
  Stretch mine = my_stretch(edges.n, edges.offsets, edges.vertices);
  auto share = [&](unsigned source) { return ranks.shares[source]; };
  walk(mine, edges.sources, edges.n, edges.offsets, share,
       tiles[threadIdx.x / 32], ranks.sums);
}
// [/gather]
