#include "cli/tune/output_file.hpp"

#include <unistd.h>

#include "support/fail.hpp"
#include "support/paths.hpp"
#include "support/posix_file.hpp"

namespace slabio::cli::tuning {
namespace {

using detail::PosixFile;

/// Writes `text` beside the file, and then puts it in the file's place or only removes it again.
void write_draft(const std::filesystem::path& path, const std::string& text, bool replaces) {
    const std::filesystem::path real = detail::real_path(path);
    const bool exists = detail::file_exists(real);
    if (exists) {
        const PosixFile writable(real, PosixFile::Access::write);  // A rename would not mind if it is not.
    }
    const std::filesystem::path draft = real.parent_path() / fmt::format(".slabio-settings-{}", ::getpid());
    std::error_code ignored;
    try {
        PosixFile file(draft, PosixFile::Access::write_or_create);
        file.write(0, detail::bytes_of(text));
        file.resize(text.size());
        if (exists) {
            std::filesystem::permissions(draft, std::filesystem::status(real).permissions(), ignored);
        }
        if (replaces) {
            file.sync();
            std::filesystem::rename(draft, real);
        }
    } catch (const std::exception&) {
        std::filesystem::remove(draft, ignored);
        throw;
    }
    std::filesystem::remove(draft, ignored);
}

}  // namespace

void check_can_replace(const std::filesystem::path& path) {
    detail::at(path.string(), [&] { write_draft(path, "\n", false); });
}

void replace_file(const std::filesystem::path& path, const std::string& text) {
    detail::at(path.string(), [&] { write_draft(path, text, true); });
}

}  // namespace slabio::cli::tuning
