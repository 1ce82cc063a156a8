#include "pieces/widen.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <span>

#include "support/visit_type.hpp"

namespace slabio::detail {
namespace {

template <class To, class From>
constexpr bool is_wider = std::numeric_limits<To>::digits > std::numeric_limits<From>::digits &&
                          sizeof(To) > sizeof(From) &&
                          (std::is_signed_v<To> ||
                           !std::is_signed_v<From>)&&(std::is_floating_point_v<To> ||
                                                      !std::is_floating_point_v<From>);

template <class To, class From>
void widen(const std::byte* values, const Memory& memory) {
    std::array<To, 2048> wide{};  // an even number, so that no complex number is cut
    for (std::size_t done = 0; done < memory.bytes; done += sizeof wide) {
        const std::size_t bytes = std::min(sizeof wide, memory.bytes - done);
        for (std::size_t i = 0; i < bytes / sizeof(To); ++i, values += sizeof(From)) {
            // NOLINTNEXTLINE(bugprone-signed-char-misuse,cert-str34-c): these bytes are numbers
            wide[i] = static_cast<To>(load<From>(values));
        }
        scatter(std::as_bytes(std::span(wide)).data(), slice(memory, done, bytes));
    }
}

}  // namespace

bool holds_all_of(Type to, Type from) {
    if (to == from || to == Type::character || from == Type::character ||
        is_complex(to) != is_complex(from)) {
        return to == from;
    }
    return visit_part(to, [&]<class To>(To) {
        return visit_part(from, []<class From>(From) { return is_wider<To, From>; });
    });
}

void scatter_widened(const std::byte* values, Type from, const Memory& memory, Type to) {
    if (from == to) {
        scatter(values, memory);
        return;
    }
    visit_part(to, [&]<class To>(To) {
        visit_part(from, [&]<class From>(From) {
            if constexpr (is_wider<To, From>) {
                widen<To, From>(values, memory);
            }
        });
    });
}

}  // namespace slabio::detail
