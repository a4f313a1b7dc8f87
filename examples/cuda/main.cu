// Draws inside a kernel, checks each value against the same function on the CPU, and times it beside cuRAND.
//
//     nvcc -O2 -I c/include examples/cuda/main.cu -o kicks && ./kicks

#include <cstdio>
#include <cstdlib>

#include "kernels.cu"

namespace {

constexpr uint32_t PARTICLES = 1 << 24;
constexpr uint32_t THREADS = 256;
constexpr int LAUNCHES = 50;

void require(cudaError_t status) {
    if (status == cudaSuccess) return;
    (void)std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
    std::_Exit(1);
}

template <class T> T *managed(size_t count) {
    T *values = nullptr;
    require(cudaMallocManaged(&values, count * sizeof(T)));
    return values;
}

// The first launch is not timed, since it brings the memory to the GPU.
float microseconds(decltype(kicks) kernel, isorand_key key, const uint32_t *tags, float4 *out) {
    cudaEvent_t start = nullptr;
    cudaEvent_t stop = nullptr;
    require(cudaEventCreate(&start));
    require(cudaEventCreate(&stop));
    for (int launch = 0; launch <= LAUNCHES; launch++) {
        kernel<<<PARTICLES / THREADS, THREADS>>>(key, tags, out, PARTICLES);
        require(launch == 0 ? cudaEventRecord(start) : cudaGetLastError());
    }
    require(cudaEventRecord(stop));
    require(cudaEventSynchronize(stop));
    float milliseconds = 0;
    require(cudaEventElapsedTime(&milliseconds, start, stop));
    return 1000 * milliseconds / LAUNCHES;
}

} // namespace

int main() {
    const uint64_t step = 250;
    const isorand_key key = isorand_derive({42, 0}, step);
    auto *tags = managed<uint32_t>(PARTICLES);
    auto *out = managed<float4>(PARTICLES);
    auto *has_passed = managed<bool>(1);
    for (uint32_t i = 0; i < PARTICLES; i++) tags[i] = i * 2654435761U;

    self_test<<<1, 1>>>(has_passed);
    const float theirs = microseconds(curand_kicks, key, tags, out);
    const float ours = microseconds(kicks, key, tags, out);
    std::printf("four normals for 2^24 tags: isorand %.1f us, curand_normal4 %.1f us\n", ours, theirs);

    uint32_t differences = 0;
    for (uint32_t i = 0; i < PARTICLES; i++) {
        const isorand_f32x4 four = isorand_normal_f32x4(key, tags[i], 0.0F, 1.0F);
        const float4 found = out[i];
        differences += found.x != four.v[0] || found.y != four.v[1] || found.z != four.v[2] || found.w != four.v[3];
    }
    std::printf("%u particles differ from the CPU's, and the self-test %s\n", differences, *has_passed ? "passes" : "fails");
    return differences != 0 || !*has_passed;
}
