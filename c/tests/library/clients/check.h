/* What the clients in C and C++ share. */
#ifndef CHECK_H
#define CHECK_H

#include <isorand/isorand.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check(condition, #condition, __LINE__)
#define OK(call) CHECK((call) == ISORAND_OK)

static inline void check(bool holds, const char *text, int line) {
    if (holds) return;
    (void)fprintf(stderr, "line %d: %s is false. The last error is: %s\n", line, text, isorand_last_error());
    exit(1);
}

/* Prints a line for the Rust side to compare. */
static inline void print(const char *name, const void *bytes, size_t size) {
    printf("%s ", name);
    for (size_t n = 0; n < size; n++) printf("%02X", ((const unsigned char *)bytes)[n]);
    printf("\n");
}

static inline bool same(const void *a, const void *b, size_t size) { return memcmp(a, b, size) == 0; }

static const isorand_data_type f32 = {ISORAND_CODE_FLOAT, 32, 1}, f64 = {ISORAND_CODE_FLOAT, 64, 1};
static const isorand_data_type i32 = {ISORAND_CODE_INT, 32, 1}, i64 = {ISORAND_CODE_INT, 64, 1};

/* An array in host memory and in row-major order. */
static inline isorand_tensor tensor(const void *data, isorand_data_type dtype, int32_t ndim, const int64_t *shape) {
    const isorand_tensor made = {data, {ISORAND_DEVICE_CPU, 0}, ndim, dtype, shape, NULL, 0};
    return made;
}

static inline isorand_rng seeded(void) {
    const isorand_rng rng = {{42, 0}, 0, ISORAND_PHILOX4X32};
    return rng;
}

#endif
