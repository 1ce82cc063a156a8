#include "pieces/conversion.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <limits>
#include <utility>

#include "schema/fill_value.hpp"
#include "schema/names.hpp"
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

/// Of a number that is packed, or becomes an integer.
template <class To>
To packed_number(double value, const Conversion& how, bool& fits) {
    const double packed = (value - how.add_offset) / how.scale_factor;
    if constexpr (std::is_integral_v<To>) {
        using Limits = std::numeric_limits<To>;
        constexpr double end = 2.0 * static_cast<double>(To{1} << (Limits::digits - 1));
        const double whole = rounded_for<To>(packed);
        fits = whole >= static_cast<double>(Limits::min()) && whole < end;
        return static_cast<To>(fits ? whole : 0);
    } else {
        const auto result = static_cast<To>(packed);
        fits = !std::isinf(result) || std::isinf(value);
        return result;
    }
}

template <class To, class From>
bool pack_numbers(const std::byte* from, std::byte* to, std::size_t count, const Conversion& given) {
    const Conversion how{given.from, given.to, given.scale_factor,
                         given.add_offset};  // which `to` cannot alias
    const bool takes_nan = given.nan.has_value();
    const To nan = takes_nan ? load<To>(given.nan->data()) : To();
    unsigned misfits = 0;
    for (std::size_t i = 0; i < count; ++i) {
        const auto value = static_cast<double>(load<From>(from + i * sizeof(From)));
        bool fits = true;
        const To packed = packed_number<To>(value, how, fits);
        const To result = fits ? packed : nan;
        std::memcpy(to + i * sizeof(To), &result, sizeof result);
        misfits |= fits || (takes_nan && std::isnan(value)) ? 0U : 1U;
    }
    // Only a NaN may end up masked, or the very number that is masked, where nothing is scaled.
    const bool scales = how.scales();
    for (std::size_t each = 0; given.masking && each < given.masking->values.size(); ++each) {
        const auto masked = load<To>(given.masking->values[each].bytes().data());
        const double meant = scales ? std::numeric_limits<double>::quiet_NaN() : static_cast<double>(masked);
        for (std::size_t i = 0; i < count; ++i) {
            const auto value = static_cast<double>(load<From>(from + i * sizeof(From)));
            misfits |=
                load<To>(to + i * sizeof(To)) == masked && !std::isnan(value) && value != meant ? 1U : 0U;
        }
    }
    return misfits == 0;
}

/// Of one batch of stored numbers.
template <class Stored>
std::array<std::uint8_t, batch_numbers> masked_among(const std::byte* numbers, std::size_t count,
                                                     const Masking& masking) {
    std::array<std::uint8_t, batch_numbers> flags{};
    const auto mark = [&](const AttributeValue& value, auto compare) {
        const auto other = load<Stored>(value.bytes().data());
        for (std::size_t i = 0; i < count; ++i) {
            flags[i] = compare(load<Stored>(numbers + i * sizeof(Stored)), other) ? 1 : flags[i];
        }
    };
    for (const AttributeValue& value : masking.values) {
        mark(value, std::equal_to());
    }
    if (masking.valid_min) {
        mark(*masking.valid_min, std::less());
    }
    if (masking.valid_max) {
        mark(*masking.valid_max, std::greater());
    }
    return flags;
}

/// An integer fits only if it would be packed to the same stored number again.
template <class Own, class Stored>
bool unpack_numbers(const std::byte* from, std::byte* to, std::size_t count, const Conversion& given) {
    const auto is_masked = masked_among<Stored>(from, count, *given.masking);
    const Conversion how{given.from, given.to, given.scale_factor,
                         given.add_offset};  // which `to` cannot alias
    const Conversion unscaled{how.from, how.to};
    unsigned misfits = 0;
    for (std::size_t i = 0; i < count; ++i) {
        const auto stored = load<Stored>(from + i * sizeof(Stored));
        const double value = is_masked[i] != 0
                                 ? std::numeric_limits<double>::quiet_NaN()
                                 : static_cast<double>(stored) * how.scale_factor + how.add_offset;
        bool fits = true;
        const Own result = packed_number<Own>(value, unscaled, fits);
        if constexpr (std::is_integral_v<Own>) {
            fits = fits && packed_number<Stored>(static_cast<double>(result), how, fits) == stored && fits;
        }
        std::memcpy(to + i * sizeof(Own), &result, sizeof result);
        misfits |= fits ? 0U : 1U;
    }
    return misfits == 0;
}

template <class To, class From>
bool cast_numbers(const std::byte* from, std::byte* to, std::size_t count, const Conversion& how) {
    const bool takes_truths = how.takes_truths;
    unsigned misfits = 0;
    for (std::size_t i = 0; i < count; ++i) {
        const auto value = load<From>(from + i * sizeof(From));
        // NOLINTNEXTLINE(bugprone-signed-char-misuse,cert-str34-c): these bytes are numbers
        auto result = static_cast<To>(value);
        if constexpr (std::is_integral_v<To>) {
            result = takes_truths ? static_cast<To>(value != 0) : result;
            misfits |= takes_truths || std::in_range<To>(value) ? 0U : 1U;
        } else if constexpr (std::is_floating_point_v<From>) {
            misfits |= !std::isinf(result) || std::isinf(value) ? 0U : 1U;
        }
        std::memcpy(to + i * sizeof(To), &result, sizeof result);
    }
    return misfits == 0;
}

/// From memory to the file.
Kernel kernel_for(const Conversion& how) {
    return visit_part(how.to, [&]<class To>(To) {
        return visit_part(how.from, [&]<class From>(From) -> Kernel {
            if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
                return pack_numbers<To, From>;
            } else {
                return how.scales() ? pack_numbers<To, From> : cast_numbers<To, From>;
            }
        });
    });
}

/// From the file to memory. False if a number does not fit.
bool convert_back(const std::byte* from, std::byte* to, std::size_t count, const Conversion& how) {
    if (!how.masking) {
        const Conversion back{how.to, how.from};
        return kernel_for(back)(from, to, count, back);
    }
    return visit_part(how.from, [&]<class Own>(Own) {
        return visit_part(
            how.to, [&]<class Stored>(Stored) { return unpack_numbers<Own, Stored>(from, to, count, how); });
    });
}

/// A masked number, if the variable has one. Those in attributes come first, since xarray knows no default.
std::optional<AttributeValue> stand_in_for_nan(const VariableDefinition& variable, Type stored,
                                               const Masking& masking) {
    if (masking.missing_values > 0 && variable.fill_value() == nullptr) {
        return masking.values[masking.values.size() - masking.missing_values];
    }
    const AttributeValue fill = masking.values.empty() ? fill_or_default(variable) : masking.values[0];
    const bool is_masked = visit_part(
        stored, [&]<class T>(T) { return masked_among<T>(fill.bytes().data(), 1, masking)[0] != 0; });
    return is_masked ? std::optional(fill) : std::nullopt;
}

/// " with scale_factor 0.5 and add_offset 0", or nothing.
std::string packing_in_words(const Conversion& how) {
    return how.scales()
               ? fmt::format(" with scale_factor {} and add_offset {}", how.scale_factor, how.add_offset)
               : "";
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
          kernel_(kernel_for(how)),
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
            } else if (convert_back(packed.next, room.data(), count, how_)) {
                scatter(room.data(), own);
            } else {
                fail(ErrorCode::invalid_argument, "a value in the file is out of the range of {}{}{}",
                     to_string(how_.from), packing_in_words(how_),
                     how_.scales() && how_.from <= Type::uint64 ? ", or is masked, or no whole number" : "");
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
    const Number number = load_number(how.from, value);
    if (std::isnan(to_double(number))) {
        fail(ErrorCode::invalid_argument,
             "value number {} is a NaN, and the variable needs a fill value to store that in {}",
             spoken_index(element), to_string(how.to));
    }
    fail(ErrorCode::invalid_argument, "value number {} is {}, which is out of the range of {}{}{}",
         spoken_index(element), std::visit([](auto own) { return fmt::to_string(own); }, number),
         to_string(how.to), packing_in_words(how),
         how.masking && !how.masking->values.empty() ? ", without its fill value and missing_value" : "");
}

template <class To, class From>
constexpr bool is_wider = std::numeric_limits<To>::digits > std::numeric_limits<From>::digits &&
                          (std::is_signed_v<To> ||
                           !std::is_signed_v<From>)&&(std::is_floating_point_v<To> ||
                                                      !std::is_floating_point_v<From>);

}  // namespace

Type declared_type(const VariableDefinition& variable) {
    return is_declared_unsigned(variable) ? unsigned_type(variable.type) : variable.type;
}

Conversion conversion_for(Type type, const VariableDefinition& variable, ByteSpan own_fill) {
    const Type stored = part_type(declared_type(variable));
    Conversion conversion{type, is_complex(type) ? complex_of(stored) : stored};
    if (part_type(type) == stored) {
        return conversion;
    }
    if (const std::optional<Packing> packing = packing_of(variable)) {
        conversion.scale_factor = packing->scale_factor.value_or(1);
        conversion.add_offset = packing->add_offset.value_or(0);
    }
    if (!std::isnormal(conversion.scale_factor) || !std::isfinite(conversion.add_offset)) {
        fail(ErrorCode::invalid_argument, "nothing can be packed{}", packing_in_words(conversion));
    }
    if (conversion.scales() || (stored <= Type::uint64 && type > Type::uint64)) {
        conversion.masking = std::make_shared<Masking>(masking_of(variable, own_fill));
        if (const std::optional<AttributeValue> nan =
                stand_in_for_nan(variable, stored, *conversion.masking)) {
            std::ranges::copy(nan->bytes(), conversion.nan.emplace().begin());
        }
    }
    return conversion;
}

bool holds_all_of(Type to, Type from) {
    if (to == from || to == Type::character || !is_convertible(from, to)) {
        return to == from;
    }
    return visit_part(to, [&]<class To>(To) {
        return visit_part(from, []<class From>(From) { return is_wider<To, From>; });
    });
}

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
    if (!conversion.scales() && holds_all_of(conversion.to, conversion.from)) {
        return;
    }
    const Kernel kernel = kernel_for(conversion);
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
