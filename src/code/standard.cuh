// What kernels use from the standard headers, which NVRTC lacks. Only
// the declarations that a kernel needs are compiled. Limits are
// constants, so that libcu++ may still define them as macros.
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long long int64_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned uint32_t;
typedef unsigned long long uint64_t;
typedef int64_t intptr_t;
typedef uint64_t uintptr_t;
typedef long ssize_t;
typedef unsigned short ushort;
typedef unsigned uint;
typedef unsigned long ulong;

constexpr int CHAR_BIT = 8;
constexpr int INT_MAX = 0x7fffffff;
constexpr int INT_MIN = -INT_MAX - 1;
constexpr unsigned UINT_MAX = ~0u;
constexpr long LONG_MAX = ~0ul >> 1;
constexpr long LONG_MIN = -LONG_MAX - 1;
constexpr unsigned long ULONG_MAX = ~0ul;
constexpr long long LLONG_MAX = ~0ull >> 1;
constexpr long long LLONG_MIN = -LLONG_MAX - 1;
constexpr unsigned long long ULLONG_MAX = ~0ull;
constexpr int32_t INT32_MAX = INT_MAX;
constexpr int32_t INT32_MIN = INT_MIN;
constexpr uint32_t UINT32_MAX = UINT_MAX;
constexpr int64_t INT64_MAX = LLONG_MAX;
constexpr int64_t INT64_MIN = LLONG_MIN;
constexpr uint64_t UINT64_MAX = ULLONG_MAX;
constexpr size_t SIZE_MAX = ~size_t(0);

constexpr float FLT_MAX = 0x1.fffffep127f;
constexpr float FLT_MIN = 0x1p-126f;
constexpr float FLT_EPSILON = 0x1p-23f;
constexpr double DBL_MAX = 0x1.fffffffffffffp1023;
constexpr double DBL_MIN = 0x1p-1022;
constexpr double DBL_EPSILON = 0x1p-52;
constexpr double M_PI = 3.141592653589793;
constexpr double M_E = 2.718281828459045;
// NVRTC has no constant expression for these.
#define INFINITY __int_as_float(0x7f800000)
#define HUGE_VALF INFINITY
#define HUGE_VAL double(INFINITY)
#define NAN __int_as_float(0x7fffffff)

template <class V> struct numeric_limits {
  static constexpr bool is_integer = V(0.5) == 0;
  static constexpr bool is_signed = V(0.5) != 0 || V(0) - V(1) < V(1);
  static constexpr bool has_infinity = !is_integer;
  __device__ static constexpr V of_float(float narrow, double wide) {
    return sizeof(V) == 4 ? narrow : wide;
  }
  __device__ static constexpr V max() {
    if constexpr (has_infinity) return of_float(FLT_MAX, DBL_MAX);
    else return ~0ull >> (64 - 8 * sizeof(V) + is_signed);
  }
  __device__ static constexpr V lowest() {
    return is_signed ? V(0) - max() - is_integer : 0;
  }
  __device__ static constexpr V min() {
    return is_integer ? lowest() : of_float(FLT_MIN, DBL_MIN);
  }
  __device__ static constexpr V epsilon() {
    return is_integer ? 0 : of_float(FLT_EPSILON, DBL_EPSILON);
  }
  __device__ static V infinity() {
    return is_integer ? 0 : of_float(INFINITY, INFINITY);
  }
};

// NVRTC leaves this one out of the device runtime that it declares.
extern "C" __device__ void
cudaGraphSetConditional(cudaGraphConditionalHandle handle, unsigned on);
