// Logs which block ran on which SM, and when, for the timeline.
// Only the copy compiled with TRACED logs: timed code has none of it.
#pragma once

enum Phase {
  WORKING,
  WAITING,
  ATOMIC,
  FINISHING,
  PROLOGUE,
  CHILD,
  STOLEN,
  CANCELLED,
  LAUNCHED = 8, // an instant: grid `other`, launched on line `end`
};

constexpr unsigned NOBODY = ~0u;
// Child grids are numbered from above any launch of the host's.
constexpr unsigned FIRST_CHILD = 65536;
// The driver's default limit on pending launches.
constexpr unsigned MOST_LAUNCHES = 2048;
constexpr unsigned COUNT_STRIDE = 32, PLACE_BITS = 24;
constexpr unsigned END_SLOTS = 1048576, END_SPREAD = 648055;

#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1209
#define CALLING_LINE __builtin_LINE()
#else
#define CALLING_LINE 0 // older compilers cannot tell
#endif

struct TraceEntry {
  unsigned start, end, launch, block, other;
  unsigned sm_and_phase; // the phase in the low byte, the SM above it
};

// One queue per SM, so that logging does not make blocks contend. A
// count's top byte names its queue, which saves Span a register.
struct TraceLog {
  TraceEntry* entries;
  // COUNT_STRIDE apart. Word 1 numbers the child grids, and word 2
  // counts the launches asked for. After them come the END_SLOTS.
  unsigned* counts;
  unsigned queues, queue_length;
};

struct Trace {
  TraceLog log;
  unsigned launch;

  __device__ static unsigned now() {
    unsigned ns;
    asm volatile("mov.u32 %0, %%globaltimer_lo;" : "=r"(ns)::"memory");
    return ns;
  }
  __device__ static unsigned sm() {
    unsigned id;
    asm volatile("mov.u32 %0, %%smid;" : "=r"(id));
    return id;
  }
  __device__ static unsigned block() {
    return (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x +
           blockIdx.x;
  }
  __device__ static bool is_leader() {
    return threadIdx.x + threadIdx.y + threadIdx.z == 0;
  }
  __device__ unsigned reserve() const {
    // The compiler would turn an atomicAdd into code that waits for it.
    return atomicInc(&log.counts[sm() % log.queues * COUNT_STRIDE],
                     ~0u);
  }
  __device__ void write(unsigned slot, unsigned start, unsigned end,
                        Phase phase, unsigned other) const {
    unsigned queue = slot >> PLACE_BITS;
    unsigned place = slot % (1 << PLACE_BITS);
    if (queue >= log.queues || place >= log.queue_length) return;
    log.entries[queue * log.queue_length + place] = {
        start, end, launch, block(), other, sm() << 8 | phase};
  }

  // Threads may leave at any time, so no barrier can end a block's last
  // bar. Each warp leaves its time here, and the host takes the latest.
  // The high word says whose it is, as grids may share a slot.
  __device__ void leave() const {
    unsigned lane, time = now();
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    if (lane + 1 != __ffs(__activemask())) return;
    using Wide = unsigned long long;
    Wide* ends = (Wide*)(log.counts + log.queues * COUNT_STRIDE);
    Wide whose = launch * 4096 + block() / END_SLOTS;
    atomicMax(&ends[(launch * END_SPREAD + block()) % END_SLOTS],
              whose << 32 | time);
  }

  // The Trace to hand to a grid that this thread is launching.
  __device__ Trace child(unsigned line = CALLING_LINE) const {
#ifdef TRACED
    unsigned id = atomicAdd(&log.counts[1], 1), time = now();
    write(reserve(), time, line, LAUNCHED, id);
    return {log, id};
#else
    return *this;
#endif
  }
};

#ifdef TRACED
// One bar of the timeline, from here to the end of the scope. Threads
// may return early; all the others must make the same calls.
class Span {
  const Trace& trace;
  Phase phase;
  unsigned start, slot, victim = NOBODY;

  // Reserving now hides the atomic's round trip behind the work.
  __device__ void open() {
    if (!Trace::is_leader()) return;
    start = Trace::now();
    slot = trace.reserve();
  }
  // Nobody waits for an atomic whose result is unused: make them.
  __device__ void settle() {
    if (phase == ATOMIC) __threadfence();
  }
  __device__ void close() {
    if (Trace::is_leader())
      trace.write(slot, start, Trace::now(), phase, victim);
  }

public:
  __device__ Span(const Trace& trace, Phase phase = WORKING)
      : trace(trace), phase(phase) {
    open();
  }
  __device__ ~Span() {
    settle();
    close();
    trace.leave();
  }
  // Ends this bar and starts another.
  __device__ void next(Phase next_phase, unsigned from = NOBODY) {
    settle();
    __syncthreads(); // the bar ends with the block's last thread
    close();
    open();
    become(next_phase, from);
  }
  // Relabels this bar.
  __device__ void become(Phase new_phase, unsigned from = NOBODY) {
    phase = new_phase;
    victim = from;
  }
};
#else
struct Span {
  __device__ Span(const Trace&, Phase = WORKING) {}
  __device__ void next(Phase, unsigned = NOBODY) {}
  __device__ void become(Phase, unsigned = NOBODY) {}
};
#endif
