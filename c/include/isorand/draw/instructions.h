/* The instructions of PTX that an operator of C would leave undefined, or leave to the compiler's flags. */
#ifndef ISORAND_DRAW_INSTRUCTIONS_H
#define ISORAND_DRAW_INSTRUCTIONS_H

#include "compiler.h"

/* What a routine gives. A sampler's values are packed into it, from the lowest bits up. */
typedef struct isorand_ptx_results {
    uint64_t v[4];
} isorand_ptx_results;

/* The body of a function. Under nvcc it is the instruction itself, which no flag makes flush, fuse or approximate.
 * `kind` names the result's register in `asm`, the operands come last, and any other compiler takes the expression. */
#if defined(__CUDA_ARCH__)
#define ISORAND_PTX_BODY(type, kind, instruction, expression, ...) \
    type result;                                                   \
    asm(instruction : "=" kind(result) : __VA_ARGS__);             \
    return result;
#else
#define ISORAND_PTX_BODY(type, kind, instruction, expression, ...) return expression;
#endif

/* GCC would make `?:` a branch, which random bits mispredict and which keeps a loop from being vectorised. */
#if defined(__CUDA_ARCH__)
#define ISORAND_PTX_SELECT(U, a, b, first) ((first) ? (a) : (b))
#else
#define ISORAND_PTX_SELECT(U, a, b, first) ((b) ^ (((a) ^ (b)) & (0 - (U)(first))))
#endif

ISORAND_INLINE uint32_t isorand_ptx_selp_b32(uint32_t a, uint32_t b, bool first) {
    return ISORAND_PTX_SELECT(uint32_t, a, b, first);
}

ISORAND_INLINE uint64_t isorand_ptx_selp_b64(uint64_t a, uint64_t b, bool first) {
    return ISORAND_PTX_SELECT(uint64_t, a, b, first);
}

/* Value `j` of a sampler's results, in the low `bits` of a word. An index into the array would put it on a GPU's stack. */
ISORAND_INLINE uint64_t isorand_ptx_unpack(isorand_ptx_results results, uint32_t j, uint32_t bits) {
    const uint32_t at = j * bits;
    const uint64_t low = isorand_ptx_selp_b64(results.v[0], results.v[2], at < 128);
    const uint64_t high = isorand_ptx_selp_b64(results.v[1], results.v[3], at < 128);
    return isorand_ptx_selp_b64(low, high, (at & 64) == 0) >> (at & 63);
}

/* Integers. PTX gives 0 for a shift by the width or more. */

#define ISORAND_PTX_SHIFT(U, n, kind, name, of, shift)                                                        \
    ISORAND_INLINE U isorand_ptx_##name##_##of##n(U x, uint32_t by) {                                         \
        ISORAND_PTX_BODY(U, kind, #name "." #of #n " %0, %1, %2;",                                            \
                         isorand_ptx_selp_b##n(x shift by % (n), 0, by < (n)), kind(x), "r"(by))              \
    }

ISORAND_PTX_SHIFT(uint32_t, 32, "r", shl, b, <<)
ISORAND_PTX_SHIFT(uint32_t, 32, "r", shr, u, >>)
ISORAND_PTX_SHIFT(uint64_t, 64, "l", shl, b, <<)
ISORAND_PTX_SHIFT(uint64_t, 64, "l", shr, u, >>)

ISORAND_INLINE uint64_t isorand_ptx_mul_wide_u32(uint32_t a, uint32_t b) {
    ISORAND_PTX_BODY(uint64_t, "l", "mul.wide.u32 %0, %1, %2;", (uint64_t)a * b, "r"(a), "r"(b))
}

ISORAND_INLINE uint64_t isorand_ptx_mul_hi_u64(uint64_t a, uint64_t b) {
#if defined(__OPENCL_C_VERSION__)
    return mul_hi(a, b);
#elif defined(__CUDA_ARCH__)
    return __umul64hi(a, b);
#elif defined(__SIZEOF_INT128__)
    return (uint64_t)((__uint128_t)a * b >> 64);
#else
    const uint64_t half = 0xFFFFFFFF;
    const uint64_t first = (a >> 32) * (b & half) + ((a & half) * (b & half) >> 32);
    const uint64_t second = (a & half) * (b >> 32) + (first & half);
    return (a >> 32) * (b >> 32) + (first >> 32) + (second >> 32);
#endif
}

ISORAND_INLINE uint64_t isorand_ptx_addc_s64(uint64_t a, uint64_t b, bool carry, bool *carried) {
    const uint64_t sum = a + b + carry;
    *carried = carry ? sum <= a : sum < a;
    return sum;
}

ISORAND_INLINE uint64_t isorand_ptx_subc_s64(uint64_t a, uint64_t b, bool borrow, bool *borrowed) {
    *borrowed = borrow ? a <= b : a < b;
    return a - b - borrow;
}

ISORAND_FUNCTION uint32_t isorand_ptx_clz_b64(uint64_t x) {
    uint32_t count = 64;
    for (; x != 0; x >>= 1) count--;
    return count;
}

ISORAND_FUNCTION uint32_t isorand_ptx_popc_b64(uint64_t x) {
    uint32_t count = 0;
    for (; x != 0; x &= x - 1) count++;
    return count;
}

/* Memory is read and written as whole 64-bit words, so that no rule of aliasing or of byte order applies. */

ISORAND_INLINE ISORAND_GLOBAL uint64_t *isorand_ptx_word(uint64_t address) {
    return (ISORAND_GLOBAL uint64_t *)(size_t)(address - address % 8); /* NOLINT(performance-no-int-to-ptr) */
}

ISORAND_INLINE uint64_t isorand_ptx_load(uint64_t word, uint64_t address, uint32_t bits) {
    return word >> address % 8 * 8 & ~(uint64_t)0 >> (64 - bits);
}

ISORAND_INLINE uint64_t isorand_ptx_store(uint64_t word, uint64_t address, uint32_t bits, uint64_t value) {
    const uint64_t mask = ~(uint64_t)0 >> (64 - bits) << address % 8 * 8;
    return (word & ~mask) | (value << address % 8 * 8 & mask);
}

/* Floats. */

#define ISORAND_PTX_UNARY(F, kind, name, instruction, expression) \
    ISORAND_INLINE F isorand_ptx_##name(F a) { ISORAND_PTX_BODY(F, kind, instruction " %0, %1;", expression, kind(a)) }

#define ISORAND_PTX_BINARY(F, kind, name, instruction, expression)                              \
    ISORAND_INLINE F isorand_ptx_##name(F a, F b) {                                             \
        ISORAND_PTX_BODY(F, kind, instruction " %0, %1, %2;", expression, kind(a), kind(b))     \
    }

#define ISORAND_PTX_COMPARISON(F, kind, name, instruction, expression)                                           \
    ISORAND_INLINE bool isorand_ptx_##name(F a, F b) {                                                           \
        ISORAND_PTX_BODY(uint32_t, "r", "{ .reg .pred p; " instruction " p, %1, %2; selp.b32 %0, 1, 0, p; }",    \
                         expression, kind(a), kind(b))                                                           \
    }

/* The operations of the float `F`, whose bits are a `U`. `n` is its width, and `kind` names its registers in `asm`. */
#define ISORAND_PTX_FLOAT(F, U, n, kind, fused, root, quotient)                                                    \
    typedef union isorand_ptx_both##n {                                                                            \
        F real;                                                                                                    \
        U bits;                                                                                                    \
    } isorand_ptx_both##n;                                                                                         \
    ISORAND_INLINE U isorand_ptx_b##n(F a) {                                                                       \
        isorand_ptx_both##n both;                                                                                  \
        both.real = a;                                                                                             \
        return both.bits;                                                                                          \
    }                                                                                                              \
    ISORAND_INLINE F isorand_ptx_f##n(U a) {                                                                       \
        isorand_ptx_both##n both;                                                                                  \
        both.bits = a;                                                                                             \
        return both.real;                                                                                          \
    }                                                                                                              \
    ISORAND_INLINE U isorand_ptx_opaque_b##n(U a) { return ISORAND_PTX_OPAQUE(U, a); }                             \
    ISORAND_INLINE F isorand_ptx_rounded_f##n(F a) {                                                               \
        return isorand_ptx_f##n(isorand_ptx_opaque_b##n(isorand_ptx_b##n(a)));                                     \
    }                                                                                                              \
    ISORAND_INLINE F isorand_ptx_selp_f##n(F a, F b, bool first) {                                                 \
        return isorand_ptx_f##n(isorand_ptx_selp_b##n(isorand_ptx_b##n(a), isorand_ptx_b##n(b), first));           \
    }                                                                                                              \
    ISORAND_INLINE F isorand_ptx_fma_f##n(F a, F b, F c) {                                                         \
        ISORAND_PTX_BODY(F, kind, "fma.rn.f" #n " %0, %1, %2, %3;", fused(a, b, c), kind(a), kind(b), kind(c))     \
    }                                                                                                              \
    ISORAND_PTX_UNARY(F, kind, neg_f##n, "neg.f" #n, -a)                                                           \
    ISORAND_PTX_UNARY(F, kind, abs_f##n, "abs.f" #n, isorand_ptx_f##n(isorand_ptx_b##n(a) << 1 >> 1))              \
    ISORAND_PTX_UNARY(F, kind, sqrt_f##n, "sqrt.rn.f" #n, root)                                                    \
    ISORAND_PTX_BINARY(F, kind, add_f##n, "add.rn.f" #n, a + b)                                                    \
    ISORAND_PTX_BINARY(F, kind, sub_f##n, "sub.rn.f" #n, a - b)                                                    \
    ISORAND_PTX_BINARY(F, kind, mul_f##n, "mul.rn.f" #n, a * b)                                                    \
    ISORAND_PTX_BINARY(F, kind, div_f##n, "div.rn.f" #n, quotient)                                                 \
    ISORAND_PTX_BINARY(F, kind, min_f##n, "min.f" #n, ISORAND_PTX_EXTREME(n, <, |))                                \
    ISORAND_PTX_BINARY(F, kind, max_f##n, "max.f" #n, ISORAND_PTX_EXTREME(n, >, &))                                \
    ISORAND_PTX_COMPARISON(F, kind, lt_f##n, "setp.lt.f" #n, a < b)                                                \
    ISORAND_PTX_COMPARISON(F, kind, le_f##n, "setp.le.f" #n, a <= b)                                               \
    ISORAND_PTX_COMPARISON(F, kind, eq_f##n, "setp.eq.f" #n, a == b)                                               \
    ISORAND_PTX_COMPARISON(F, kind, ne_f##n, "setp.ne.f" #n, (a < b) | (a > b))                                   \
    ISORAND_PTX_COMPARISON(F, kind, num_f##n, "setp.num.f" #n, (a == a) & (b == b))

/* PTX's min and max pass over a NaN, and take -0 to be below +0. */
#define ISORAND_PTX_EXTREME(n, before, merge) \
    isorand_ptx_selp_f##n(isorand_ptx_f##n(isorand_ptx_b##n(a) merge isorand_ptx_b##n(b)), \
                          isorand_ptx_selp_f##n(a, b, (a before b) | (b != b)), a == b)

/* The bits of a float, in a form that a compiler cannot see to be a product, and so cannot fuse with a sum. It only
 * turns one NaN into another. Unlike an empty `asm`, it lets a loop be vectorised. */
#if defined(__CUDA_ARCH__)
#define ISORAND_PTX_OPAQUE(U, bits) (bits)
#else
#define ISORAND_PTX_OPAQUE(U, bits) ((bits) < ~(U)1 ? (bits) : ~(U)1)
#endif

#if defined(__OPENCL_C_VERSION__)
#if defined(ISORAND_HAS_DOUBLE)
/* OpenCL rounds only a double's root and quotient correctly. Rounding those again gives the correct float. */
ISORAND_PTX_FLOAT(float, uint32_t, 32, "f", fma, (float)sqrt((double)a), (float)((double)a / (double)b))
ISORAND_PTX_FLOAT(double, uint64_t, 64, "d", fma, sqrt(a), a / b)
#else
ISORAND_PTX_FLOAT(float, uint32_t, 32, "f", fma, sqrt(a), a / b)
#endif
#else
/* A root that may set errno keeps a loop from being vectorised, so these say that it has no effect. */
#if defined(__CUDACC__) || defined(__CUDACC_RTC__) || defined(__HIP__) || !defined(__GNUC__)
#define ISORAND_PTX_ROOT(F, name) ISORAND_INLINE F isorand_ptx_##name(F a) { return name(a); }
#elif defined(__clang__)
#define ISORAND_PTX_QUOTE(text) #text
#define ISORAND_PTX_SYMBOL(prefix, name) ISORAND_PTX_QUOTE(prefix) #name
#define ISORAND_PTX_ROOT(F, name) \
    F isorand_ptx_##name(F) __asm__(ISORAND_PTX_SYMBOL(__USER_LABEL_PREFIX__, name)) __attribute__((const));
#else
#define ISORAND_PTX_ROOT(F, name)                               \
    ISORAND_INLINE F isorand_ptx_##name(F a) {                  \
        typedef F (*without_effects)(F) __attribute__((const)); \
        F (*plain)(F) = name;                                   \
        without_effects root = (without_effects)plain;          \
        return root(a);                                         \
    }
#endif
ISORAND_PTX_ROOT(float, sqrtf)
ISORAND_PTX_ROOT(double, sqrt)
ISORAND_PTX_FLOAT(float, uint32_t, 32, "f", fmaf, isorand_ptx_sqrtf(a), a / b)
ISORAND_PTX_FLOAT(double, uint64_t, 64, "d", fma, isorand_ptx_sqrt(a), a / b)
#endif

/* Conversions. */

/* The bits of the nearest f16. */
ISORAND_INLINE uint16_t isorand_ptx_cvt_rn_f16_f32(float a) {
#if defined(__CUDA_ARCH__)
    ISORAND_PTX_BODY(uint16_t, "h", "cvt.rn.f16.f32 %0, %1;", 0, "f"(a))
#else
    const uint32_t sign = isorand_ptx_b32(a) >> 16 & 0x8000;
    const uint32_t size = isorand_ptx_b32(a) & 0x7FFFFFFF;
    /* Adding 1/2 leaves a subnormal's digits, rounded, in the last places. */
    const uint32_t subnormal = isorand_ptx_b32(isorand_ptx_f32(size) + 0.5F) - 0x3F000000;
    const uint32_t normal = (size - 0x38000000 + 0xFFF + (size >> 13 & 1)) >> 13;
    const uint32_t finite = size < 0x38800000 ? subnormal : normal < 0x7C00 ? normal : 0x7C00;
    return (uint16_t)(size > 0x7F800000 ? 0x7FFF : sign | finite);
#endif
}

#if defined(ISORAND_HAS_DOUBLE)
ISORAND_INLINE double isorand_ptx_cvt_f64_f32(float a) {
    ISORAND_PTX_BODY(double, "d", "cvt.f64.f32 %0, %1;", (double)a, "f"(a))
}

ISORAND_INLINE float isorand_ptx_cvt_rn_f32_f64(double a) {
    ISORAND_PTX_BODY(float, "f", "cvt.rn.f32.f64 %0, %1;", (float)a, "d"(a))
}

/* It saturates, and NaN gives 0. */
ISORAND_INLINE uint64_t isorand_ptx_cvt_rzi_u64_f64(double a) {
    return a >= 18446744073709551616.0 ? ~(uint64_t)0 : a > 0 ? (uint64_t)a : 0;
}

/* The floor, without the C library. From 2^52 up every double is whole. */
ISORAND_INLINE double isorand_ptx_cvt_rmi_f64_f64(double a) {
    const double whole = isorand_ptx_abs_f64(a) < 4503599627370496.0 ? (double)(int64_t)a : a;
    return whole == a ? a : whole > a ? isorand_ptx_sub_f64(whole, 1) : whole;
}
#endif

#endif
