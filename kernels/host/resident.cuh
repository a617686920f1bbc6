// Grids whose blocks all run at once.
#pragma once

inline size_t resident(size_t room, size_t wanted = ~size_t(0)) {
  size_t cap = knob::maxblocks ? knob::maxblocks : room;
  return std::clamp<size_t>(wanted, 1, std::min(cap, room));
}
