// Launching from the device, within the pending-launch limit.
#pragma once

// The host zeroes the counts before a call and reads them after it.
struct Launches {
  unsigned limit, asked, refused;
};

// [checked]
// Past the limit a launch may fail or hang, and only the launching
// thread is ever told. So count each one, and check each one.
#define CHECKED(launches, ...)                                    \
  do {                                                            \
    bool room = atomicAdd(&launches->asked, 1) < launches->limit; \
    if (room) __VA_ARGS__;                                        \
    if (!room || cudaGetLastError() != cudaSuccess)               \
      atomicAdd(&launches->refused, 1);                           \
  } while (false)
// [/checked]
