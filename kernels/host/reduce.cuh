// The job: combine each row into one value. One array is one row.
#pragma once
#include "host/buffer.cuh"
#include "host/random.cuh"

using T = ELEMENT;
enum Operator { SUM, MIN, MAX };
constexpr bool WHOLE = T(0.5) == 0;

// The value that changes nothing.
inline T neutral() {
  double most = WHOLE ? 0x7fffffff : INFINITY;
  return T(OP == SUM ? 0 : OP == MIN ? most : -most - 1);
}

inline double fold(const T* values, size_t count) {
  double all = neutral();
  for (size_t i = 0; i < count; i++) {
    double x = values[i];
    all = OP == SUM   ? all + x
          : OP == MIN ? std::min(all, x)
                      : std::max(all, x);
    if (WHOLE) all = int((long long)all); // integer sums wrap
  }
  return all;
}

struct Job {
  const std::vector<size_t> bounds;
  // The error allowed in a sum, as a share of the sum of magnitudes.
  const double tolerance;
  Buffer<T> in{knob::n}, out{bounds.size() - 1};
  Buffer<size_t> offsets{bounds.size()};
  std::vector<T> finished_on_cpu; // if there is one, in place of `out`

  Job(const std::vector<size_t>& bounds, double tolerance)
      : bounds(bounds), tolerance(OP == SUM ? tolerance : 0) {
    offsets.write(bounds);
  }

  std::vector<T> data() const {
    Random random;
    std::vector<T> values(in.count);
    for (size_t i = 0; i < in.count; i++) {
      double x = knob::data == knob::ramp       ? double(i) / in.count
                 : knob::data == knob::negative ? -1 - random.unit()
                                                : 2 * random.unit() - 1;
      values[i] =
          knob::data == knob::ones ? 1 : T(WHOLE ? 1000 * x : x);
    }
    return values;
  }

  // A tolerance can hide a lost element. These are whole numbers, so
  // small that sums stay exact; or each row ends with its extreme.
  std::vector<T> probe() const {
    Random random;
    std::vector<T> values(in.count);
    double most = std::min(0x1p20 / std::sqrt(in.count + 1.0), 1000.0);
    for (T& x : values) {
      int size = 1 + int(most * random.unit());
      x = T(random.bits() % 2 ? size : -size);
    }
    for (size_t row = 0; OP != SUM && row < out.count; row++)
      if (bounds[row] < bounds[row + 1])
        values[bounds[row + 1] - 1] = OP == MIN ? -4000 : 4000;
    return values;
  }

  template <class Run>
  bool check(const char* name, const std::vector<T>& values,
             double share, Run run) {
    in.write(values);
    out.fill(T(WHOLE ? 0x5a5a5a5a : NAN)); // shows if never written
    run();
    auto got = finished_on_cpu.empty() ? out.read() : finished_on_cpu;
    for (size_t row = 0; row < out.count; row++) {
      size_t begin = bounds[row], end = bounds[row + 1];
      double expected = fold(values.data() + begin, end - begin);
      double magnitude = 0;
      for (size_t i = begin; i < end; i++)
        magnitude += std::abs(values[i]);
      if (got[row] == expected ||
          std::abs(got[row] - expected) <= share * magnitude)
        continue;
      std::printf("on the %s, row %zu: expected %.17g, got %.17g\n",
                  name, row, expected, double(got[row]));
      return false;
    }
    return true;
  }

  // The data goes last, so that it is what gets timed.
  template <class Run> bool validate(Run run) {
    bool logic_holds = check("probe", probe(), 0, run);
    return check("data", data(), tolerance, run) && logic_holds;
  }
};
