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
  LAUNCHED = 8, // an instant: `other` is the new grid
};

constexpr unsigned NOBODY = ~0u;
constexpr unsigned COUNT_STRIDE = 32, PLACE_BITS = 24;

struct TraceEntry {
  unsigned start, end, launch, block, other;
  unsigned sm_and_phase; // the phase in the low byte, the SM above it
};

// One queue per SM, so that logging does not make blocks contend. A
// count's top byte names its queue, which saves Span a register.
struct TraceLog {
  TraceEntry* entries;
  unsigned* counts; // COUNT_STRIDE apart; word 1 numbers child grids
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
    unsigned block = blockIdx.y * gridDim.x + blockIdx.x;
    log.entries[queue * log.queue_length + place] = {
        start, end, launch, block, other, sm() << 8 | phase};
  }

  // The Trace to hand to a grid that this thread is launching.
  __device__ Trace child() const {
#ifdef TRACED
    unsigned id = atomicAdd(&log.counts[1], 1), time = now();
    write(reserve(), time, time, LAUNCHED, id);
    return {log, id};
#else
    return *this;
#endif
  }
};

#ifdef TRACED
// A block's last bar. Threads may leave at any time, so there can be no
// barrier at its end: they count themselves out, and the last logs it.
struct LastBar {
  unsigned start, slot, victim, gone, threads;
  Phase phase;

  __device__ static bool is_leader() {
    return threadIdx.x + threadIdx.y + threadIdx.z == 0;
  }
  // Every thread that is still running must call.
  __device__ void begin() {
    unsigned present = __syncthreads_count(1); // any earlier bar is out
    gone = 0;
    threads = present;
    slot = NOBODY; // logs nothing, should the leader have left already
    __syncthreads(); // the count is ready
  }
  __device__ void leave(const Trace& trace) {
    __threadfence_block(); // the last out sees what the leader stored
    unsigned lanes = __activemask(), lane;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    if (lane != __ffs(lanes) - 1) return;
    if (atomicAdd(&gone, __popc(lanes)) + __popc(lanes) != threads)
      return;
    __threadfence_block();
    trace.write(slot, start, Trace::now(), phase, victim);
  }
};

// One bar of the timeline, from here to the end of the scope. Threads
// may return early; all the others must make the same calls.
class Span {
  const Trace& trace;
  Phase phase;
  unsigned start, slot, victim = NOBODY;

  __device__ static LastBar& last_bar() {
    __shared__ LastBar bar;
    return bar;
  }
  // Reserving now hides the atomic's round trip behind the work.
  __device__ void open() {
    if (!LastBar::is_leader()) return;
    start = Trace::now();
    slot = trace.reserve();
  }
  // Nobody waits for an atomic whose result is unused: make them.
  __device__ void settle() {
    if (phase == ATOMIC) __threadfence();
  }

public:
  __device__ Span(const Trace& trace, Phase phase = WORKING)
      : trace(trace), phase(phase) {
    last_bar().begin();
    open();
  }
  __device__ ~Span() {
    settle();
    LastBar& bar = last_bar();
    if (LastBar::is_leader()) {
      bar.start = start;
      bar.slot = slot;
      bar.victim = victim;
      bar.phase = phase;
    }
    bar.leave(trace);
  }
  // Ends this bar and starts another.
  __device__ void next(Phase next_phase, unsigned from = NOBODY) {
    settle();
    __syncthreads(); // the bar ends with the block's last thread
    if (LastBar::is_leader())
      trace.write(slot, start, Trace::now(), phase, victim);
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
