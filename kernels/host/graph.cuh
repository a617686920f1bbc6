// Launches recorded once, to be replayed in one call.
#pragma once
#include "host/card.cuh"

template <class Work> cudaGraphExec_t capture(Work work) {
  cudaGraph_t recorded;
  cudaGraphExec_t ready;
  CUDA_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  work();
  CUDA_OK(cudaStreamEndCapture(stream, &recorded));
  CUDA_OK(cudaGraphInstantiate(&ready, recorded, 0));
  CUDA_OK(cudaGraphDestroy(recorded));
  return ready;
}
