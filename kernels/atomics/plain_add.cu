// Wrong on purpose: a thread per element, all updating one total.

template <class T>
__global__ void plain_add(const T* in, size_t n, T* out) {
  // [add]
  size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  // A read, an add and a write. Other threads write between our read
  // and our write.
  if (i < n) *out += in[i];
  // [/add]
}
