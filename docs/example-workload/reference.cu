// One thread, and the loop that a CPU would run.
__global__ void reference(const int* in, size_t n, int* out) {
  int sum = 0;
  for (size_t i = 0; i < n; i++) out[i] = sum += in[i];
}
