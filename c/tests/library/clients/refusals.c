/* Each bad call gives a status and a message, and leaves the generator and the output as they were. */
#include <math.h>
#include <pthread.h>

#include "check.h"

enum { count = 6 };
static isorand_rng rng = {{42, 0}, 5, ISORAND_PHILOX4X32};
static double out[count];
static const int64_t shape[] = {2, 3};

#define REFUSED(call, status, message) refused(call, ISORAND_##status, message, __LINE__)

static void refused(isorand_status found, isorand_status status, const char *message, int line) {
    static const double zeros[count] = {0};
    check(found == status, "that it has the status", line);
    check(strstr(isorand_last_error(), message) != NULL, message, line);
    check(rng.key.seed == 42 && rng.position == 5 && same(out, zeros, sizeof out), "that nothing has changed", line);
}

static void fills(void) {
    const double weights[] = {1, -2, 3, 4};
    uint64_t *counts = (uint64_t *)(void *)out;
    REFUSED(isorand_fill_normal_f64(NULL, out, count, 0, 1), BAD_POINTER, "rng must not be null");
    REFUSED(isorand_fill_normal_f64(&rng, NULL, count, 0, 1), BAD_POINTER, "out must not be null");
    REFUSED(isorand_fill_normal_f64(&rng, (void *)((char *)out + 1), 2, 0, 1), BAD_POINTER, "out is not aligned");
    REFUSED(isorand_fill_normal_f64(&rng, out, (size_t)-1, 0, 1), BAD_VALUE, "out must fit in memory");
    REFUSED(isorand_fill_normal_f64(&rng, out, count, 0, -1), BAD_VALUE, "std must be");
    REFUSED(isorand_fill_normal_f64(&rng, NULL, 0, NAN, 1), BAD_VALUE, "mean must be");
    REFUSED(isorand_fill_integers_u8(&rng, (void *)out, count, 0, 257), BAD_VALUE, "high must be within");
    REFUSED(isorand_fill_integers_u64(&rng, counts, count, 3, 3), BAD_VALUE, "high must be above low");
    REFUSED(isorand_fill_binomial_u64(&rng, counts, count, -1, 0.5), BAD_VALUE, "trials must be");
    REFUSED(isorand_fill_categorical_u64(&rng, counts, count, NULL, 4), BAD_POINTER, "weights must not be null");
    REFUSED(isorand_fill_categorical_u64(&rng, counts, count, NULL, 0), BAD_VALUE, "weights");
    REFUSED(isorand_fill_categorical_u64(&rng, counts, count, weights, 4), BAD_VALUE, "got -2");
    REFUSED(isorand_fill_sphere_f64(&rng, out, count, 4), BAD_VALUE, "count must be a multiple of a vector's length, 4");
    REFUSED(isorand_fill_sphere_f64(&rng, out, count, 0), BAD_VALUE, "dimensions");
    REFUSED(isorand_fill_sobol_f64(&rng, out, count, 4, true), BAD_VALUE, "count must be a multiple");
    REFUSED(isorand_fill_multivariate_normal_f64(&rng, out, count, weights, 2, weights, 3, 0), BAD_VALUE, "covariance");
    REFUSED(isorand_fill_choice_u64(&rng, counts, count, 5, false), BAD_VALUE, "6");
    REFUSED(isorand_fill_permutation_u64(&rng, counts, count, 5), BAD_VALUE, "6");
    REFUSED(isorand_shuffle(&rng, NULL, 2, 8), BAD_POINTER, "items must not be null");
    REFUSED(isorand_shuffle(&rng, out, (size_t)-1 / 2, 8), BAD_VALUE, "items must fit in memory");
}

static void states(void) {
    isorand_rng other = rng;
    other.position = UINT64_MAX - 2;
    REFUSED(isorand_fill_normal_f64(&other, out, count, 0, 1), BAD_VALUE, "18446744073709551613");
    REFUSED(isorand_fill_sphere_f64(&other, out, count, 3), BAD_VALUE, "passes the end of the stream");
    CHECK(other.position == UINT64_MAX - 2);
    other.generator = 2;
    REFUSED(isorand_fill_normal_f64(&other, out, 1, 0, 1), BAD_VALUE, "generator must be");
    REFUSED(isorand_rng_derive(&other, 0, &rng), BAD_VALUE, "generator must be");
    REFUSED(isorand_rng_derive(&rng, 0, NULL), BAD_POINTER, "child must not be null");
    REFUSED(isorand_rng_spawn(&rng, NULL, 1), BAD_POINTER, "children must not be null");

    uint8_t bytes[ISORAND_RNG_BYTES + 1] = {0};
    REFUSED(isorand_rng_save(&rng, (void *)out, ISORAND_RNG_BYTES - 1), BAD_VALUE, "size must be at least 48");
    REFUSED(isorand_rng_save(&rng, NULL, ISORAND_RNG_BYTES), BAD_POINTER, "bytes must not be null");
    other = seeded();
    OK(isorand_rng_save(&other, bytes, sizeof bytes));
    REFUSED(isorand_rng_restore(NULL, bytes, ISORAND_RNG_BYTES), BAD_POINTER, "rng must not be null");
    for (size_t size = 0; size <= sizeof bytes; size++) {
        if (size != ISORAND_RNG_BYTES) REFUSED(isorand_rng_restore(&rng, bytes, size), BAD_VALUE, "saved state");
    }
    bytes[0] ^= 1;
    REFUSED(isorand_rng_restore(&rng, bytes, ISORAND_RNG_BYTES), BAD_VALUE, "saved state");
}

static isorand_status normals(isorand_tensor array) {
    return isorand_fill(&rng, &array, "normal", NULL, 0, NULL, 0, NULL);
}

static void tensors(void) {
    const isorand_tensor good = tensor(out, f64, 2, shape);
    const int64_t negative[] = {2, -3}, vast[] = {INT64_MAX, INT64_MAX}, repeating[] = {1, 1};
    REFUSED(isorand_fill(&rng, NULL, "normal", NULL, 0, NULL, 0, NULL), BAD_POINTER, "out must not be null");
    REFUSED(normals(tensor(NULL, f64, 2, shape)), BAD_VALUE, "out has no memory");
    REFUSED(normals(tensor(out, f64, 2, NULL)), BAD_VALUE, "out has no shape");
    REFUSED(normals(tensor(out, f64, -1, shape)), BAD_VALUE, "out must have 0 to 64 axes, got -1");
    REFUSED(normals(tensor(out, f64, 2, negative)), BAD_VALUE, "out must have no negative length");
    REFUSED(normals(tensor(out, f64, 2, vast)), BAD_VALUE, "out spans more bytes");
    REFUSED(normals(tensor(out, i64, 2, shape)), BAD_TYPE, "got i64");
    REFUSED(normals(tensor(out, (isorand_data_type){ISORAND_CODE_FLOAT, 32, 2}, 2, shape)), BAD_TYPE, "2 lanes");
    isorand_tensor bad = good;
    bad.strides = repeating;
    REFUSED(normals(bad), BAD_VALUE, "two elements in one place");
    bad.strides = vast;
    REFUSED(normals(bad), BAD_VALUE, "out spans more bytes");
    bad = good;
    bad.byte_offset = 4;
    REFUSED(normals(bad), BAD_VALUE, "out is not aligned");
    bad = good;
    bad.device.device_type = 10;
    REFUSED(normals(bad), BAD_VALUE, "out must be on the CPU or an NVIDIA GPU");
    bad.device = (isorand_device){ISORAND_DEVICE_CUDA, 1000};
    REFUSED(normals(bad), DEVICE_ERROR, "");
}

static isorand_status with(const char *distribution, isorand_argument argument) {
    const isorand_tensor array = tensor(out, f64, 2, shape);
    return isorand_fill(&rng, &array, distribution, &argument, 1, NULL, 0, NULL);
}

static isorand_status part(isorand_axis rows) {
    const isorand_tensor array = tensor(out, f64, 2, shape);
    const isorand_axis axes[] = {rows, {3, 0, 3, NULL}};
    return isorand_fill(&rng, &array, "normal", NULL, 0, axes, 2, NULL);
}

static void arguments(void) {
    const double scales[] = {1, 2, 3, 4, 5, -6};
    const int32_t places[] = {0, 9};
    const isorand_tensor good = tensor(out, f64, 2, shape), each = tensor(scales, f64, 2, shape);
    const isorand_tensor pair = tensor(scales, f64, 1, shape), indices = tensor(places, i32, 1, shape);
    REFUSED(isorand_fill(&rng, &good, NULL, NULL, 0, NULL, 0, NULL), BAD_POINTER, "distribution must not be null");
    REFUSED(isorand_fill(&rng, &good, "normal", NULL, 1, NULL, 0, NULL), BAD_POINTER, "arguments must not be null");
    REFUSED(isorand_fill(&rng, &good, "normal", NULL, 0, NULL, 1, NULL), BAD_POINTER, "part must not be null");
    REFUSED(isorand_fill(&rng, &good, "gamma", NULL, 0, NULL, 0, NULL), BAD_VALUE, "shape must be given");
    REFUSED(with("gauss", (isorand_argument){"std", 1, NULL}), BAD_VALUE, "no distribution \"gauss\"");
    REFUSED(with("\xff", (isorand_argument){"std", 1, NULL}), BAD_VALUE, "distribution must be UTF-8");
    REFUSED(with("normal", (isorand_argument){NULL, 1, NULL}), BAD_POINTER, "name must not be null");
    REFUSED(with("normal", (isorand_argument){"sd", 1, NULL}), BAD_VALUE, "no parameter \"sd\"");
    REFUSED(with("normal", (isorand_argument){"scale", 0, &each}), BAD_VALUE, "at index [1, 2], scale must be");
    REFUSED(with("normal", (isorand_argument){"std", 0, &pair}), BAD_VALUE, "std");
    REFUSED(with("sphere", (isorand_argument){"dimensions", 2, NULL}), BAD_VALUE, "[2, 3]");
    REFUSED(with("sphere", (isorand_argument){"dimensions", 2.5, NULL}), BAD_TYPE, "dimensions must be a whole number");
    REFUSED(with("integers", (isorand_argument){"high", 1e17, NULL}), BAD_VALUE, "high is too large for a double");
    REFUSED(part((isorand_axis){5, 4, 6, NULL}), BAD_VALUE, "6 is out of bounds");
    REFUSED(part((isorand_axis){5, 3, 1, NULL}), BAD_VALUE, "the range is reversed");
    REFUSED(part((isorand_axis){5, 0, 3, NULL}), BAD_VALUE, "out must have the part's shape [3, 3], got [2, 3]");
    REFUSED(part((isorand_axis){UINT64_MAX, 0, 2, NULL}), BAD_VALUE, "2^64");
    REFUSED(part((isorand_axis){5, 0, 0, &indices}), BAD_VALUE, "9");
    REFUSED(part((isorand_axis){5, 0, 0, &pair}), BAD_TYPE, "part must have integers for axis 0");
}

static void logits(void) {
    const float values[] = {0, 1, 2, 3, NAN, 5};
    const isorand_tensor in = tensor(values, f32, 2, shape), tokens = tensor(out, i64, 1, shape);
    const isorand_tensor shared = tensor(out, f32, 2, shape), floats = tensor(out, f64, 1, shape);
    isorand_request requests[] = {{{1, 0}, 0, 1, 0, 1, 0}, {{2, 0}, 0, 1, 0, 1, 0}};
    size_t bad_rows = 7;
    REFUSED(isorand_sample_logits(&tokens, &in, requests, 2, 0, NULL, NULL), BAD_VALUE, "at index [1, 1], a logit");
    REFUSED(isorand_sample_logits(&tokens, &in, requests, 1, 0, &bad_rows, NULL), BAD_VALUE, "logits");
    REFUSED(isorand_sample_logits(&tokens, &in, NULL, 2, 0, &bad_rows, NULL), BAD_POINTER, "requests must not be null");
    REFUSED(isorand_sample_logits(&tokens, &shared, requests, 2, 0, &bad_rows, NULL), BAD_VALUE, "must not overlap");
    REFUSED(isorand_sample_logits(&floats, &in, requests, 2, 0, &bad_rows, NULL), BAD_TYPE, "got f64");
    requests[0].top_p = 0;
    REFUSED(isorand_sample_logits(&tokens, &in, requests, 2, 0, &bad_rows, NULL), BAD_VALUE, "top_p must be");
    CHECK(bad_rows == 7);
}

static void sums(void) {
    static uint8_t bytes[4096];
    const double values[] = {1, 2, 3};
    isorand_partial *partial = NULL;
    isorand_summary summary;
    size_t size = 0;
    REFUSED(isorand_partial_new(NULL), BAD_POINTER, "partial must not be null");
    REFUSED(isorand_partial_insert(NULL, 0, values, 3), BAD_POINTER, "partial must not be null");
    OK(isorand_partial_new(&partial));
    OK(isorand_partial_insert(partial, 0, values, 3));
    OK(isorand_partial_save(partial, bytes, sizeof bytes, &size));
    REFUSED(isorand_partial_insert(partial, 2, values, 3), BAD_VALUE, "index 2 is in the partial result already");
    REFUSED(isorand_partial_save(partial, (void *)out, sizeof out, &size), BAD_VALUE, "capacity must be at least");
    REFUSED(isorand_partial_save(partial, NULL, sizeof bytes, &size), BAD_POINTER, "bytes must not be null");
    REFUSED(isorand_partial_merge(partial, bytes, size), BAD_VALUE, "shards must not overlap");
    REFUSED(isorand_partial_merge(partial, bytes, size - 1), BAD_VALUE, "cut short");
    REFUSED(isorand_partial_merge(partial, bytes + 1, size), BAD_VALUE, "not a partial result");
    REFUSED(isorand_partial_finish(partial, 0, 4, &summary), BAD_VALUE, "index 3 is missing");
    REFUSED(isorand_partial_finish(partial, 2, UINT64_MAX, &summary), BAD_VALUE, "pass the last index");
    REFUSED(isorand_partial_finish(partial, 0, 3, NULL), BAD_POINTER, "summary must not be null");
    OK(isorand_partial_finish(partial, 0, 3, &summary));
    CHECK(summary.sum == 6);
    isorand_partial_free(partial);
    isorand_partial_free(NULL);
}

static void *fail_elsewhere(void *unused) {
    CHECK(!*isorand_last_error());
    REFUSED(isorand_partial_new(NULL), BAD_POINTER, "partial must not be null");
    return unused;
}

int main(void) {
    fills();
    states();
    tensors();
    arguments();
    logits();
    sums();

    /* Each thread has its own message. */
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, fail_elsewhere, NULL) && !pthread_join(thread, NULL));
    CHECK(!strcmp(isorand_last_error(), "summary must not be null"));
    puts("passed");
    return 0;
}
