#include <iconv.h>

#include <cerrno>
#include <fstream>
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

std::optional<std::string> to_utf8(std::string bytes, const char* encoding) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if (reinterpret_cast<std::intptr_t>(converter) == -1) {
        return std::nullopt;
    }
    std::string text(3 * bytes.size(), '\0');
    char* in = bytes.data();
    char* out = text.data();
    std::size_t in_left = bytes.size();
    std::size_t out_left = text.size();
    const bool converted = iconv(converter, &in, &in_left, &out, &out_left) != SIZE_MAX;
    iconv_close(converter);
    text.resize(text.size() - out_left);
    return converted ? std::optional(text) : std::nullopt;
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

/// UTF-8 with no byte order mark and plain line feeds.
std::string normalised(const std::string& bytes, const std::string& name) {
    const bool wide = bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
    std::optional<std::string> text = to_utf8(bytes, wide ? "UTF-16" : "UTF-8");
    if (!text && !wide) {
        text = to_utf8(bytes, "WINDOWS-1252");
    }
    if (!text || text->find('\0') != std::string::npos) {
        fail(ErrorCode::settings, "{}: the settings file is not text; save it as UTF-8", name);
    }
    replace_all(*text, "\xEF\xBB\xBF", "");
    replace_all(*text, "\xC2\xA0", " ");  // the no-break space of text pasted from a web page
    replace_all(*text, "\r\n", "\n");
    replace_all(*text, "\r", "\n");
    return *text;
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
