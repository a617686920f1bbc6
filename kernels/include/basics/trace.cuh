// Logs which block ran on which SM, and when, for the timeline.
// Timed launches pass a null log, so all of this is skipped.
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
  LAUNCHED // an instant: `other` is the new grid
};

constexpr unsigned NOBODY = ~0u;

struct TraceEntry {
  unsigned start, end, launch, block, other, sm_and_phase;
};

// One queue per SM, so that logging does not make blocks contend. A
// count's top byte names its queue, which saves Span a register.
struct TraceLog {
  TraceEntry* entries;
  unsigned* counts; // 32 words apart; word 1 numbers the child grids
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
    return atomicInc(&log.counts[sm() % log.queues * 32], ~0u);
  }
  __device__ void write(unsigned slot, unsigned start, unsigned end,
                        Phase phase, unsigned other) const {
    unsigned queue = slot >> 24, place = slot & 0xffffff;
    if (queue >= log.queues || place >= log.queue_length) return;
    unsigned block = blockIdx.y * gridDim.x + blockIdx.x;
    log.entries[queue * log.queue_length + place] = {
        start, end, launch, block, other, sm() << 8 | phase};
  }

  // The Trace to hand to a grid that this thread is launching.
  __device__ Trace child() const {
    if (!log.entries) return *this;
    unsigned id = atomicAdd(&log.counts[1], 1), time = now();
    write(reserve(), time, time, LAUNCHED, id);
    return {log, id};
  }
};

// One bar of the timeline, from here to the end of the scope. All
// threads of a block must make the same calls.
class Span {
  const Trace& trace;
  Phase phase;
  unsigned start, slot, victim = NOBODY;

  // Reserving now hides the atomic's round trip behind the work.
  __device__ void open() {
    if (threadIdx.x != 0) return;
    start = Trace::now();
    slot = trace.reserve();
  }
  __device__ void close() {
    // Nobody waits for an atomic whose result is unused: make them.
    if (phase == ATOMIC) __threadfence();
    __syncthreads(); // the bar ends with the block's last thread
    if (threadIdx.x == 0)
      trace.write(slot, start, Trace::now(), phase, victim);
  }

public:
  __device__ Span(const Trace& trace, Phase phase = WORKING)
      : trace(trace), phase(phase) {
    if (trace.log.entries) open();
  }
  __device__ ~Span() {
    if (trace.log.entries) close();
  }
  // Ends this bar and starts another.
  __device__ void next(Phase next_phase, unsigned from = NOBODY) {
    if (trace.log.entries) close(), open();
    become(next_phase, from);
  }
  // Relabels this bar.
  __device__ void become(Phase new_phase, unsigned from = NOBODY) {
    phase = new_phase;
    victim = from;
  }
};
