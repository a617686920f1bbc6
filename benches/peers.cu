// The calls of CUB and cuSPARSE that an expert would use, for peers.py.
#include <cub/cub.cuh>
#include <cusparse.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/discard_iterator.h>

#include "peers.cuh"

using One = cub::DeviceReduce;
using Call = std::function<void()>;

constexpr float DAMPING = 0.85f, SETTLED = 0.00001f;
constexpr int MOST_ROUNDS = 100;

// Each call that keeps something in scratch has an eighth to itself.
char* eighth(const Problem& p, int which) {
  return p.scratch + which * (p.scratch_bytes / 8);
}

// y = A x, preprocessed, by each of cuSPARSE's two CSR algorithms.
template <class T>
std::vector<Call> spmv(Problem p, int columns, const void* x, void* y) {
  static cusparseHandle_t handle;
  static const T one = 1, zero = 0;
  if (!handle) cusparseCreate(&handle);
  cusparseSetStream(handle, p.stream);
  auto type = sizeof(T) == 4 ? CUDA_R_32F : CUDA_R_64F;
  auto as_is = CUSPARSE_OPERATION_NON_TRANSPOSE;
  std::vector<Call> calls;
  for (auto way : {CUSPARSE_SPMV_CSR_ALG1, CUSPARSE_SPMV_CSR_ALG2}) {
    cusparseConstSpMatDescr_t matrix;
    cusparseConstDnVecDescr_t from;
    cusparseDnVecDescr_t to;
    cusparseCreateConstCsr(&matrix, p.rows, columns, p.n, p.offsets,
                           p.columns, p.in, CUSPARSE_INDEX_32I,
                           CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                           type);
    cusparseCreateConstDnVec(&from, columns, x, type);
    cusparseCreateDnVec(&to, p.rows, y, type);
    char* room = eighth(p, 6 + calls.size());
    size_t needed;
    cusparseSpMV_bufferSize(handle, as_is, &one, matrix, from, &zero,
                            to, type, way, &needed);
    cusparseSpMV_preprocess(handle, as_is, &one, matrix, from, &zero,
                            to, type, way, room);
    calls.push_back([=] {
      cusparseSpMV(handle, as_is, &one, matrix, from, &zero, to, type,
                   way, room);
    });
  }
  return calls;
}

template <class T, class Op> std::vector<Peer> by(Problem p, Op op) {
  auto in = static_cast<const T*>(p.in);
  auto out = static_cast<T*>(p.out);
  auto usual = [=] {
    using Rows = cub::DeviceSegmentedReduce;
    size_t bytes = p.scratch_bytes / 8;
#define CALL(name)                                                \
  (p.job == ROWS                                                  \
       ? Rows::name(p.scratch, bytes, in, out, p.rows, p.offsets, \
                    p.offsets + 1, p.stream)                      \
       : One::name(p.scratch, bytes, in, out, p.n, p.stream))
    p.op == 0 ? CALL(Sum) : p.op == 1 ? CALL(Min) : CALL(Max);
  };
  std::vector<Peer> peers = {{"CUB", usual}};
  if (p.job == ROWS) {
    auto by_key = [=] {
      size_t bytes = p.scratch_bytes / 8;
      One::ReduceByKey(p.scratch, bytes, p.keys,
                       thrust::make_discard_iterator(), in, out,
                       (int*)eighth(p, 1), op, p.n, p.stream);
    };
    peers.push_back({"CUB by key", by_key, true});
  }
  if constexpr (std::is_floating_point_v<T>)
    if (p.job == ROWS && p.op == 0)
      for (Call call : spmv<T>(p, p.n, p.ones, out))
        peers.push_back({"cuSPARSE", call});
#if CUB_VERSION >= 300200
  namespace how = cuda::execution;
  if (p.job == ARRAY && p.op == 0)
    peers.push_back(
        {"CUB any order", [=] {
           cuda::std::execution::env env{
               cuda::stream_ref{p.stream},
               how::require(how::determinism::not_guaranteed)};
           (void)One::Sum(in, out, p.n, env);
         }});
#endif
  return peers;
}

template <class T> std::vector<Peer> of(Problem p) {
  return p.op == 0   ? by<T>(p, cuda::std::plus<>{})
         : p.op == 1 ? by<T>(p, cuda::minimum<>{})
                     : by<T>(p, cuda::maximum<>{});
}

struct Totals {
  float moved, stranded;
  __host__ __device__ Totals operator+(Totals other) const {
    return {moved + other.moved, stranded + other.stranded};
  }
};

// The whole update rides on CUB's one pass. With no sums, it starts.
struct Update {
  const float* sums;
  const int* degrees;
  const Totals* before;
  float* rank;
  int vertices;

  __device__ Totals operator()(int v) const {
    float spread = sums ? 1 - DAMPING + DAMPING * before->stranded : 1;
    float now = spread / vertices + (sums ? DAMPING * sums[v] : 0);
    float moved = sums ? fabsf(now - rank[v]) : 0;
    rank[v] = now;
    return {moved, degrees[v] > 0 ? 0 : now};
  }
};

Call as_graph(cudaStream_t stream, Call call) {
  cudaGraph_t recorded;
  cudaGraphExec_t graph;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal);
  call();
  cudaStreamEndCapture(stream, &recorded);
  cudaGraphInstantiate(&graph, recorded);
  return [=] { cudaGraphLaunch(graph, stream); };
}

// A round is SpMV, TransformReduce and a copy to pinned memory, issued
// one by one or as a graph. The host then reads the residual.
std::vector<Peer> pagerank(Problem p) {
  static Totals* fetched;
  if (!fetched) cudaMallocHost(&fetched, sizeof(Totals));
  auto totals = reinterpret_cast<Totals*>(eighth(p, 1));
  auto sums = reinterpret_cast<float*>(eighth(p, 2));
  auto update = [=](const float* from) {
    size_t bytes = p.scratch_bytes / 8;
    Update each = {from, p.degrees, totals, (float*)p.out, p.rows};
    One::TransformReduce(p.scratch, bytes, thrust::counting_iterator(0),
                         totals, p.rows, cuda::std::plus<>{}, each,
                         Totals{}, p.stream);
  };
  std::vector<Peer> peers;
  for (Call gather : spmv<float>(p, p.rows, p.out, sums)) {
    Call plain = [=] {
      gather();
      update(sums);
      cudaMemcpyAsync(fetched, totals, sizeof(Totals),
                      cudaMemcpyDeviceToHost, p.stream);
    };
    auto loop = [=](Call round) {
      return [=] {
        update(nullptr);
        for (int made = 0; made < MOST_ROUNDS; made++) {
          round();
          cudaStreamSynchronize(p.stream);
          if (fetched->moved < SETTLED) break;
        }
      };
    };
    peers.push_back({"library loop", loop(plain)});
    loop(plain)(); // nothing may be set up lazily while it is recorded
    peers.push_back({"as a graph", loop(as_graph(p.stream, plain))});
  }
  return peers;
}

std::vector<Peer> offer(Problem p) {
  return p.job == PAGERANK ? pagerank(p)
         : p.dtype == 0    ? of<int>(p)
         : p.dtype == 1    ? of<float>(p)
                           : of<double>(p);
}

extern "C" int cub_version() { return CUB_VERSION; }
