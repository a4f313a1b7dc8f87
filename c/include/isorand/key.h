/* The types that draw.h and isorand.h share. */
#ifndef ISORAND_KEY_H
#define ISORAND_KEY_H

#if defined(__OPENCL_C_VERSION__)
/* OpenCL C and NVRTC have no <stdint.h>. */
typedef char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long int64_t;
typedef uchar uint8_t;
typedef ushort uint16_t;
typedef uint uint32_t;
typedef ulong uint64_t;
#elif defined(__CUDACC_RTC__)
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned int uint32_t;
typedef long long int64_t;
typedef unsigned long long uint64_t;
#else
#include <stdbool.h>
#include <stdint.h>
#endif

/* A seed and a stream number, which together select all of a generator's values. */
typedef struct isorand_key {
    uint64_t seed;
    uint64_t stream;
} isorand_key;

/* The bits of a 16-bit float. */
typedef uint16_t isorand_f16;
typedef uint16_t isorand_bf16;

#endif
