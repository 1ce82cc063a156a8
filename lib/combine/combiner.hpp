#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include <slabio/operation.hpp>

#include "combine/operands.hpp"
#include "comm/builtin.hpp"
#include "support/arithmetic.hpp"
#include "support/scratch.hpp"

namespace slabio::detail {

/// Values are combined in stretches of this size, or one at a time if they are larger. There is room for two.
inline constexpr std::size_t combining_bytes = 512 * kibibyte;

/// An operation on the elements of one type, and the memory to apply it to `bytes` of them.
class Combiner {
public:
    /// Throws unless the three fit together. It refers to `op`.
    Combiner(const AnyOperation& op, Type type, std::size_t bytes, Gpus& gpus);
    ~Combiner();
    Combiner(const Combiner&) = delete;
    Combiner& operator=(const Combiner&) = delete;

    /// Nothing for an operation of the program's, or one that MPI would get wrong.
    [[nodiscard]] const std::optional<MpiOperation>& builtin() const { return builtin_; }
    [[nodiscard]] std::size_t element_bytes() const { return element_bytes_; }
    [[nodiscard]] std::size_t stretch_bytes() const { return stretch_bytes_; }
    /// "100 elements of float64 with sum"
    [[nodiscard]] std::string in_words() const;

    // The rest is for one stretch.

    /// Number 0 or 1, each with room for one.
    [[nodiscard]] std::byte* buffer(std::size_t number) const {
        return buffers_ + number * round_up(stretch_bytes_, cache_line_bytes);
    }
    /// Where the values are if they lie end to end in the host's memory, and are aligned; or else null.
    [[nodiscard]] std::byte* place_of(const Input& values) const;
    /// That place or, if there is none, `room` with a copy of them.
    std::byte* packed(const Input& values, std::byte* room) const;

    /// Sets `right` to `left ∘ right`. An operand that the operation cannot take as it lies goes through its
    /// room.
    void combine(const Input& left, std::byte* left_room, const Memory& right, std::byte* right_room) const;

private:
    /// That of this thread's last combiner: to fault fresh pages in costs a fifth of a small reduction.
    static Scratch& spare();

    [[nodiscard]] std::optional<Operand<std::byte>> as_it_lies(const Input& values) const;

    const AnyOperation& op_;
    const AnyOperation::Function* function_;  ///< that is called if there is no `builtin_`
    Type type_;
    std::size_t bytes_;
    Gpus& gpus_;
    std::optional<MpiOperation> builtin_;
    std::size_t element_bytes_;
    std::size_t alignment_;
    std::size_t stretch_bytes_ = 0;
    Scratch scratch_;
    std::byte* buffers_ = nullptr;
};

/// Sets each element of `right` to `left ∘ right`. They have the combiner's size.
void combine_all(const Combiner& combiner, const Input& left, const Memory& right);

}  // namespace slabio::detail
