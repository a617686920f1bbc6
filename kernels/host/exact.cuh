// Checking outputs that have one right answer.
#pragma once

using Words = std::vector<unsigned>;

// Put in an output first, so that an unwritten word shows.
enum : unsigned { POISON = ~0u };

template <class Item>
bool all_equal(const char* noun, const std::vector<Item>& expected,
               const std::vector<Item>& got) {
  for (size_t i = 0; i < expected.size(); i++) {
    if (got[i] == expected[i]) continue;
    std::printf("%s %zu: expected %.0f, got %.0f\n", noun, i,
                double(expected[i]), double(got[i]));
    return false;
  }
  return true;
}

inline bool each_once(const Words& done) {
  return all_equal("times done, item", Words(done.size(), 1), done);
}
