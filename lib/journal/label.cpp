#include "journal/label.hpp"

#include <algorithm>
#include <array>
#include <random>
#include <sstream>

#include "support/fail.hpp"

namespace slabio::detail {
namespace {

/// In the order of `FileState`.
constexpr std::array<std::string_view, 3> state_names{"complete", "partial", "open"};

}  // namespace

std::uint64_t random_id() {
    std::random_device device;
    return std::uniform_int_distribution<std::uint64_t>()(device);
}

std::string to_text(const Label& label) {
    return fmt::format("slabio {} {:016x} {:8}", label.version, label.id,
                       state_names.at(static_cast<std::size_t>(label.state)));
}

std::optional<Label> parse_label(const std::string& text) {
    std::istringstream words(text);
    words.imbue(std::locale::classic());
    std::string name;
    unsigned version = 0;
    words >> name >> version;
    if (version > format_version) {
        fail(ErrorCode::unsupported,
             "its records have format version {}, and this slabio reads up to {}: upgrade it", version,
             format_version);
    }
    Label label;
    std::string state;
    words >> std::hex >> label.id >> state;
    const auto* known = std::find(state_names.begin(), state_names.end(), state);
    if (name != "slabio" || version == 0 || known == state_names.end()) {
        return std::nullopt;
    }
    label.state = static_cast<FileState>(known - state_names.begin());
    label.version = version;
    return label;
}

}  // namespace slabio::detail
