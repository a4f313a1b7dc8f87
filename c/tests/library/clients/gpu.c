/* Fills of GPU memory on the caller's CUDA stream equal the CPU's. It needs the simulated driver. */
#include <dlfcn.h>

#include "check.h"

enum { rows = 40, columns = 3, count = rows * columns, non_blocking = 1 };
static const int64_t shape[] = {rows, columns};

static void *driver, *stream;

/* Calls the driver's function `name`, whose parameters have these `types`. */
#define CALL(name, types, ...)                      \
    do {                                            \
        int(*function) types; /* NOLINT */          \
        *(void **)&function = dlsym(driver, #name); \
        CHECK(function && !function(__VA_ARGS__));  \
    } while (0)

/* A copy of `array` on the GPU. */
static isorand_tensor upload(isorand_tensor array, size_t size) {
    void *address = NULL;
    CALL(cuMemAlloc_v2, (void **, size_t), &address, size);
    CALL(cuMemcpyHtoDAsync_v2, (void *, const void *, size_t, void *), address, array.data, size, stream);
    array.data = address;
    array.device.device_type = ISORAND_DEVICE_CUDA;
    return array;
}

/* Whether the two arrays are equal once `stream`, and nothing else, has been waited for. */
static bool agree(isorand_tensor on_gpu, isorand_tensor on_cpu, size_t size) {
    static float copy[count];
    CALL(cuMemcpyDtoHAsync_v2, (void *, const void *, size_t, void *), copy, on_gpu.data, size, stream);
    CALL(cuStreamSynchronize, (void *), stream);
    return same(copy, on_cpu.data, size);
}

int main(void) {
    void *context = NULL;
    driver = dlopen("libcuda.so.1", RTLD_NOW);
    CHECK(driver != NULL);
    CALL(cuInit, (unsigned), 0);
    CALL(cuDevicePrimaryCtxRetain, (void **, int), &context, 0);
    CALL(cuCtxSetCurrent, (void *), context);
    CALL(cuStreamCreate, (void **, unsigned), &stream, non_blocking);

    static float values[count], copied[count];
    static int32_t tags[rows], tokens[rows];
    const float scales[columns] = {0.5f, 1, 2};
    for (int n = 0; n < rows; n++) tags[n] = n * 7919 % 1000;
    const isorand_tensor out = tensor(values, f32, 2, shape), scale = tensor(scales, f32, 1, shape + 1);
    const isorand_tensor indices = tensor(tags, i32, 1, shape), chosen = tensor(tokens, i32, 1, shape);
    const isorand_tensor gpu_out = upload(out, sizeof values), gpu_scale = upload(scale, sizeof scales);
    const isorand_tensor gpu_indices = upload(indices, sizeof tags), gpu_chosen = upload(chosen, sizeof tokens);

    isorand_rng cpu = seeded(), gpu = seeded();
    OK(isorand_fill(&cpu, &out, "normal", NULL, 0, NULL, 0, NULL));
    OK(isorand_fill(&gpu, &gpu_out, "normal", NULL, 0, NULL, 0, stream));
    CHECK(values[0] != 0 && agree(gpu_out, out, sizeof values));

    const isorand_argument each = {"shape", 0, &scale}, gpu_each = {"shape", 0, &gpu_scale};
    const isorand_axis part[] = {{1000, 0, 0, &indices}, {columns, 0, columns, NULL}};
    const isorand_axis gpu_part[] = {{1000, 0, 0, &gpu_indices}, part[1]};
    isorand_rng mixed = cpu;
    OK(isorand_fill(&cpu, &out, "gamma", &each, 1, part, 2, NULL));
    OK(isorand_fill(&gpu, &gpu_out, "gamma", &gpu_each, 1, gpu_part, 2, stream));
    CHECK(agree(gpu_out, out, sizeof values) && gpu.position == cpu.position);

    /* Host memory may be filled from arguments that are on the GPU. */
    const isorand_tensor other = tensor(copied, f32, 2, shape);
    OK(isorand_fill(&mixed, &other, "gamma", &gpu_each, 1, gpu_part, 2, stream));
    CHECK(same(copied, values, sizeof values));

    isorand_request requests[rows];
    for (int n = 0; n < rows; n++) requests[n] = (isorand_request){{n, 0}, 3, 1, 0, 1, 0};
    OK(isorand_sample_logits(&chosen, &out, requests, rows, ISORAND_PHILOX4X32, NULL, NULL));
    OK(isorand_sample_logits(&gpu_chosen, &gpu_out, requests, rows, ISORAND_PHILOX4X32, NULL, stream));
    CHECK(agree(gpu_chosen, chosen, sizeof tokens));

    /* Only the caller's stream is being captured, so this refusal shows that the library uses it. */
    void *graph = NULL;
    CALL(cuStreamBeginCapture_v2, (void *, unsigned), stream, 0);
    CHECK(isorand_fill(&gpu, &gpu_out, "normal", NULL, 0, NULL, 0, stream) == ISORAND_DEVICE_ERROR);
    CHECK(strstr(isorand_last_error(), "captur") && gpu.position == cpu.position);
    CALL(cuStreamEndCapture, (void *, void **), stream, &graph);

    uint64_t (*misuses)(void);
    *(void **)&misuses = dlsym(driver, "isorand_sim_misuses");
    CHECK(misuses && misuses() == 0);
    puts("passed");
    return 0;
}
