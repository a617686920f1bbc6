// What a parent starts from, if it takes any operator or a Trace.
#pragma once
#include "checked.cuh"
#include "lesson.cuh"
