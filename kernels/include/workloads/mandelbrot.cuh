// How many steps a point takes to escape the Mandelbrot set.
#pragma once
#include "lesson.cuh"

constexpr unsigned MOST_STEPS = 1024;

// The _rn operations are never fused, so a CPU gets the same bits.
__device__ inline unsigned escape(unsigned x, unsigned y,
                                  unsigned size) {
  float scale = __fdiv_rn(2.5f, size);
  float cr = __fadd_rn(__fmul_rn(x, scale), -1.875f);
  float ci = __fadd_rn(__fmul_rn(y, scale), -1.25f);
  float r = 0, i = 0;
  unsigned steps = 0;
  for (; steps < MOST_STEPS; steps++) {
    float rr = __fmul_rn(r, r), ii = __fmul_rn(i, i);
    if (__fadd_rn(rr, ii) > 4) break;
    i = __fadd_rn(__fmul_rn(r + r, i), ci);
    r = __fadd_rn(__fsub_rn(rr, ii), cr);
  }
  return steps;
}

// A pixel also records how it was settled, for the picture.
__device__ inline unsigned pixel(unsigned steps, unsigned level,
                                 bool filled) {
  return steps | level << 16 | unsigned(filled) << 24;
}
