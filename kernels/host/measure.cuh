// Validating and timing one call.
#pragma once
#include "host/buffer.cuh"

// Reading pushes the input out of the L2 cache. Writing would leave
// lines to be flushed during the timing.
__global__ void read_all(int4* zeros, size_t count) {
  size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < count && zeros[i].x) zeros[0].x = 0; // keeps the load alive
}

// Takes `iterations` samples, or if that is 0, up to a second's worth.
template <class Call, class Prepare>
void print_time(Call call, Prepare prepare) {
  size_t bytes =
      knob::cache == knob::cold ? 4ull * card.l2CacheSize : 0;
  Buffer<int4> zeros(bytes / sizeof(int4), int4{});
  cudaEvent_t start, stop;
  CUDA_OK(cudaEventCreate(&start));
  CUDA_OK(cudaEventCreate(&stop));

  std::vector<float> samples;
  size_t wanted = knob::iterations ? knob::iterations : 101;
  float ms = 0, spent_ms = 0;
  while (samples.size() < wanted &&
         (knob::iterations || spent_ms < 1000)) {
    prepare();
    read_all<<<zeros.count / 256 + 1, 256, 0, stream>>>(zeros,
                                                        zeros.count);
    CUDA_OK(cudaEventRecord(start, stream));
    call();
    CUDA_OK(cudaEventRecord(stop, stream));
    wait_for_card();
    CUDA_OK(cudaEventElapsedTime(&ms, start, stop));
    samples.push_back(ms);
    spent_ms += ms;
  }
  std::sort(samples.begin(), samples.end());
  std::printf("%.1f us between events, the median of %zu\n",
              1000 * samples[samples.size() / 2], samples.size());
}

// `prepare` comes before every call, outside the timing.
template <class Job, class Call, class Prepare>
bool validate_and_time(Job& job, Call call, Prepare prepare) {
  auto run = [&] { prepare(), call(), wait_for_card(); };
  bool right_at_first = job.validate(run);
  print_time(call, prepare);
  // A bad reset shows only on later calls.
  return right_at_first && job.validate(run);
}
