// Particles in a double well, drawn to their common centre and kicked by a heat bath.
//
// A particle's noise is at its tag, and so is its share of each sum. So any number of ranks prints the same bits, and
// they are those of ../langevin-fortran.
//
//     cmake -S examples/langevin-cpp -B build/cpp -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build/cpp
//     mpirun -n 3 build/cpp/langevin
#include <isorand/draw.h>
#include <mpi.h>

#include <cinttypes>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <isorand/isorand.hpp>
#include <numeric>
#include <vector>

namespace {

constexpr std::uint64_t particles = 3000, steps = 200;
constexpr double temperature = 0.5, time_step = 0.02, friction = 1.0, coupling = 0.3;

// Each purpose has a key of its own.
enum purpose : std::uint64_t { start, bath };

// The mean over all ranks of `values`, which belong to this rank's tags from `first` on.
double mean(std::uint64_t first, const std::vector<double> &values, int ranks) {
    isorand::partial own;
    own.insert(first, values);
    const std::vector<std::uint8_t> bytes = own.save();

    const int size = static_cast<int>(bytes.size());
    std::vector<int> sizes(ranks), offsets(ranks);
    MPI_Allgather(&size, 1, MPI_INT, sizes.data(), 1, MPI_INT, MPI_COMM_WORLD);
    std::exclusive_scan(sizes.begin(), sizes.end(), offsets.begin(), 0);
    std::vector<std::uint8_t> all(offsets.back() + sizes.back());
    MPI_Allgatherv(bytes.data(), size, MPI_BYTE, all.data(), sizes.data(), offsets.data(), MPI_BYTE, MPI_COMM_WORLD);

    isorand::partial total;
    for (int rank = 0; rank < ranks; rank++) {
        const auto theirs = all.begin() + offsets[rank];
        total.merge(std::vector(theirs, theirs + sizes[rank]));
    }
    return total.finish(0, particles).mean;
}

void print(const char *name, double value) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &value, sizeof bits);
    std::printf("%s %016" PRIX64 " %9.6f\n", name, bits, value);
}

void run(int rank, int ranks) {
    const isorand_key root = {42, 0};
    const std::uint64_t first = particles * rank / ranks, count = particles * (rank + 1) / ranks - first;
    std::vector<double> x(count), v(count);
    for (std::uint64_t i = 0; i < count; i++) {
        x[i] = isorand_uniform_f64(isorand_derive(root, start), first + i, -1.0, 1.0);
    }

    const double kept = 1.0 - friction * time_step, spread = std::sqrt(temperature * (1.0 - kept * kept));
    for (std::uint64_t step = 0; step < steps; step++) {
        const double centre = mean(first, x, ranks);
        const isorand_key key = isorand_derive(isorand_derive(root, bath), step);
        // A kick, half a drift, the bath, and the other half.
        for (std::uint64_t i = 0; i < count; i++) {
            v[i] += time_step * (x[i] - x[i] * x[i] * x[i] + coupling * (centre - x[i]));
            x[i] += 0.5 * time_step * v[i];
            v[i] = kept * v[i] + isorand_normal_f64(key, first + i, 0.0, spread);
            x[i] += 0.5 * time_step * v[i];
        }
    }

    for (double &speed : v) speed *= speed;
    const double centre = mean(first, x, ranks), measured = mean(first, v, ranks);
    if (rank == 0) {
        print("centre", centre);
        print("temperature", measured);
    }
}

}  // namespace

int main(int argc, char **argv) {
    int rank = 0, ranks = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    try {
        run(rank, ranks);
    } catch (const std::exception &error) {
        (void)std::fprintf(stderr, "%s\n", error.what());
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    MPI_Finalize();
}
