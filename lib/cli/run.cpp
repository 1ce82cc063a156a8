// slabio run.
#include <elf.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "cli/commands.hpp"
#include "cli/printing.hpp"
#include "interpose/stub/first_rank.h"
#include "support/fail.hpp"

namespace slabio::cli {
namespace {

namespace fs = std::filesystem;
using detail::fail;

fs::path stub_path() {
    const fs::path prefix = fs::read_symlink("/proc/self/exe").parent_path();
    for (const char* folder : {SLABIO_LIBDIR_FROM_BINDIR, "../lib"}) {
        if (const fs::path stub = prefix / folder / "libslabio_run.so"; fs::exists(stub)) {
            return fs::canonical(stub);
        }
    }
    fail(ErrorCode::unsupported,
         "this slabio has no libslabio_run.so; it is built with the back ends for NetCDF-4 and CDF-5");
}

/// As execvp finds it.
fs::path find_program(const std::string& name) {
    const char* const folders = std::getenv("PATH");
    std::istringstream list(folders != nullptr && name.find('/') == std::string::npos ? folders : "");
    for (std::string folder; std::getline(list, folder, ':');) {
        if (fs::path path = fs::path(folder) / name; ::access(path.c_str(), X_OK) == 0) {
            return path;
        }
    }
    return name;
}

/// Whether it has no dynamic loader, or a copy of NetCDF or PnetCDF in itself.
bool is_static(const fs::path& program) {
    std::ifstream file(program, std::ios::binary);
    const auto read = [&](auto& value) {
        return !file.read(reinterpret_cast<char*>(&value), sizeof value).fail();
    };
    ElfW(Ehdr) header{};
    if (!read(header) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) {
        return false;
    }
    file.seekg(static_cast<std::streamoff>(header.e_phoff));
    std::vector<ElfW(Phdr)> segments(header.e_phnum);
    std::ranges::for_each(segments, read);
    std::string constants;
    for (const ElfW(Phdr) & segment : segments) {
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) == 0) {
            std::string bytes(std::min<std::size_t>(segment.p_filesz, fs::file_size(program)), 0);
            file.seekg(static_cast<std::streamoff>(segment.p_offset)).read(bytes.data(), std::ssize(bytes));
            constants += bytes;
        }
    }
    // One of their messages, in two parts so that this program does not have it; and a shared library's name.
    const auto has = [&](const std::string& text) { return constants.find(text) != std::string::npos; };
    return std::ranges::count(segments, PT_INTERP, &ElfW(Phdr)::p_type) == 0 ||
           (has(fmt::format("{}: Not a valid ID", "NetCDF")) && !has("netcdf.so"));
}

}  // namespace

int run(RunOptions options) {
    const std::string stub = stub_path();
    if (stub.find_first_of(": ") != std::string::npos) {
        fail(ErrorCode::unsupported,
             "{} cannot be preloaded, since its path has a space or a colon; install slabio elsewhere", stub);
    }
    if (is_first_rank() && is_static(find_program(options.command.at(0)))) {
        say("{} is linked statically, or its NetCDF or PnetCDF is, so it runs without slabio; link it with "
            "shared libraries",
            options.command[0]);
    }
    const char* const others = std::getenv("LD_PRELOAD");
    ::setenv("LD_PRELOAD", (others != nullptr && *others != 0 ? others + (":" + stub) : stub).c_str(), 1);
    ::setenv("SLABIO_RUN",
             fmt::format("{} {}", options.strict ? "strict" : "", options.report ? "report" : "").c_str(), 1);
    std::vector<char*> arguments;
    for (std::string& each : options.command) {
        arguments.push_back(each.data());
    }
    arguments.push_back(nullptr);
    ::execvp(arguments[0], arguments.data());
    const int error = errno;
    say("cannot run {}: {}", options.command[0], std::strerror(error));
    return error == ENOENT ? 127 : 126;  // as a shell
}

}  // namespace slabio::cli
