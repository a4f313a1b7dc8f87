// Four normals for each tag, from draw.h and as Random123's users draw them.

#include <Random123/philox.h>
#include <isorand/draw.h>

#include <Random123/boxmuller.hpp>

#define INLINE inline __attribute__((always_inline))

namespace {

INLINE void ours(uint64_t seed, uint32_t tag, float *__restrict out) {
    const isorand_f32x4 four = isorand_normal_f32x4({seed, 0}, tag, 0.0F, 1.0F);
    for (int j = 0; j < 4; j++) out[j] = four.v[j];
}

INLINE void theirs(uint64_t seed, uint32_t tag, float *__restrict out) {
    const auto words = r123::Philox4x32()({{tag}}, {{uint32_t(seed), uint32_t(seed >> 32)}});
    for (int j = 0; j < 4; j += 2) {
        const r123::float2 pair = r123::boxmuller(words[j], words[j + 1]);
        out[j] = pair.x;
        out[j + 1] = pair.y;
    }
}

// An empty `asm` stands for the rest of a loop that cannot be vectorised.
template <decltype(ours) draw, bool IS_SCALAR>
INLINE void kicks(uint64_t seed, const uint32_t *__restrict tags, float *__restrict out, size_t count) {
    for (size_t i = 0; i < count; i++) {
        draw(seed, tags[i], out + 4 * i);
        if (IS_SCALAR) asm volatile("" ::: "memory");
    }
}

} // namespace

#define EXPORT(name, draw, is_scalar)                                                     \
    extern "C" void name(uint64_t seed, const uint32_t *tags, float *out, size_t count) { \
        kicks<draw, is_scalar>(seed, tags, out, count);                                   \
    }

EXPORT(kicks_in_turn, ours, true)
EXPORT(kicks_in_a_loop, ours, false)
EXPORT(random123_kicks_in_turn, theirs, true)
EXPORT(random123_kicks_in_a_loop, theirs, false)
