// What peers.py asks of a library of peers. Any that it loads defines
// `offer`, and gets the C functions below.
#pragma once
#include <functional>
#include <string>
#include <vector>

enum Job { ARRAY, ROWS, PAGERANK };

// All of it is on the card, and was made outside the timing.
struct Problem {
  int job, dtype, op;
  int n, rows;
  const void* in; // for PageRank, 1 / degree of each edge's source
  const int* offsets;
  const int* keys;    // the row of each element
  const int* columns; // for row sums, all 0
  const int* degrees;
  const void* ones;
  void* out;
  char* scratch;
  size_t scratch_bytes;
  cudaStream_t stream;
};

struct Peer {
  std::string name; // tunings of one call share a name
  std::function<void()> call;
  bool skips_empty_rows = false;
};

std::vector<Peer> offer(Problem);

static std::vector<Peer> offered;

extern "C" {
int prepare(const Problem* problem) {
  offered = offer(*problem);
  return offered.size();
}
const char* name(int peer) { return offered[peer].name.c_str(); }
int skips_empty_rows(int peer) {
  return offered[peer].skips_empty_rows;
}
void call(int peer) { offered[peer].call(); }
}
