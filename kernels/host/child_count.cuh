// The host's half of counting device-side launches.
#pragma once
#include "host/buffer.cuh"

struct ChildCount : Buffer<Launches> {
  ChildCount() : Buffer(1) {
    size_t limit = 0;
    CUDA_OK(cudaDeviceGetLimit(&limit,
                               cudaLimitDevRuntimePendingLaunchCount));
    write({{unsigned(limit), 0, 0}});
  }
  void restart() {
    CUDA_OK(cudaMemsetAsync(&items->asked, 0, 4, stream));
  }
  bool none_refused() const {
    unsigned refused = read()[0].refused;
    if (refused) std::printf("%u child launches refused\n", refused);
    return refused == 0;
  }
};
