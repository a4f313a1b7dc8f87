// libisorand for C++17: classes over isorand.h that throw.
//
//     isorand::rng rng(42);
//     std::vector<float> values(1000);
//     rng.fill(isorand_fill_normal_f32, values, 0.0f, 1.0f);
#ifndef ISORAND_ISORAND_HPP
#define ISORAND_ISORAND_HPP

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <stdexcept>
#include <type_traits>
#include <vector>

#include "isorand.h"

namespace isorand {

// A failure, with the library's message.
class error : public std::runtime_error {
public:
    explicit error(isorand_status status) : std::runtime_error(isorand_last_error()), status_(status) {}
    isorand_status status() const noexcept { return status_; }

private:
    isorand_status status_;
};

// Throws unless the call of isorand.h that gave `status` succeeded.
inline void check(isorand_status status) {
    if (status != ISORAND_OK) throw error(status);
}

// A generator. A pointer to it is also one to an isorand_rng. A range is anything that std::data and std::size take.
class rng : public isorand_rng {
public:
    explicit rng(std::uint64_t seed, std::uint64_t stream = 0, std::uint32_t kind = ISORAND_PHILOX4X32) noexcept
        : isorand_rng{{seed, stream}, 0, kind} {}
    explicit rng(const isorand_rng &state) noexcept : isorand_rng(state) {}

    // Position 0 of the key's child number `index`.
    [[nodiscard]] rng derive(std::uint64_t index) const {
        rng child(0);
        check(isorand_rng_derive(this, index, &child));
        return child;
    }

    void seek(std::uint64_t to) noexcept { position = to; }

    // Fills the range `out` by a `function` of fills.h, with the arguments that follow its count.
    template <class Function, class Range, class... Arguments>
    void fill(Function function, Range &&out, Arguments... arguments) {
        check(function(this, std::data(out), std::size(out), arguments...));
    }

    // Fills a DLTensor or an isorand_tensor, as isorand_fill does.
    template <class Tensor>
    void fill_tensor(const Tensor &out, const char *distribution, std::initializer_list<isorand_argument> arguments = {},
                     std::initializer_list<isorand_axis> part = {}, void *stream = nullptr) {
        static_assert(sizeof out == sizeof(isorand_tensor), "out must be a DLTensor or an isorand_tensor");
        check(isorand_fill(this, &out, distribution, arguments.begin(), arguments.size(), part.begin(), part.size(),
                           stream));
    }

    // Reorders a range, in the same way with every compiler and in every language.
    template <class Range>
    void shuffle(Range &&items) {
        using item = std::remove_pointer_t<decltype(std::data(items))>;
        static_assert(std::is_trivially_copyable_v<item>, "items are moved as bytes; reorder others by a permutation");
        check(isorand_shuffle(this, std::data(items), std::size(items), sizeof(item)));
    }

    [[nodiscard]] std::array<std::uint8_t, ISORAND_RNG_BYTES> save() const {
        std::array<std::uint8_t, ISORAND_RNG_BYTES> bytes{};
        check(isorand_rng_save(this, bytes.data(), bytes.size()));
        return bytes;
    }

    template <class Range>
    [[nodiscard]] static rng restore(const Range &bytes) {
        rng restored(0);
        check(isorand_rng_restore(&restored, std::data(bytes), std::size(bytes)));
        return restored;
    }
};

// A uniform random bit generator, for <random> and std::shuffle. It gives the words of isorand_fill_bits_u32.
// What <random> makes of them differs from one standard library to another.
class engine {
public:
    using result_type = std::uint32_t;

    explicit engine(const isorand_rng &state) noexcept : ahead_(state) {}
    explicit engine(std::uint64_t seed) noexcept : ahead_(seed) {}

    // The parentheses keep out the macros of <windows.h>.
    static constexpr result_type(min)() noexcept { return 0; }
    static constexpr result_type(max)() noexcept { return UINT32_MAX; }

    result_type operator()() {
        if (next_ == words_.size()) refill();
        return words_[next_++];
    }

    // The generator at the next word, to save or to go on from.
    [[nodiscard]] rng state() const noexcept {
        rng now = ahead_;
        now.position -= words_.size() - next_;
        return now;
    }

private:
    // Near the end of the stream it takes one word at a time, so that only a word past the end throws.
    void refill() {
        const std::size_t count = UINT64_MAX - ahead_.position < words_.size() ? 1 : words_.size();
        check(isorand_fill_bits_u32(&ahead_, words_.data() + (words_.size() - count), count));
        next_ -= count;
    }

    rng ahead_;
    std::array<result_type, 512> words_{};
    std::size_t next_ = words_.size();
};

// The sum of the values at some indices, which does not depend on how they were divided.
class partial {
public:
    partial() {
        isorand_partial *made = nullptr;
        check(isorand_partial_new(&made));
        handle_.reset(made);
    }

    // Takes in a range of doubles, at the indices from `start` on.
    template <class Range>
    void insert(std::uint64_t start, const Range &values) {
        check(isorand_partial_insert(handle_.get(), start, std::data(values), std::size(values)));
    }

    // Takes in the saved bytes of another.
    template <class Range>
    void merge(const Range &bytes) {
        check(isorand_partial_merge(handle_.get(), std::data(bytes), std::size(bytes)));
    }

    [[nodiscard]] std::vector<std::uint8_t> save() const {
        std::size_t size = 0;
        check(isorand_partial_save(handle_.get(), nullptr, 0, &size));
        std::vector<std::uint8_t> bytes(size);
        check(isorand_partial_save(handle_.get(), bytes.data(), size, &size));
        return bytes;
    }

    // The result. It must have exactly the `count` indices from `start` on.
    [[nodiscard]] isorand_summary finish(std::uint64_t start, std::uint64_t count) const {
        isorand_summary summary{};
        check(isorand_partial_finish(handle_.get(), start, count, &summary));
        return summary;
    }

private:
    std::unique_ptr<isorand_partial, void (*)(isorand_partial *)> handle_{nullptr, isorand_partial_free};
};

}  // namespace isorand

#endif
