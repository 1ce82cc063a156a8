#include "journal/lock_file.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <fstream>
#include <iomanip>
#include <sstream>

#include "support/arithmetic.hpp"
#include "support/spelling.hpp"

namespace slabio::detail {
namespace {

constexpr std::size_t line_bytes = page_bytes;
/// A client writes whole pages back, which on some machines are this large. The holder's line and the sign of
/// life have one each, so that a late sign cannot undo a new holder's line.
constexpr std::size_t line_distance = 64 * kibibyte;

void write_line(PosixFile& file, std::size_t number, const std::string& text) {
    file.write(number * line_distance, bytes_of(fmt::format("{:<{}}\n", text, line_bytes - 1)));
    file.sync();
}

std::istringstream read_line(const PosixFile& file, std::size_t number) {
    std::istringstream line(text_of(file.read(number * line_distance, line_bytes)));
    line.imbue(std::locale::classic());
    return line;
}

std::string time_in_words(std::time_t time) {
    return fmt::format("{:%F %T} UTC", fmt::gmtime(time));
}

}  // namespace

LockHolder LockHolder::this_process(std::uint64_t token, double timeout) {
    utsname machine{};
    ::uname(&machine);
    std::string boot;
    std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
    std::error_code ignored;
    const std::string numbers = std::filesystem::read_symlink("/proc/self/ns/pid", ignored);
    return {token,          timeout,    static_cast<const char*>(machine.nodename),
            boot + numbers, ::getpid(), std::time(nullptr)};
}

LockHolder LockHolder::read(const PosixFile& file) {
    file.refresh();
    const PosixFile opened = file.reopened(PosixFile::Access::read);
    LockHolder holder;
    std::istringstream first = read_line(opened, 0);
    std::string word;
    first >> word >> holder.token >> word >> holder.timeout >> word >> std::quoted(holder.host) >> word >>
        std::quoted(holder.process_space) >> word >> holder.process >> word >> holder.since;
    constexpr std::time_t latest = std::time_t{1} << 37U;  // in the seventh millennium
    if (!first || holder.timeout < 0 || holder.timeout > 1e9 || holder.since < 0 || holder.since > latest) {
        holder = {};
    }
    std::istringstream second = read_line(opened, 1);
    second >> word >> holder.signs >> word >> holder.last_heard;
    holder.last_heard = std::clamp(holder.last_heard, holder.since, latest);
    return holder;
}

void LockHolder::write(PosixFile& file) const {
    file.resize(2 * PosixFile::small_file_bytes);  // so that a look at it is cheap
    write_line(file, 0,
               fmt::format(R"(token {} timeout {} host "{}" space "{}" process {} since {})", token, timeout,
                           host, process_space, process, since));
}

void LockHolder::give_sign_of_life(PosixFile& file) {
    write_line(file, 1, fmt::format("sign {} at {}", ++signs, last_heard = std::time(nullptr)));
}

bool LockHolder::has_exited() const {
    const LockHolder here = this_process(0, 0);
    return process > 0 && host == here.host && process_space == here.process_space &&
           ::kill(process, 0) != 0 && errno == ESRCH;
}

std::string LockHolder::in_words() const {
    if (token == 0) {
        return "a process that has not left its name";
    }
    return fmt::format("process {} on {}, which locked it at {} and was last heard of at {}", process,
                       printable(host), time_in_words(since), time_in_words(last_heard));
}

}  // namespace slabio::detail
