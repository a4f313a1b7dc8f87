/* isorand's draws, as headers alone: the same bits in C99, C++, CUDA, HIP and OpenCL C as in Rust and Python.
 *
 *     isorand_key root = {seed, stream};
 *     isorand_key key = isorand_derive(root, step);
 *     float x = isorand_normal_f32(key, position, 0.0f, 1.0f);
 *
 * A value is what a fill has at that position, on the default generator. There is no state, so any thread may draw any
 * position. draw/distributions.h lists the distributions, and each has these forms:
 *
 *     float x = isorand_normal_f32(key, position, mean, std);
 *
 *     isorand_f32x4 four = isorand_normal_f32x4(key, group, mean, std);
 *         The values at positions 4 * group to 4 * group + 3, in four.v, for the price of one. The name has the number of
 *         values in a group. That is usually 2 for doubles, and where it is 1 there is no such form.
 *
 *     isorand_normal_f32_sampler sampler;
 *     bool is_good = isorand_normal_f32_init(&sampler, mean, std);
 *     float x = isorand_normal_f32_draw(&sampler, key, position);
 *     isorand_f32x4 four = isorand_normal_f32x4_draw(&sampler, key, group);
 *         The parameters are checked and set up only once. Draw only if they are good.
 *
 * In the first two forms, parameters that are refused give NaN. For integers and bools they trip an assertion, or run
 * ISORAND_REFUSE(message) if you define that first. */
#ifndef ISORAND_DRAW_H
#define ISORAND_DRAW_H

/* The structs of groups, and the plain block functions of Philox and Threefry. */
#include "draw/blocks.h"

/* The child of `key` that has this index, such as a purpose, a step or a particle. */
ISORAND_INLINE isorand_key isorand_derive(isorand_key key, uint64_t index);

/* Whether this thread gives known answers. It does not if it flushes subnormals or rounds in another direction, or if a
 * flag that no macro reveals has changed the arithmetic. Call it once where you draw. It takes some microseconds. */
ISORAND_FUNCTION bool isorand_self_test(void);

/* Entry `index` of the order of the numbers below `size` that `position` selects. The index must be below the size. */
ISORAND_FUNCTION uint64_t isorand_permutation_u64(isorand_key key, uint64_t index, int64_t size, uint64_t position);

#if defined(ISORAND_HAS_DOUBLE)
/* A categorical of `count` weights keeps them in a table of this many words, which is at most 3 * count. */
ISORAND_FUNCTION uint64_t isorand_categorical_table_len(uint64_t count);

/* Fills that table, and returns whether the weights are good. It holds no address, so it may be copied to a GPU. */
ISORAND_MUST_USE ISORAND_FUNCTION bool isorand_categorical_init(ISORAND_GLOBAL uint64_t *table, uint64_t count,
                                                                ISORAND_GLOBAL const double *weights);

/* An index below `count`, with chance in proportion to its weight. */
ISORAND_INLINE uint32_t isorand_categorical_u32(isorand_key key, uint64_t position,
                                                ISORAND_GLOBAL const uint64_t *table, uint64_t count);

#include "draw/distributions.h"
#endif

/* Clang has no macro for most parts of fast math, but it can switch them off on most targets. */
#if defined(__clang__)
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wignored-pragmas"
#pragma float_control(precise, on, push)
#endif

#include "draw/generated.h"
#include "draw/others.h"

#if defined(__clang__)
#pragma float_control(pop)
#pragma clang diagnostic pop
#endif

#endif
