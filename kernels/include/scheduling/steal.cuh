// Cancel-style work stealing. Launch a block per tile (1-D); running
// blocks then take over the blocks that have not started.
//
// On sm_100 and up the hardware cancels them. Elsewhere a software
// stand-in claims them, and they exit as soon as they start.
// In a cluster launch, whole clusters are taken over.
#pragma once

#if __CUDA_ARCH__ >= 1000
#include <cuda/ptx>
#endif

namespace steal {

constexpr unsigned NONE = ~0u, MOST_STAGES = 4;

enum Order {
  ORDERED, // a tile sees all that the cluster wrote for earlier tiles
  RELAXED  // no such promise, which makes a cluster's barrier cheaper
};

// [options]
struct Options {
  Order order = ORDERED;
  unsigned leader_thread = 0; // who makes the requests,
  unsigned leader_block = 0;  // and in which block of the cluster
  unsigned stages = 1;        // requests in flight, 1 to MOST_STAGES
};
// [/options]

// Shared memory, at the same offset in every block of the cluster.
struct State {
  uint4 reply[MOST_STAGES];
  unsigned long long arrived[MOST_STAGES];
  unsigned mailbox[2];
};

namespace detail {

#if __CUDA_ARCH__ >= 900
__device__ inline unsigned cluster_size() {
  return __clusterSizeInBlocks();
}
__device__ inline unsigned cluster_rank() {
  return __clusterRelativeBlockRank();
}
#else
__device__ inline unsigned cluster_size() { return 1; }
__device__ inline unsigned cluster_rank() { return 0; }
#endif

// Hands the leader's `value` to every thread of the cluster.
__device__ inline unsigned broadcast(unsigned* mailbox, unsigned value,
                                     bool leader, Order order) {
#if __CUDA_ARCH__ >= 900
  if (cluster_size() > 1) {
    if (leader) {
      for (unsigned rank = 0; rank < cluster_size(); rank++)
        *(unsigned*)__cluster_map_shared_rank(mailbox, rank) = value;
      // Relaxed or not, the mailbox itself must be published.
      if (order == RELAXED) __threadfence_cluster();
    }
    __syncwarp(); // the cluster barrier takes whole warps
    if (order == RELAXED) __cluster_barrier_arrive_relaxed();
    else __cluster_barrier_arrive();
    __cluster_barrier_wait();
    return *mailbox;
  }
#endif
  if (leader) *mailbox = value;
  __syncthreads(); // the mailbox is written
  return *mailbox;
}

#if __CUDA_ARCH__ >= 1000
namespace ptx = cuda::ptx;

__device__ inline cuda::std::uint64_t* barrier(State& state,
                                               unsigned stage) {
  return reinterpret_cast<cuda::std::uint64_t*>(&state.arrived[stage]);
}
// A cancelled block never starts, so one that runs owns its tile.
__device__ inline bool begin(State& state, unsigned*) {
  for (unsigned stage = 0; stage < MOST_STAGES; stage++)
    ptx::mbarrier_init(barrier(state, stage), 1);
  return true;
}
// [hardware]
__device__ inline void request(State& state, unsigned stage,
                               unsigned*) {
  // Our read of the old reply comes before the hardware's new write.
  ptx::fence_proxy_async(ptx::space_shared);
  ptx::clusterlaunchcontrol_try_cancel(&state.reply[stage],
                                       barrier(state, stage));
  ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta,
                                 ptx::space_shared,
                                 barrier(state, stage), sizeof(uint4));
}
// [/hardware]
__device__ inline unsigned receive(State& state, unsigned stage,
                                   unsigned lap) {
  // The hardware answers every request, whatever other blocks do.
  while (!ptx::mbarrier_try_wait_parity(
      ptx::sem_acquire, ptx::scope_cluster, barrier(state, stage),
      lap % 2)) {}
  uint4 reply = state.reply[stage];
  // A failed reply's index is undefined, so it is never read.
  if (!ptx::clusterlaunchcontrol_query_cancel_is_canceled(reply))
    return NONE;
  return ptx::clusterlaunchcontrol_query_cancel_get_first_ctaid_x<
      unsigned>(reply);
}
#else
// claims[0] counts requests; claims[1 + b] is set once b has an owner.
__device__ inline bool claim(unsigned* claims, unsigned block) {
  return atomicExch(&claims[1 + block], 1) == 0; // only one can win
}
__device__ inline bool begin(State&, unsigned* claims) {
  return claim(claims, blockIdx.x - cluster_rank());
}
// [stand-in]
// Thieves work back from the end of the grid until they meet a block
// that has started. Unlike the hardware's, this request blocks.
__device__ inline void request(State& state, unsigned stage,
                               unsigned* claims) {
  unsigned back = (atomicAdd(&claims[0], 1) + 1) * cluster_size();
  bool won = back <= gridDim.x && claim(claims, gridDim.x - back);
  state.reply[stage].x = won ? gridDim.x - back : NONE;
}
// [/stand-in]
__device__ inline unsigned receive(State& state, unsigned stage,
                                   unsigned) {
  return state.reply[stage].x;
}
#endif

} // namespace detail

// Calls prologue(), then body(b) for this block and for each block b
// that it takes over, then epilogue(). A block that was itself taken
// over calls none of them and returns false.
//
// Every thread of the grid must call, once. `claims` is 1 + gridDim.x
// words of zeroed global memory; the hardware path ignores it.
template <class Prologue, class Body, class Epilogue>
__device__ bool for_each_block(State& state, unsigned* claims,
                               Options options, Prologue prologue,
                               Body body, Epilogue epilogue) {
  using namespace detail;
  bool leader = threadIdx.x == options.leader_thread &&
                cluster_rank() == options.leader_block;
#if __CUDA_ARCH__ >= 900
  // A block must have started before it is written to.
  if (cluster_size() > 1) {
    __cluster_barrier_arrive_relaxed();
    __cluster_barrier_wait();
  }
#endif
  unsigned next = NONE;
  if (leader && begin(state, claims))
    next = blockIdx.x - cluster_rank();
  next = broadcast(&state.mailbox[0], next, leader, options.order);
  if (next == NONE) return false;

  prologue();
  unsigned asked = 0, answered = 0;
  bool refused = false;
  for (unsigned turn = 1; next != NONE; turn++) {
    // Asking again after seeing a failure is undefined.
    for (; leader && !refused && asked - answered < options.stages;
         asked++)
      request(state, asked % MOST_STAGES, claims);
    __syncwarp(); // the leader rejoins its warp
    body(next + cluster_rank());
    // Requests still in flight at a failure may have won: drain them.
    for (next = NONE; next == NONE && answered < asked; answered++) {
      next = receive(state, answered % MOST_STAGES,
                     answered / MOST_STAGES);
      refused |= next == NONE;
    }
    // Two mailboxes take turns, so one barrier per tile is enough.
    next = broadcast(&state.mailbox[turn % 2], next, leader,
                     options.order);
  }
  // The epilogue sees this block's tiles, even if relaxed.
  __syncthreads();
  epilogue();
  return true;
}

// The same, with the state kept here instead of by the caller.
template <class Prologue, class Body, class Epilogue>
__device__ bool for_each_block(unsigned* claims, Options options,
                               Prologue prologue, Body body,
                               Epilogue epilogue) {
  __shared__ State state;
  return for_each_block(state, claims, options, prologue, body,
                        epilogue);
}

} // namespace steal
