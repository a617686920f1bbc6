// The job: a picture of the Mandelbrot set.
#pragma once
#include "host/buffer.cuh"
#include "host/exact.cuh"

// Rounds a product by itself, as the kernel does: never fused.
inline float times(float a, float b) {
  volatile float product = a * b;
  return product;
}

struct Job {
  const unsigned size = knob::size, most_steps;
  Buffer<unsigned> image{size_t(size) * size};
  Words expected = Words(image.count);

  // Every pixel is computed.
  explicit Job(unsigned most_steps) : most_steps(most_steps) {
    for (unsigned k = 0; k < image.count; k++)
      expected[k] = steps_at(k % size, k / size);
  }
  // Sixteen tiles are each split up to `depth` times.
  Job(unsigned most_steps, unsigned depth) : most_steps(most_steps) {
    for (unsigned k = 0; k < 16; k++)
      settle(k % 4 * size / 4, k / 4 * size / 4, 0, depth);
  }

  unsigned steps_at(unsigned x, unsigned y) const {
    float cr = times(x, 2.5f / size) - 1.875f;
    float ci = times(y, 2.5f / size) - 1.25f;
    float r = 0, i = 0, seen_r = 0, seen_i = 0;
    for (unsigned steps = 0; steps < most_steps; steps++) {
      float rr = times(r, r), ii = times(i, i);
      if (rr + ii > 4) return steps;
      i = times(r + r, i) + ci;
      r = rr - ii + cr;
      if (r == seen_r && i == seen_i) break; // a cycle never escapes
      if (steps % 32 == 0) seen_r = r, seen_i = i;
    }
    return most_steps;
  }

  void settle(unsigned x, unsigned y, unsigned level, unsigned depth) {
    unsigned side = size / 4 >> level, corner = steps_at(x, y);
    bool same = true;
    for (unsigned k = 0; same && k < side; k++)
      for (unsigned edge : {0u, side - 1})
        same = same && steps_at(x + k, y + edge) == corner &&
               steps_at(x + edge, y + k) == corner;
    if (!same && level < depth) {
      for (unsigned k = 0; k < 4; k++)
        settle(x + k % 2 * side / 2, y + k / 2 * side / 2, level + 1,
               depth);
      return;
    }
    for (unsigned py = y; py < y + side; py++)
      for (unsigned px = x; px < x + side; px++)
        expected[py * size + px] = (same ? corner : steps_at(px, py)) |
                                   level << 16 | unsigned(same) << 24;
  }

  template <class Run> bool validate(Run run) {
    image.fill(POISON);
    run();
    return all_equal("pixel", expected, image.read());
  }
};
