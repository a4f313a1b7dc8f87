// Random123's generators in the plain loop that its users write.

#include <Random123/philox.h>
#include <Random123/threefry.h>

#include <cstdint>
#include <cstring>

template <class Generator>
static void fill(uint64_t seed, unsigned char *out, size_t bytes) {
  typename Generator::key_type key = {{}};
  typename Generator::ctr_type counter = {{}};
  key[0] = seed;
  for (size_t i = 0; i < bytes / sizeof counter; i++) {
    counter[0] = i;
    const auto block = Generator()(counter, key);
    std::memcpy(out + i * sizeof block, &block, sizeof block);
  }
}

#define EXPORT(name, Generator) \
  extern "C" void name(uint64_t seed, unsigned char *out, size_t bytes) { fill<Generator>(seed, out, bytes); }

EXPORT(fill_philox4x32, r123::Philox4x32)
EXPORT(fill_philox4x64, r123::Philox4x64)
EXPORT(fill_threefry2x32, r123::Threefry2x32)
EXPORT(fill_threefry4x64, r123::Threefry4x64)
