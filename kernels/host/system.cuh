// What the host side of an exported program uses.
#pragma once
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

// nvcc shows a device struct's member initialisers to the host's
// compiler too, which never runs them but must know every name.
#ifndef __CUDA_ARCH__
#define __ffs(bits) 1
#endif
