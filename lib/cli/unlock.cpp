#include <fmt/format.h>

#include "cli/commands.hpp"
#include "journal/journal.hpp"
#include "support/fail.hpp"
#include "support/paths.hpp"
#include "support/spelling.hpp"

namespace slabio::cli {

void unlock(const std::string& file) {
    const auto holder = detail::at(file, [&] {
        const std::filesystem::path path = detail::real_path(file);
        if (!detail::file_exists(path) && !detail::file_exists(detail::lock_path(path))) {
            detail::fail(ErrorCode::not_found, "no such file");
        }
        return detail::unlock(path);
    });
    fmt::print("{}: {}\n", detail::printable(file),
               holder ? "cleared the lock of " + *holder : "it was not locked");
}

}  // namespace slabio::cli
