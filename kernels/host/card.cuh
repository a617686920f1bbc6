// The card, and stopping when it says no.
#pragma once

#define CUDA_OK(call) host::cuda_ok(call, #call)

inline void require(bool fine, const char* complaint) {
  if (fine) return;
  std::fprintf(stderr, "%s\n", complaint);
  std::exit(2);
}

inline void cuda_ok(cudaError_t status, const char* call) {
  if (status != cudaSuccess) std::fprintf(stderr, "%s: ", call);
  require(status == cudaSuccess, cudaGetErrorString(status));
}

cudaDeviceProp card;
cudaStream_t stream;

inline void open_card(int oldest_arch) {
  CUDA_OK(cudaGetDeviceProperties(&card, 0));
  std::printf("%s, %d SMs\n", card.name, card.multiProcessorCount);
  require(card.major * 10 + card.minor >= oldest_arch,
          "this card is too old for this kernel");
  CUDA_OK(cudaStreamCreate(&stream));
}

// A launch reports a bad grid at once, and a fault only when it ends.
inline void wait_for_card() {
  CUDA_OK(cudaGetLastError());
  CUDA_OK(cudaStreamSynchronize(stream));
}
