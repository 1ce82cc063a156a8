#include "combine/combiner.hpp"

#include <algorithm>
#include <bit>

#include "comm/mpi_call.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

/// With or without a sign, the bits are the same.
template <std::unsigned_integral T>
const AnyOperation::Function& wrapping_sum() {
    static constexpr auto add = [](T left, T right) { return static_cast<T>(left + right); };
    static const AnyOperation sum = operation_on<T>(add);
    return sum.function;
}

}  // namespace

Combiner::Combiner(const AnyOperation& op, Type type, std::size_t bytes, Gpus& gpus)
    : op_(op),
      function_(&op.function),
      type_(type),
      bytes_(bytes),
      gpus_(gpus),
      element_bytes_(op.builtin ? size_of(type) : op.element_bytes),
      alignment_(op.builtin ? size_of(part_type(type)) : op.alignment) {
    if (op.builtin) {
        builtin_ = mpi_operation(*op.builtin, type);
        if (builtin_->most_bytes < combining_bytes) {
            builtin_.reset();
            function_ = size_of(type) == 1 ? &wrapping_sum<std::uint8_t>() : &wrapping_sum<std::uint16_t>();
        }
    } else if (!op.function) {
        fail(ErrorCode::invalid_argument, "the operation has no function");
    }
    if (element_bytes_ == 0 || element_bytes_ > gibibyte || element_bytes_ % size_of(type) != 0 ||
        bytes % element_bytes_ != 0) {
        fail(ErrorCode::invalid_argument,
             "the operation takes elements of {} bytes, but the values are {} of {}", element_bytes_,
             bytes / size_of(type), to_string(type));
    }
    if (!std::has_single_bit(alignment_) || alignment_ > cache_line_bytes ||
        element_bytes_ % alignment_ != 0) {
        fail(ErrorCode::unsupported, "elements of {} bytes cannot be aligned to {}; the most is {}",
             element_bytes_, alignment_, cache_line_bytes);
    }
    stretch_bytes_ =
        std::max<std::size_t>(1, std::min(bytes, combining_bytes) / element_bytes_) * element_bytes_;
    scratch_ = std::exchange(spare(), {});
    buffers_ = scratch_.get(2 * round_up(stretch_bytes_, cache_line_bytes));
}

Combiner::~Combiner() {
    if (stretch_bytes_ <= combining_bytes) {
        spare() = std::move(scratch_);
    }
}

Scratch& Combiner::spare() {
    thread_local Scratch kept;
    return kept;
}

std::string Combiner::in_words() const {
    const std::string element = element_bytes_ == size_of(type_) ? std::string(to_string(type_))
                                                                 : fmt::format("{} bytes", element_bytes_);
    return fmt::format("{} elements of {} with {}", bytes_ / element_bytes_, element,
                       op_.builtin ? builtin_names.at(static_cast<std::size_t>(*op_.builtin))
                                   : "an operation of the program's");
}

std::optional<Operand<std::byte>> Combiner::as_it_lies(const Input& values) const {
    const auto rows = values.device ? std::nullopt : evenly_spaced(values.memory, element_bytes_);
    const auto each = static_cast<std::ptrdiff_t>(element_bytes_);
    if (!rows || rows->address % static_cast<std::intptr_t>(alignment_) != 0 || rows->stride % each != 0 ||
        rows->stride == 0 || (builtin_ && rows->stride != each)) {
        return std::nullopt;
    }
    return Operand<std::byte>{place_of_byte(values.memory, 0), rows->stride / each, rows->count};
}

std::byte* Combiner::place_of(const Input& values) const {
    const auto operand = as_it_lies(values);
    return operand && operand->stride == 1 ? operand->first : nullptr;
}

std::byte* Combiner::packed(const Input& values, std::byte* room) const {
    if (std::byte* place = place_of(values)) {
        return place;
    }
    values.pack(room, gpus_);
    return room;
}

void Combiner::combine(const Input& left, std::byte* left_room, const Memory& right,
                       std::byte* right_room) const {
    const std::size_t count = right.bytes / element_bytes_;
    const auto operand_of = [&](const Input& values, std::byte* room) {
        const auto operand = as_it_lies(values);
        return operand ? *operand : Operand<std::byte>{packed(values, room), 1, count};
    };
    const Operand<std::byte> a = operand_of(left, left_room);
    const Operand<std::byte> b = operand_of({right}, right_room);
    if (builtin_) {
        check_mpi(
            MPI_Reduce_local(a.first, b.first, static_cast<int>(count), builtin_->datatype, builtin_->op));
    } else {
        try {
            (*function_)(a.first, a.stride, b.first, b.stride, count);
        } catch (const Error&) {
            throw current_error("the operation failed");
        } catch (const std::exception& error) {
            fail(ErrorCode::invalid_argument, "the operation failed: {}", error.what());
        } catch (...) {
            fail(ErrorCode::invalid_argument, "the operation threw an exception of an unknown type");
        }
    }
    if (b.first != place_of_byte(right, 0)) {
        scatter(b.first, right);
    }
}

void combine_all(const Combiner& combiner, const Input& left, const Memory& right) {
    for (std::size_t done = 0; done < right.bytes; done += combiner.stretch_bytes()) {
        const std::size_t size = std::min(combiner.stretch_bytes(), right.bytes - done);
        combiner.combine(left.part(done, size), combiner.buffer(0), slice(right, done, size),
                         combiner.buffer(1));
    }
}

}  // namespace slabio::detail
