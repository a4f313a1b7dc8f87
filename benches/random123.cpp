// Random123's generators, in the form of loop that GCC makes the most of.

#include <Random123/philox.h>
#include <Random123/threefry.h>

#include <cstdint>

template <class Generator>
static void fill(uint64_t seed, void *memory, size_t bytes) {
  using Counter = typename Generator::ctr_type;
  using Word = typename Counter::value_type;
  Word *__restrict out = static_cast<Word *>(memory);
  const typename Generator::key_type key = {{Word(seed)}};
  const size_t words = Counter::static_size;
  for (size_t i = 0; i < bytes / sizeof(Counter); i++) {
    const Counter block = Generator()(Counter{{Word(i)}}, key);
    for (size_t j = 0; j < words; j++) out[i * words + j] = block[j];
  }
}

#define EXPORT(name, Generator) \
  extern "C" void name(uint64_t seed, void *out, size_t bytes) { fill<Generator>(seed, out, bytes); }

EXPORT(fill_philox4x32, r123::Philox4x32)
EXPORT(fill_philox4x64, r123::Philox4x64)
EXPORT(fill_threefry2x32, r123::Threefry2x32)
EXPORT(fill_threefry4x64, r123::Threefry4x64)
