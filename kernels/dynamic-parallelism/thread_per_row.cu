// One thread walks each row, however long it is.

template <class T>
__global__ void thread_per_row(const T* in, const size_t* offsets,
                               unsigned rows, T* out) {
  // [row]
  size_t row = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  T sum = 0;
  // Row r is in[offsets[r]] up to, but not including, the next row.
  for (size_t i = offsets[row]; i < offsets[row + 1]; i++) sum += in[i];
  out[row] = sum;
  // [/row]
}
