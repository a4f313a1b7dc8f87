/* Written by `cargo xtask headers`. */
#ifndef ISORAND_DRAW_BLOCKS_H
#define ISORAND_DRAW_BLOCKS_H

#include "compiler.h"

/* The values of a group, or the words of a block. */
#if defined(ISORAND_HAS_DOUBLE)
typedef struct isorand_f64x2 { double v[2]; } isorand_f64x2;
#endif
typedef struct isorand_bf16x4 { isorand_bf16 v[4]; } isorand_bf16x4;
typedef struct isorand_boolx4 { bool v[4]; } isorand_boolx4;
typedef struct isorand_f16x4 { isorand_f16 v[4]; } isorand_f16x4;
typedef struct isorand_i16x4 { int16_t v[4]; } isorand_i16x4;
typedef struct isorand_i32x4 { int32_t v[4]; } isorand_i32x4;
typedef struct isorand_i64x4 { int64_t v[4]; } isorand_i64x4;
typedef struct isorand_i8x4 { int8_t v[4]; } isorand_i8x4;
typedef struct isorand_u16x4 { uint16_t v[4]; } isorand_u16x4;
typedef struct isorand_u32x1 { uint32_t v[1]; } isorand_u32x1;
typedef struct isorand_u32x2 { uint32_t v[2]; } isorand_u32x2;
typedef struct isorand_u32x4 { uint32_t v[4]; } isorand_u32x4;
typedef struct isorand_u64x1 { uint64_t v[1]; } isorand_u64x1;
typedef struct isorand_u64x2 { uint64_t v[2]; } isorand_u64x2;
typedef struct isorand_u64x4 { uint64_t v[4]; } isorand_u64x4;
typedef struct isorand_u8x4 { uint8_t v[4]; } isorand_u8x4;
typedef union isorand_f32x2 { float v[2]; uint32_t bits[2]; } isorand_f32x2;
typedef union isorand_f32x4 { float v[4]; uint32_t bits[4]; } isorand_f32x4;

/* The block of a counter under a key, as Random123 has it: after 10 rounds of Philox, or 20 of Threefry. */
ISORAND_INLINE isorand_u32x2 isorand_philox2x32(isorand_u32x2 counter, isorand_u32x1 key);
ISORAND_INLINE isorand_u32x4 isorand_philox4x32(isorand_u32x4 counter, isorand_u32x2 key);
ISORAND_INLINE isorand_u64x2 isorand_philox2x64(isorand_u64x2 counter, isorand_u64x1 key);
ISORAND_INLINE isorand_u64x4 isorand_philox4x64(isorand_u64x4 counter, isorand_u64x2 key);
ISORAND_INLINE isorand_u32x2 isorand_threefry2x32(isorand_u32x2 counter, isorand_u32x2 key);
ISORAND_INLINE isorand_u32x4 isorand_threefry4x32(isorand_u32x4 counter, isorand_u32x4 key);
ISORAND_INLINE isorand_u64x2 isorand_threefry2x64(isorand_u64x2 counter, isorand_u64x2 key);
ISORAND_INLINE isorand_u64x4 isorand_threefry4x64(isorand_u64x4 counter, isorand_u64x4 key);

#endif
