// Every warp gathers an equal stretch of the edges and rows.
#include "gather.cuh" // start, gather and update
