#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "settings/sources.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

using Json = nlohmann::json;

/// 16.0 becomes "16", as an MPI hint needs it.
std::string scalar_text(const Json& value) {
    if (value.is_string()) {
        return value.get<std::string>();
    }
    return value.is_number_float() ? fmt::to_string(value.get<double>()) : value.dump();
}

/// Turns the parser's events into entries. The stream's position at each key gives its line.
class JsonCollector {
public:
    JsonCollector(const std::string& text, const std::string& name)
        : text_(text), name_(name), stream_(text) {}

    Entries collect() {
        try {
            const Json::parser_callback_t on_event = [this](int, Json::parse_event_t event, Json& parsed) {
                handle(event, parsed);
                return true;
            };
            if (!Json::parse(stream_, on_event, true, true).is_object()) {
                fail(ErrorCode::settings, "{}:1: the settings must be one JSON object", name_);
            }
        } catch (const Json::exception& error) {
            const std::string_view message = error.what();
            const std::size_t colon = message.find(": ");
            fail(ErrorCode::settings, "{}: not valid JSON: {}", place(),
                 colon == std::string_view::npos ? message : message.substr(colon + 2));
        }
        return std::move(entries_);
    }

private:
    std::string place() {
        const auto read =
            static_cast<std::size_t>(stream_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in));
        const std::string_view fresh = std::string_view(text_).substr(counted_, read - counted_);
        line_ += std::count(fresh.begin(), fresh.end(), '\n');
        counted_ = read;
        return fmt::format("{}:{}", name_, line_);
    }

    void add(std::optional<std::string> value) {
        if (!path_.empty()) {
            entries_.push_back({path_, std::move(value), key_place_});
        }
    }

    void handle(Json::parse_event_t event, const Json& parsed) {
        using Event = Json::parse_event_t;
        constexpr std::size_t deepest = 8;
        const bool opens = event == Event::object_start || event == Event::array_start;
        if ((opens && (list_ || path_.size() > deepest)) || (event == Event::value && parsed.is_null())) {
            fail(ErrorCode::settings, "{}: \"{}\" must be text, a number, true, false or a list of numbers",
                 place(), fmt::join(path_, "."));
        }
        if (event == Event::object_start) {
            path_.emplace_back();
        } else if (event == Event::key) {
            path_.back() = parsed.get<std::string>();
            key_place_ = place();
        } else if (event == Event::object_end) {
            path_.pop_back();
            if (parsed.empty()) {
                add(std::nullopt);
            }
        } else if (event == Event::array_start) {
            list_.emplace();
        } else if (event == Event::array_end) {
            add(fmt::format("[{}]", fmt::join(*list_, ", ")));
            list_.reset();
        } else {
            std::string value = scalar_text(parsed);
            list_ ? list_->push_back(std::move(value)) : add(std::move(value));
        }
    }

    const std::string& text_;
    const std::string& name_;
    std::istringstream stream_;
    std::size_t counted_ = 0;
    std::ptrdiff_t line_ = 1;
    std::string key_place_;
    std::vector<std::string> path_;
    std::optional<std::vector<std::string>> list_;
    Entries entries_;
};

}  // namespace

Entries read_json(const std::string& text, const std::string& name) {
    return JsonCollector(text, name).collect();
}

}  // namespace slabio::detail
