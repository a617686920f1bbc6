// An array on the card.
#pragma once
#include "host/card.cuh"

template <class Item>
__global__ void fill_items(Item* items, size_t count, Item value) {
  size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < count) items[i] = value;
}

template <class Item> struct Buffer {
  Item* items = nullptr;
  size_t count;

  explicit Buffer(size_t count) : count(count) {
    CUDA_OK(cudaMalloc(&items, (count ? count : 1) * sizeof(Item)));
  }
  Buffer(size_t count, Item value) : Buffer(count) { fill(value); }
  Buffer(const Buffer&) = delete;
  ~Buffer() { cudaFree(items); }
  operator Item*() const { return items; }

  void fill(Item value) {
    unsigned blocks = count / 256 + 1;
    fill_items<<<blocks, 256, 0, stream>>>(items, count, value);
  }
  void write(const std::vector<Item>& from) {
    CUDA_OK(cudaMemcpy(items, from.data(), from.size() * sizeof(Item),
                       cudaMemcpyHostToDevice));
  }
  // Waits for the stream, then copies.
  std::vector<Item> read(size_t first, size_t length) const {
    std::vector<Item> to(length);
    CUDA_OK(cudaMemcpy(to.data(), items + first, length * sizeof(Item),
                       cudaMemcpyDeviceToHost));
    return to;
  }
  std::vector<Item> read() const { return read(0, count); }
};
