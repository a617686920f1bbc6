// Launches that <<<...>>> has no way to ask for.
#pragma once
#include "host/card.cuh"

// All blocks run at once, or the launch is refused.
inline cudaLaunchAttribute cooperative() {
  cudaLaunchAttribute how = {cudaLaunchAttributeCooperative};
  how.val.cooperative = 1;
  return how;
}

// The grid may start before the one ahead of it has ended.
inline cudaLaunchAttribute dependent(bool early) {
  cudaLaunchAttribute how = {
      cudaLaunchAttributeProgrammaticStreamSerialization};
  how.val.programmaticStreamSerializationAllowed = early;
  return how;
}

inline cudaLaunchAttribute clustered(unsigned size) {
  cudaLaunchAttribute how = {size > 1
                                 ? cudaLaunchAttributeClusterDimension
                                 : cudaLaunchAttributeIgnore};
  how.val.clusterDim = {size, 1, 1};
  return how;
}

template <class Kernel, class... Arguments>
void launch(cudaLaunchAttribute how, Kernel kernel, unsigned blocks,
            unsigned threads, size_t shared, Arguments&&... arguments) {
  unsigned count = how.id != cudaLaunchAttributeIgnore;
  cudaLaunchConfig_t config = {blocks, threads, shared,
                               stream, &how,    count};
  CUDA_OK(cudaLaunchKernelEx(&config, kernel, arguments...));
}
