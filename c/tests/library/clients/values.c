/* Prints the results of each kind of call, which values.rs makes again in Rust. DLPack's header comes after ours. */
#include "check.h"

#include <dlpack/dlpack.h>
#include <isorand/draw.h>
#include <math.h>

static void states(void) {
    isorand_rng rng = {{42, 7}, 5, ISORAND_THREEFRY4X64}, children[2];
    uint8_t bytes[ISORAND_RNG_BYTES];
    OK(isorand_rng_derive(&rng, 3, &rng));
    OK(isorand_rng_spawn(&rng, children, 2));
    OK(isorand_rng_save(&rng, bytes, sizeof bytes));
    print("parent", bytes, sizeof bytes);
    OK(isorand_rng_save(&children[1], bytes, sizeof bytes));
    print("child", bytes, sizeof bytes);

    int16_t deck[7] = {0, 1, 2, 3, 4, 5, 6};
    OK(isorand_rng_restore(&rng, bytes, sizeof bytes));
    OK(isorand_shuffle(&rng, deck, 7, sizeof deck[0]));
    print("deck", deck, sizeof deck);
    CHECK(rng.position == 1);
}

/* A fill that is long enough for threads agrees with draw.h. */
static void long_fill(void) {
    enum { count = 300000 };
    static float values[count];
    isorand_rng rng = seeded();
    rng.position = 3;
    OK(isorand_fill_normal_f32(&rng, NULL, 0, 1.0f, 2.0f));
    OK(isorand_fill_normal_f32(&rng, values, count, 1.0f, 2.0f));
    CHECK(rng.position == count + 3);
    for (int n = 0; n < count; n += 997) CHECK(values[n] == isorand_normal_f32(rng.key, n + 3, 1.0f, 2.0f));
}

static void parts(isorand_rng *rng) {
    /* Columns 1 and 2 of a matrix of 3 by 5, stored column by column, in a real DLTensor. */
    float values[7] = {0};
    int64_t shape[] = {3, 2}, strides[] = {1, 3};
    const DLTensor out = {values, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape, strides, sizeof(float)};
    const isorand_argument scale = {"scale", 0.5, NULL};
    const isorand_axis columns[] = {{3, 0, 3, NULL}, {5, 1, 3, NULL}};
    OK(isorand_fill(rng, &out, "normal", &scale, 1, columns, 2, NULL));
    print("columns", values, sizeof values);

    const int32_t tags[] = {907, 5, -1};
    const isorand_tensor indices = tensor(tags, i32, 1, shape), kicks = tensor(values, f32, 2, shape);
    const isorand_axis picked[] = {{1000, 0, 0, &indices}, {2, 0, 2, NULL}};
    OK(isorand_fill(rng, &kicks, "normal", NULL, 0, picked, 2, NULL));
    print("kicks", values, 6 * sizeof(float));
}

static void arguments(isorand_rng *rng) {
    /* The output is also the parameter of each element. */
    double values[] = {0.5, 1.0, 2.0, 4.0, 8.0, 16.0};
    const int64_t shape[] = {2, 3};
    const isorand_tensor matrix = tensor(values, f64, 2, shape);
    const isorand_argument each[] = {{"scale", 3.0, NULL}, {"shape", 0, &matrix}};
    OK(isorand_fill(rng, &matrix, "gamma", each, 2, NULL, 0, NULL));
    print("gamma", values, sizeof values);

    int32_t counts[6];
    const isorand_tensor vectors = tensor(counts, i32, 2, shape);
    const isorand_argument lists[] = {{"trials", 50, NULL}, {"weights", 0, &matrix}};
    OK(isorand_fill(rng, &vectors, "multinomial", lists, 2, NULL, 0, NULL));
    print("multinomial", counts, sizeof counts);

    isorand_bf16 narrow[6];
    const isorand_tensor rounded = tensor(narrow, (isorand_data_type){ISORAND_CODE_BFLOAT, 16, 1}, 2, shape);
    const isorand_argument wide = {"x", 0, &matrix};
    OK(isorand_fill(rng, &rounded, "stochastic_round", &wide, 1, NULL, 0, NULL));
    print("rounded", narrow, sizeof narrow);

    const isorand_argument dimensions = {"dimensions", 3, NULL};
    OK(isorand_fill(rng, &matrix, "sobol", &dimensions, 1, NULL, 0, NULL));
    print("sobol", values, sizeof values);

    /* No double holds this size. */
    const int64_t size = (INT64_C(1) << 60) + 1;
    int64_t entries[2];
    const isorand_tensor exact = tensor(&size, i64, 0, NULL), order = tensor(entries, i64, 1, shape);
    const isorand_argument of_size = {"size", 0, &exact};
    const isorand_axis some = {size, 500, 502, NULL};
    OK(isorand_fill(rng, &order, "permutation", &of_size, 1, &some, 1, NULL));
    print("permutation", entries, sizeof entries);

    const isorand_argument without[] = {{"population", 1000, NULL}, {"replace", 0, NULL}};
    OK(isorand_fill(rng, &order, "choice", without, 2, NULL, 0, NULL));
    print("choice", entries, sizeof entries);
    print("position", &rng->position, sizeof rng->position);
}

static void logits(void) {
    enum { rows = 16, columns = 20 };
    float values[rows][columns];
    int32_t tokens[rows];
    isorand_request requests[rows];
    isorand_rng rng = seeded();
    OK(isorand_fill_normal_f32(&rng, &values[0][0], sizeof values / sizeof(float), 0.0f, 1.0f));
    values[1][3] = NAN;
    for (int n = 0; n < rows; n++) requests[n] = (isorand_request){{n, 1}, 17, 1.5f, 9, 0.9f, 0.3f};
    const int64_t shape[] = {rows, columns};
    const isorand_tensor in = tensor(values, f32, 2, shape), out = tensor(tokens, i32, 1, shape);
    size_t bad_rows = 0;
    OK(isorand_sample_logits(&out, &in, requests, rows, ISORAND_THREEFRY4X64, &bad_rows, NULL));
    CHECK(bad_rows == 1);
    print("tokens", tokens, sizeof tokens);
}

static void sums(void) {
    static double values[1030];
    static uint8_t bytes[1 << 14];
    isorand_rng rng = seeded();
    isorand_partial *here = NULL, *there = NULL;
    size_t size = 0;
    OK(isorand_fill_normal_f64(&rng, values, 1030, 0.0, 1.0));
    OK(isorand_partial_new(&here));
    OK(isorand_partial_new(&there));
    OK(isorand_partial_insert(here, 0, values, 700));
    OK(isorand_partial_insert(there, 700, values + 700, 330));
    OK(isorand_partial_save(there, bytes, sizeof bytes, &size));
    OK(isorand_partial_merge(here, bytes, size));
    OK(isorand_partial_save(here, bytes, sizeof bytes, &size));
    print("partial", bytes, size);
    isorand_summary summary;
    OK(isorand_partial_finish(here, 0, 1030, &summary));
    const double fields[] = {(double)summary.count, summary.sum, summary.mean, summary.variance, summary.min, summary.max};
    print("summary", fields, sizeof fields);
    isorand_partial_free(here);
    isorand_partial_free(there);
}

int main(void) {
    isorand_rng rng = seeded();
    CHECK(sizeof(DLTensor) == sizeof(isorand_tensor) && !*isorand_last_error());
    states();
    long_fill();
    parts(&rng);
    arguments(&rng);
    logits();
    sums();
    return 0;
}
