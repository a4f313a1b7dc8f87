/* The functions of draw.h that have none of the usual forms. They only pass their arguments to generated routines. */
#ifndef ISORAND_DRAW_OTHERS_H
#define ISORAND_DRAW_OTHERS_H

#include "generated.h"

ISORAND_INLINE isorand_key isorand_derive(isorand_key key, uint64_t index) {
    const isorand_ptx_results child = isorand_routine_functions_derive_u64(key.seed, key.stream, index, 0);
    key.seed = child.v[0];
    key.stream = child.v[1];
    return key;
}

ISORAND_FUNCTION uint64_t isorand_permutation_u64(isorand_key key, uint64_t index, int64_t size, uint64_t position) {
    uint32_t words[ISORAND_PERMUTATION_WORDS] = {0};
    if (size < 0 || index >= (uint64_t)size) {
        ISORAND_REFUSE("isorand_permutation_u64 needs an index below its size");
        return 0;
    }
    isorand_routine_permutation_make_u64(words, key.seed, key.stream, position, (uint64_t)size);
    return isorand_ptx_unpack(isorand_routine_permutation_entries_u64_block(words, 0, 0, index),
                              (uint32_t)(index % ISORAND_PERMUTATION_BLOCK), 64);
}

#if defined(ISORAND_HAS_DOUBLE)
/* The table holds the weights and then their alias table, since the routine that makes that wants them end to end. */
ISORAND_FUNCTION uint64_t isorand_categorical_table_len(uint64_t count) {
    return count + isorand_routine_categorical_table_len(count).v[0];
}

ISORAND_FUNCTION bool isorand_categorical_init(ISORAND_GLOBAL uint64_t *table, uint64_t count,
                                               ISORAND_GLOBAL const double *weights) {
    if (!table || !weights) return false;
    for (uint64_t i = 0; i < count; i++) table[i] = isorand_ptx_b64(weights[i]);
    const uint64_t row = (size_t)(table + count);
    return isorand_routine_categorical_set_up_u64(count, (size_t)table, row, row).v[0] != 0;
}

ISORAND_INLINE uint32_t isorand_categorical_u32(isorand_key key, uint64_t position,
                                                ISORAND_GLOBAL const uint64_t *table, uint64_t count) {
    const uint64_t row = (size_t)(table + count);
    const uint64_t len = isorand_routine_categorical_table_len(count).v[0];
    const uint32_t words[] = {(uint32_t)row, (uint32_t)(row >> 32), (uint32_t)len, (uint32_t)(len >> 32)};
    return (uint32_t)isorand_ptx_unpack(isorand_routine_categorical_categorical_u32(words, key.seed, key.stream, position),
                                        (uint32_t)(position % ISORAND_CATEGORICAL_GROUP), 32);
}
#endif

#endif
