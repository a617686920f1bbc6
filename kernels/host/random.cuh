// SplitMix64, so that a seed means the same with every compiler.
#pragma once

struct Random {
  unsigned long long state = knob::seed;

  unsigned long long bits() {
    unsigned long long z = state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
  }
  // From 0 up to 1.
  double unit() { return (bits() >> 11) * 0x1p-53; }

  template <class Item> void shuffle(std::vector<Item>& list) {
    for (size_t left = list.size(); left > 1; left--)
      std::swap(list[left - 1], list[bits() % left]);
  }
};
