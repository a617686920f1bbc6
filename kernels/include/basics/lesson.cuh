// What every kernel starts from: the element type T and the operator.
// The `dtype` and `op` knobs set the macros when compiling.
#pragma once
#include "trace.cuh"

#ifndef ELEMENT
#define ELEMENT float
#define OP SUM
#define OP_SUM
#endif

using T = ELEMENT;
enum Operator { SUM, MIN, MAX };

__device__ inline int largest(int) { return 0x7fffffff; }
__device__ inline int smallest(int) { return -0x7fffffff - 1; }
__device__ inline double largest(double) {
  return __longlong_as_double(0x7ffLL << 52); // infinity
}
__device__ inline double smallest(double x) { return -largest(x); }

// Integer sums wrap, which C++ defines only for unsigned types.
__device__ inline int plus(int a, int b) { return a + unsigned(b); }
__device__ inline float plus(float a, float b) { return a + b; }
__device__ inline double plus(double a, double b) { return a + b; }

// [identity]
// The value that changes nothing: combine(x, identity()) == x.
#ifdef OP_SUM
__device__ inline T identity() { return 0; }
#else
__device__ inline T identity() {
  return OP == MIN ? largest(T()) : smallest(T());
}
#endif
// [/identity]

__device__ inline T combine(T a, T b) {
#ifndef OP_SUM
  return OP == MIN ? min(a, b) : max(a, b);
#else
#ifdef ELEMENT_INT
  return plus(a, b);
#else
  return a + b;
#endif
#endif
}

// There is no atomic minimum or maximum for floats. Their bits sort
// like integers, backwards when the sign bit is set.
template <class Signed, class Unsigned>
__device__ void atomic_extreme(void* out, Signed bits) {
  Signed* forwards = static_cast<Signed*>(out);
  Unsigned* backwards = static_cast<Unsigned*>(out);
  if (OP == MAX && bits >= 0) atomicMax(forwards, bits);
  if (OP == MIN && bits >= 0) atomicMin(forwards, bits);
  if (OP == MAX && bits < 0) atomicMin(backwards, Unsigned(bits));
  if (OP == MIN && bits < 0) atomicMax(backwards, Unsigned(bits));
}
__device__ inline void atomic_extreme(int* out, int x) {
  OP == MIN ? atomicMin(out, x) : atomicMax(out, x);
}
__device__ inline void atomic_extreme(float* out, float x) {
  atomic_extreme<int, unsigned>(out, __float_as_int(x));
}
__device__ inline void atomic_extreme(double* out, double x) {
  atomic_extreme<long long, unsigned long long>(
      out, __double_as_longlong(x));
}

// *out = combine(*out, x), as one step that nothing can interrupt.
template <class Total> __device__ void atomic_combine(Total* out, T x) {
#ifdef OP_SUM
  atomicAdd(out, Total(x));
#else
  atomic_extreme(out, x);
#endif
}

// This thread's number in the grid.
__device__ inline size_t grid_thread() {
  return size_t(blockIdx.x) * blockDim.x + threadIdx.x;
}
// How many threads the grid has.
__device__ inline size_t grid_threads() {
  return size_t(gridDim.x) * blockDim.x;
}
