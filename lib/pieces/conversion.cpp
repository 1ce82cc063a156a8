#include "pieces/conversion.hpp"

#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "support/fail.hpp"
#include "support/notation.hpp"
#include "support/visit_type.hpp"

namespace slabio::detail {
namespace {

/// Real numbers at a time. It is even, so that no complex number is cut.
constexpr std::size_t batch_numbers = 2048;
using BatchRoom = std::array<std::byte, batch_numbers * sizeof(double)>;

/// Converts `count` real numbers. False if any is out of range; its result is then of no use.
using Kernel = bool (*)(const std::byte* from, std::byte* to, std::size_t count, const Conversion& how);

/// To the nearest, and to even. Unlike the library's function, the sum is vectorised on every processor.
template <class Integer>
double rounded_for(double value) {
    constexpr double integers_only = 0x1.8p52;
    return sizeof(Integer) < 8 ? value + integers_only - integers_only : std::nearbyint(value);
}

template <class To, class From>
To converted_number(From value, const Conversion& how, To fill, bool& fits) {
    using Limits = std::numeric_limits<To>;
    if constexpr (std::is_integral_v<From> && std::is_integral_v<To>) {
        fits = how.takes_truths || std::in_range<To>(value);
        // NOLINTNEXTLINE(bugprone-signed-char-misuse,cert-str34-c): these bytes are numbers
        return how.takes_truths ? static_cast<To>(value != 0) : static_cast<To>(value);
    } else if constexpr (std::is_integral_v<To>) {
        const double packed =
            rounded_for<To>((static_cast<double>(value) - how.add_offset) / how.scale_factor);
        constexpr double end = 2.0 * static_cast<double>(To{1} << (Limits::digits - 1));
        const bool is_inside = packed >= static_cast<double>(Limits::min()) && packed < end;
        const auto result = static_cast<To>(is_inside ? packed : 0);
        fits = std::isnan(value) || (is_inside && !(how.reserves_fill && result == fill));
        return is_inside ? result : fill;
    } else if constexpr (std::is_floating_point_v<From>) {
        const auto result = static_cast<To>(value);
        fits = !std::isinf(result) || std::isinf(value);
        return result;
    } else {
        fits = true;
        return static_cast<To>(value);
    }
}

template <class To, class From>
bool convert_numbers(const std::byte* from, std::byte* to, std::size_t count, const Conversion& given) {
    const Conversion how = given;  // which `to` cannot alias
    const auto fill = load<To>(how.fill.data());
    unsigned misfits = 0;
    for (std::size_t i = 0; i < count; ++i) {
        bool fits = true;
        const To result = converted_number<To>(load<From>(from + i * sizeof(From)), how, fill, fits);
        std::memcpy(to + i * sizeof(To), &result, sizeof result);
        misfits |= fits ? 0U : 1U;
    }
    return misfits == 0;
}

template <class Float, class Integer>
bool unpack_numbers(const std::byte* from, std::byte* to, std::size_t count, const Conversion& how) {
    for (std::size_t i = 0; i < count; ++i) {
        const auto stored = load<Integer>(from + i * sizeof(Integer));
        const auto result =
            stored == load<Integer>(how.fill.data())
                ? std::numeric_limits<Float>::quiet_NaN()
                : static_cast<Float>(static_cast<double>(stored) * how.scale_factor + how.add_offset);
        std::memcpy(to + i * sizeof(Float), &result, sizeof result);
    }
    return true;
}

Kernel kernel_for(Type from, Type to) {
    return visit_part(to, [&]<class To>(To) {
        return visit_part(from, []<class From>(From) -> Kernel { return convert_numbers<To, From>; });
    });
}

/// From the file to memory.
Kernel kernel_back(const Conversion& how) {
    return visit_part(how.from, [&]<class Own>(Own) {
        return visit_part(how.to, []<class Stored>(Stored) -> Kernel {
            if constexpr (std::is_floating_point_v<Own> && std::is_integral_v<Stored>) {
                return unpack_numbers<Own, Stored>;
            } else {
                return convert_numbers<Own, Stored>;
            }
        });
    });
}

const std::byte* end_to_end(const Memory& values, BatchRoom& room) {
    const std::byte* place = contiguous(values);
    if (place == nullptr) {
        gather(values, room.data());
    }
    return place != nullptr ? place : room.data();
}

/// Only ever cut between numbers.
class Converted final : public Arrangement {
public:
    Converted(Memory values, const Conversion& how, std::shared_ptr<const void> owner)
        : values_(std::move(values)),
          how_(how),
          owner_(std::move(owner)),
          kernel_(kernel_for(how.from, how.to)),
          own_bytes_(size_of(part_type(how.from))),
          stored_bytes_(size_of(part_type(how.to))) {}

    void copy(std::intptr_t address, std::size_t from, std::size_t size, Packed& packed) const override {
        BatchRoom
            room;  // NOLINT(cppcoreguidelines-pro-type-member-init): zeros would cost as much as its use
        for (std::size_t done = 0; done < size; done += batch_numbers * stored_bytes_) {
            const std::size_t count = std::min(batch_numbers, (size - done) / stored_bytes_);
            const Memory own = shifted(under(from + done, count * stored_bytes_), address);
            if (packed.is_target) {
                kernel_(end_to_end(own, room), packed.next, count, how_);
                if (how_.rounding) {
                    how_.rounding->apply({packed.next, count * stored_bytes_});
                }
            } else if (kernel_back(how_)(
                           packed.next, room.data(), count,
                           {how_.to, how_.from, how_.scale_factor, how_.add_offset, how_.fill})) {
                scatter(room.data(), own);
            } else {
                fail(ErrorCode::invalid_argument, "a value in the file is out of the range of {}",
                     to_string(how_.from));
            }
            packed.next += count * stored_bytes_;
        }
    }

    [[nodiscard]] std::byte* find(std::intptr_t /*address*/, std::size_t /*from*/,
                                  std::size_t /*size*/) const override {
        return nullptr;
    }

    [[nodiscard]] std::optional<Memory> selected(const Memory& whole, std::size_t cell_bytes,
                                                 const Select& select) const override {
        const Memory own = shifted(under(whole.skip, whole.bytes), whole.address);
        return converted(select(own, cell_bytes / stored_bytes_ * own_bytes_), how_, owner_);
    }

private:
    /// The memory behind some of the converted bytes.
    [[nodiscard]] Memory under(std::size_t from, std::size_t size) const {
        return slice(values_, from / stored_bytes_ * own_bytes_, size / stored_bytes_ * own_bytes_);
    }

    Memory values_;
    Conversion how_;
    std::shared_ptr<const void> owner_;
    Kernel kernel_;
    std::size_t own_bytes_;
    std::size_t stored_bytes_;
};

[[noreturn]] void refuse_value(const std::byte* value, std::size_t element, const Conversion& how) {
    const bool is_packed = how.scale_factor != 1 || how.add_offset != 0;
    fail(ErrorCode::invalid_argument, "value number {} is {}, which is out of the range of {}{}{}",
         spoken_index(element),
         std::visit([](auto number) { return fmt::to_string(number); }, load_number(how.from, value)),
         to_string(how.to),
         is_packed ? fmt::format(" with scale_factor {} and add_offset {}", how.scale_factor, how.add_offset)
                   : "",
         how.reserves_fill ? ", without its fill value" : "");
}

}  // namespace

bool is_convertible(Type from, Type to) {
    return (from == Type::character) == (to == Type::character) && is_complex(from) == is_complex(to);
}

Memory converted(const Memory& values, const Conversion& conversion, std::shared_ptr<const void> owner) {
    if (values.bytes == 0) {
        return {};
    }
    return {0, values.bytes / size_of(conversion.from) * size_of(conversion.to),
            std::make_shared<Converted>(values, conversion, std::move(owner))};
}

void check_range(const Memory& values, const Conversion& conversion) {
    const Kernel kernel = kernel_for(conversion.from, conversion.to);
    const std::size_t bytes = size_of(part_type(conversion.from));
    std::array<BatchRoom, 2> rooms;  // NOLINT(cppcoreguidelines-pro-type-member-init): as above
    for (std::size_t done = 0; done < values.bytes; done += batch_numbers * bytes) {
        const Memory batch = slice(values, done, std::min(batch_numbers * bytes, values.bytes - done));
        const std::byte* numbers = end_to_end(batch, rooms[0]);
        if (kernel(numbers, rooms[1].data(), batch.bytes / bytes, conversion)) {
            continue;
        }
        std::size_t offset = 0;
        while (kernel(numbers + offset, rooms[1].data(), 1, conversion)) {
            offset += bytes;
        }
        refuse_value(numbers + offset, (done + offset) / size_of(conversion.from), conversion);
    }
}

}  // namespace slabio::detail
