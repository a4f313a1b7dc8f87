// Four normals for each particle, by its tag: with isorand, and as cuRAND's users draw them.

#include <curand_kernel.h>
#include <isorand/draw.h>

extern "C" __global__ void kicks(isorand_key key, const uint32_t *tags, float4 *out, uint32_t count) {
    const uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count) return;
    const isorand_f32x4 four = isorand_normal_f32x4(key, tags[i], 0.0F, 1.0F);
    out[i] = make_float4(four.v[0], four.v[1], four.v[2], four.v[3]);
}

extern "C" __global__ void curand_kicks(isorand_key key, const uint32_t *tags, float4 *out, uint32_t count) {
    const uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count) return;
    curandStatePhilox4_32_10_t state;
    curand_init(key.seed, tags[i], 0, &state);
    out[i] = curand_normal4(&state);
}

// It fails if the flags or the device give other values than isorand's.
extern "C" __global__ void self_test(bool *has_passed) { *has_passed = isorand_self_test(); }
