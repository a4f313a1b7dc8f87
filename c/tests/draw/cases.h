/* Runs one case of tests/tests/draw, in any of draw.h's languages. That suite writes functions.h. */
#ifndef CASES_H
#define CASES_H

#define ISORAND_REFUSE(message) (void)0
#include <isorand/draw.h>

enum { RESULTS = 8, MOST_WEIGHTS = 100, ROOM = 4 * MOST_WEIGHTS };

typedef struct draw_case {
    uint64_t function;
    isorand_key key;
    uint64_t position;
    uint64_t arguments[4];
} draw_case;

#define REAL32(k) isorand_ptx_f32((uint32_t)c.arguments[k])
#define REAL64(k) isorand_ptx_f64(c.arguments[k])
#define INTEGER(k) (int64_t) c.arguments[k]
#define SPREAD(...) __VA_ARGS__

/* Each function is compiled apart, since one that held them all would take minutes to optimise. */
#if defined(__CUDACC__) || defined(__HIP__)
#define DEFINE(name) static __host__ __device__ __attribute__((noinline)) void run_##name(draw_case c, uint64_t *out)
#else
#define DEFINE(name) static __attribute__((noinline)) void run_##name(draw_case c, ISORAND_GLOBAL uint64_t *out)
#endif

#define KEEP(k, T, x)                     \
    {                                     \
        union {                           \
            T value;                      \
            uint64_t bits;                \
        } both;                           \
        both.bits = 0;                    \
        both.value = x;                   \
        out[k] = both.bits;               \
    }

/* The results are whether the parameters are good, and then the value by each form. */
#define SINGLE(name, T, arguments)                                          \
    isorand_##name##_sampler sampler;                                       \
    out[0] = isorand_##name##_init(&sampler SPREAD arguments);              \
    KEEP(1, T, isorand_##name(c.key, c.position SPREAD arguments))          \
    if (out[0]) KEEP(2, T, isorand_##name##_draw(&sampler, c.key, c.position))

#define GROUP(name, T, n, arguments)                                                            \
    KEEP(3, T, isorand_##name##x##n(c.key, c.position / (n) SPREAD arguments).v[c.position % (n)]) \
    if (out[0]) KEEP(4, T, isorand_##name##x##n##_draw(&sampler, c.key, c.position / (n)).v[c.position % (n)])

/* The simulated driver refuses a sum that ptxas could fuse. */
#if defined(__CUDA_ARCH__)
ISORAND_FUNCTION float SUM(float a, float b) { return isorand_ptx_add_f32(a, b); }
ISORAND_FUNCTION double SUM(double a, double b) { return isorand_ptx_add_f64(a, b); }
#else
#define SUM(a, b) ((a) + (b))
#endif

/* A compiler that sees the parameters simplifies more. A sum with the value shows whether its last product was fused. */
#define LITERAL(name, T, arguments)                                      \
    {                                                                    \
        const T value = isorand_##name(c.key, c.position SPREAD arguments); \
        KEEP(5, T, SUM(value, (T)-0.75))                                     \
    }

#define BLOCK(name, W, n, keys)                                                   \
    DEFINE(name) {                                                                \
        const uint64_t words[] = {c.key.seed, c.key.stream, c.position, ~c.position}; \
        isorand_##W##x##n counter;                                                \
        isorand_##W##x##keys key;                                                 \
        for (int k = 0; k < (n); k++) counter.v[k] = c.arguments[k];              \
        for (int k = 0; k < (keys); k++) key.v[k] = words[k];                     \
        for (int k = 0; k < (n); k++) out[k] = isorand_##name(counter, key).v[k]; \
    }

DEFINE(self_test) {
    (void)c;
    out[0] = isorand_self_test();
}

DEFINE(derive) {
    out[0] = isorand_derive(c.key, c.position).seed;
    out[1] = isorand_derive(c.key, c.position).stream;
}

DEFINE(permutation) { out[0] = isorand_permutation_u64(c.key, c.position, INTEGER(0), c.arguments[1]); }

/* Weight i is i * step % 7 * scale, and the first is replaced. `room` is this case's own. */
ISORAND_FUNCTION void run_weights(draw_case c, ISORAND_GLOBAL uint64_t *out, ISORAND_GLOBAL uint64_t *room) {
    const uint64_t count = c.arguments[0];
    ISORAND_GLOBAL double *weights = (ISORAND_GLOBAL double *)room;
    ISORAND_GLOBAL uint64_t *table = room + MOST_WEIGHTS;
    for (uint64_t i = 0; i < count; i++) weights[i] = i ? isorand_ptx_mul_f64((double)(i * c.arguments[1] % 7), REAL64(2)) : REAL64(3);
    out[0] = isorand_categorical_table_len(count) <= ROOM - MOST_WEIGHTS && isorand_categorical_init(table, count, weights);
    if (out[0]) out[1] = isorand_categorical_u32(c.key, c.position, table, count);
}

#include "functions.h"

/* The cases of the categorical come first, and case `i` of those has room `i`. */
ISORAND_FUNCTION void run(ISORAND_GLOBAL const draw_case *cases, uint64_t i, ISORAND_GLOBAL uint64_t *results,
                          ISORAND_GLOBAL uint64_t *rooms) {
    ISORAND_GLOBAL uint64_t *out = results + RESULTS * i;
    for (int k = 0; k < RESULTS; k++) out[k] = 0;
    if (cases[i].function == 0) run_weights(cases[i], out, rooms + ROOM * i);
    dispatch(cases[i], out);
}

#if defined(__OPENCL_C_VERSION__)
__kernel void run_all(__global const draw_case *cases, __global uint64_t *results, __global uint64_t *rooms) {
    run(cases, get_global_id(0), results, rooms);
}
#elif defined(__CUDACC__) || defined(__HIP__)
extern "C" __global__ void run_all(const draw_case *cases, uint64_t *results, uint64_t *rooms, uint64_t count) {
    const uint64_t i = (uint64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) run(cases, i, results, rooms);
}
#endif

#endif
