// One atomic per element.

template <class T>
__global__ void per_element(const T* in, size_t n, T* out) {
  // [add]
  size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  // The read, the add and the write are one step: no update is lost.
  if (i < n) atomicAdd(out, in[i]);
  // [/add]
}
