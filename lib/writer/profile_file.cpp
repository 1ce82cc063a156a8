#include "writer/profile_file.hpp"

#include <unistd.h>

#include <nlohmann/json.hpp>

#include "journal/journal.hpp"
#include "support/fail.hpp"
#include "support/paths.hpp"
#include "support/posix_file.hpp"

namespace slabio::detail {
namespace {

nlohmann::ordered_json profile_as_json(const Profile& profile, int rank) {
    using Object = nlohmann::ordered_json;
    // In the order of the enumeration.
    constexpr std::array activities{"statistics", "checksums", "packing",  "download", "exchange",
                                    "writing",    "sync",      "metadata", "waiting",  "other"};
    Object seconds;
    double total = 0;
    for (std::size_t i = 0; i < activities.size(); ++i) {
        const double own = profile.seconds(static_cast<Activity>(i));
        seconds[activities.at(i)] = own;
        total += own;
    }
    seconds["total"] = total;
    seconds["program"] = profile.seconds(Activity::program);

    const auto in_seconds = [](std::uint64_t nanoseconds) { return static_cast<double>(nanoseconds) / 1e9; };
    const Counts& counts = profile.counts;
    const auto route = [](const Count& count) {
        return Object{{"fragments", count.times}, {"bytes", count.bytes}};
    };
    return {{"rank", rank},
            {"bytes",
             {{"put", counts.puts.bytes},
              {"from_device", counts.from_device.bytes},
              {"scanned", counts.scans.bytes},
              {"copied", counts.copies.bytes},
              {"logged", counts.logged.bytes},
              {"sent", counts.sends.bytes},
              {"received", counts.receives.bytes},
              {"read_back", profile.io.read_back.load()},
              {"written", profile.io.written.load()}}},
            {"blocks", counts.puts.times},
            {"copies", counts.copies.times},
            {"messages", counts.sends.times},
            {"write_calls", profile.io.write_calls.load()},
            {"syncs", profile.io.syncs.load()},
            {"routes", {{"own", route(counts.own)}, {"exchange", route(counts.exchanged)}}},
            {"seconds", seconds},
            {"background_seconds",
             {{"compressing", in_seconds(profile.io.compressing)},
              {"writing", in_seconds(profile.io.writing)},
              {"committing", in_seconds(profile.io.committing)}}}};
}

}  // namespace

std::filesystem::path profile_path(std::string setting, const std::filesystem::path& data) {
    constexpr std::string_view placeholder = "{file}";
    if (const std::size_t place = setting.find(placeholder); place != std::string::npos) {
        setting.replace(place, placeholder.size(), data.filename().string());
    }
    try {
        std::filesystem::path path = real_path(setting);
        for (const auto& own : {real_path(data), journal_path(real_path(data))}) {
            if (std::error_code absent; path == own || std::filesystem::equivalent(path, own, absent)) {
                fail(ErrorCode::settings, "it would replace {}", own.string());
            }
        }
        const std::filesystem::path needed = file_exists(path) ? path : path.parent_path() / ".";
        if (access(needed.c_str(), W_OK) != 0) {
            fail(ErrorCode::settings, "cannot write there: {}", std::generic_category().message(errno));
        }
        return path;
    } catch (const std::exception& error) {
        fail(ErrorCode::settings, "profile.path is \"{}\": {}", setting, error.what());
    }
}

void write_profile(const Communicator& comm, const Profile& profile, const std::filesystem::path& path,
                   const std::string& data) {
    const std::string own = (comm.is_root() ? "\n" : ",\n") + profile_as_json(profile, comm.rank()).dump();
    const Bytes all = comm.gather(bytes_of(own));
    if (comm.is_root()) {
        const auto name = nlohmann::json(data).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
        const std::string text = fmt::format("{{\"file\":{},\"ranks\":[{}\n]}}\n", name, text_of(all));
        PosixFile file(path, PosixFile::Access::write_or_create);
        file.resize(0);
        file.write(0, bytes_of(text));
    }
}

}  // namespace slabio::detail
