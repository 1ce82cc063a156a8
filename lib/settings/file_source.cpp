#include <cerrno>
#include <fstream>
#include <nlohmann/json.hpp>
#include <system_error>

#include "settings/sources.hpp"
#include "support/arithmetic.hpp"
#include "support/fail.hpp"
#include "support/spelling.hpp"

namespace slabio::detail {
namespace {

constexpr std::size_t size_limit = mebibyte;

/// A stream, not a `PosixFile`, so that a pipe such as `<(generate)` works too.
std::string read_whole(const std::filesystem::path& path) {
    std::ifstream stream(path, std::ios::binary);
    std::string bytes(size_limit + 1, '\0');
    if (!stream.is_open() || stream.read(bytes.data(), size_limit + 1).bad()) {
        const std::string cause = std::generic_category().message(errno);
        fail(ErrorCode::settings, "{}: cannot read the settings file: {}", path.string(), cause);
    }
    bytes.resize(static_cast<std::size_t>(stream.gcount()));
    if (bytes.size() > size_limit) {
        fail(ErrorCode::settings, "{}: a settings file may have 1 MiB at most", path.string());
    }
    return bytes;
}

bool is_utf8(const std::string& bytes) {
    try {
        return !nlohmann::json(bytes).dump().empty();
    } catch (const nlohmann::json::type_error&) {
        return false;
    }
}

void replace_all(std::string& text, std::string_view from, std::string_view to) {
    std::string result;
    std::size_t done = 0;
    for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, done)) {
        result.append(text, done, at - done).append(to);
        done = at + from.size();
    }
    text = result.append(text, done);
}

/// With no byte order mark, and plain line feeds.
std::string normalised(std::string text, const std::string& name) {
    if (!is_utf8(text) || text.find('\0') != std::string::npos) {
        fail(ErrorCode::settings, "{}: the settings file is not UTF-8 text; save it as UTF-8", name);
    }
    replace_all(text, "\xEF\xBB\xBF", "");
    replace_all(text, "\xC2\xA0", " ");  // the no-break space of text pasted from a web page
    replace_all(text, "\r\n", "\n");
    replace_all(text, "\r", "\n");
    return text;
}

}  // namespace

Entries read_settings_file(const std::filesystem::path& path) {
    const std::string name = path.string();
    const std::string text = normalised(read_whole(path), name);
    const std::string_view content = trimmed(text);
    const bool json = content.starts_with('{') || (!content.empty() && lower_case(name).ends_with(".json"));
    return json ? read_json(text, name) : read_toml(text, name);
}

}  // namespace slabio::detail
