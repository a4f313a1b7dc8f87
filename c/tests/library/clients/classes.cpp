// The C++ classes give what the C functions give, and throw. DLPack's header and draw.h come before ours.
#include <dlpack/dlpack.h>
#include <isorand/draw.h>

#include <algorithm>
#include <isorand/isorand.hpp>
#include <numeric>
#include <random>

#include "check.h"

namespace {

template <class Work>
bool throws(isorand_status status, const char *message, Work work) {
    try {
        work();
    } catch (const isorand::error &error) {
        return error.status() == status && strstr(error.what(), message);
    }
    return false;
}

void fills() {
    isorand::rng rng = isorand::rng(42, 7).derive(3);
    const isorand_key key = isorand_derive({42, 7}, 3);
    std::vector<double> values(6);
    rng.seek(10);
    const auto saved = rng.save();
    rng.fill(isorand_fill_gamma_f64, values, 2.5, 3.0);
    CHECK(values[5] == isorand_gamma_f64(key, 15, 2.5, 3.0) && rng.position == 16);

    double last[2] = {};
    std::int64_t shape[] = {2};
    const DLTensor out = {last, {kDLCPU, 0}, 1, {kDLFloat, 64, 1}, shape, nullptr, 0};
    rng = isorand::rng::restore(saved);
    rng.fill_tensor(out, "gamma", {{"shape", 2.5, nullptr}, {"scale", 3.0, nullptr}}, {{6, 4, 6, nullptr}});
    CHECK(last[0] == values[4] && last[1] == values[5] && rng.position == 16);

    std::array<std::int64_t, 9> deck{}, order{};
    std::iota(deck.begin(), deck.end(), 0);
    isorand::rng(rng).fill(isorand_fill_permutation_i64, order, 9);
    rng.shuffle(deck);
    CHECK(deck == order);

    CHECK(throws(ISORAND_BAD_VALUE, "std must be", [&] { rng.fill(isorand_fill_normal_f64, last, 0, -1); }));
    CHECK(throws(ISORAND_BAD_TYPE, "got f64", [&] { rng.fill_tensor(out, "poisson"); }));
    CHECK(throws(ISORAND_BAD_VALUE, "saved state", [] { (void)isorand::rng::restore(std::vector<std::uint8_t>(48)); }));
}

void engines() {
    isorand::rng rng(42, 0, ISORAND_THREEFRY4X64);
    isorand::engine engine(rng);
    std::vector<std::uint32_t> words(1500);
    rng.fill(isorand_fill_bits_u32, words);
    for (const std::uint32_t word : words) CHECK(engine() == word);
    CHECK(engine.state().save() == rng.save());

    std::vector<std::uint32_t> shuffled = words;
    std::shuffle(shuffled.begin(), shuffled.end(), engine);
    CHECK(shuffled != words && std::is_permutation(words.begin(), words.end(), shuffled.begin()));
    std::normal_distribution<double> normal(3.0, 1.0);
    double sum = 0;
    for (int n = 0; n < 1000; n++) sum += normal(engine);
    CHECK(sum > 2850 && sum < 3150);

    isorand::rng ending(42);
    ending.seek(UINT64_MAX - 1);
    isorand::engine last(ending);
    CHECK(last() == isorand_bits_u32(ending.key, UINT64_MAX - 1));
    CHECK(throws(ISORAND_BAD_VALUE, "position", [&] { last(); }) && last.state().position == UINT64_MAX);
}

void sums() {
    isorand::partial here, there;
    here.insert(2, std::vector{3.0, 4.0});
    there.insert(0, std::array{1.0, 2.0});
    CHECK(throws(ISORAND_BAD_VALUE, "index 0 is missing", [&] { (void)here.finish(0, 4); }));
    here.merge(there.save());
    const isorand::partial moved = std::move(here);
    CHECK(moved.finish(0, 4).mean == 2.5);
}

}  // namespace

int main() try {
    fills();
    engines();
    sums();
    puts("passed");
} catch (const std::exception &error) {
    puts(error.what());
}
