/* What draw.h needs from a compiler, in each of its languages. */
#ifndef ISORAND_DRAW_COMPILER_H
#define ISORAND_DRAW_COMPILER_H

#include "../key.h"

/* These flags let a compiler round otherwise than IEEE 754 does. In strict ISO C, GCC also clears __GCC_IEC_559 for
 * contraction, which is harmless here. */
#if defined(__FAST_MATH__) || defined(__FAST_RELAXED_MATH__) || defined(_M_FP_FAST) || defined(__ASSOCIATIVE_MATH__) || \
    defined(__RECIPROCAL_MATH__) || defined(__NO_SIGNED_ZEROS__) ||                                                    \
    (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__) ||                                                         \
    (defined(__GCC_IEC_559) && __GCC_IEC_559 == 0 && (defined(__cplusplus) || !defined(__STRICT_ANSI__)))
#error "isorand: fast math would change the values; compile this file without -ffast-math, -Ofast and their parts"
#endif

#if defined(__FLT_EVAL_METHOD__) && __FLT_EVAL_METHOD__ != 0 && __FLT_EVAL_METHOD__ != 16
#error "isorand: excess precision would change the values; on x86, compile with -msse2 -mfpmath=sse"
#endif

#if defined(__OPENCL_C_VERSION__)
#define ISORAND_GLOBAL __global
#if defined(cl_khr_fp64)
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define ISORAND_HAS_DOUBLE
#endif
#else
#define ISORAND_GLOBAL
#define ISORAND_HAS_DOUBLE
#endif

#if !defined(__OPENCL_C_VERSION__) && !defined(__CUDACC_RTC__) && !defined(__HIPCC_RTC__)
#include <assert.h>
#include <math.h>
#include <stddef.h>
#include <stdlib.h>
#endif

#if defined(__CUDACC__) || defined(__CUDACC_RTC__) || defined(__HIP__)
#define ISORAND_FUNCTION static __host__ __device__ inline
#else
#define ISORAND_FUNCTION static inline
#endif

/* A loop is vectorised only if every call in it has been inlined. */
#if defined(__GNUC__) && defined(__OPTIMIZE__)
#define ISORAND_INLINE ISORAND_FUNCTION __attribute__((always_inline))
#else
#define ISORAND_INLINE ISORAND_FUNCTION
#endif

#if defined(__GNUC__)
#define ISORAND_MUST_USE __attribute__((warn_unused_result))
#else
#define ISORAND_MUST_USE
#endif

#if defined(__OPENCL_C_VERSION__)
#define ISORAND_TRAP() (void)0
#elif defined(__CUDA_ARCH__)
#define ISORAND_TRAP() __trap()
#elif defined(__GNUC__)
#define ISORAND_TRAP() __builtin_trap()
#else
#define ISORAND_TRAP() abort()
#endif

/* What happens when a draw that cannot give NaN refuses its parameters. It stops even under NDEBUG, since any value
 * would be wrong. OpenCL has no way to stop, so there it prints. */
#ifndef ISORAND_REFUSE
#if defined(__OPENCL_C_VERSION__)
#define ISORAND_REFUSE(message) printf(message "\n")
#else
#define ISORAND_REFUSE(message) (assert((message)[0] == 0), ISORAND_TRAP()) /* NOLINT(cert-dcl03-c) */
#endif
#endif

#endif
