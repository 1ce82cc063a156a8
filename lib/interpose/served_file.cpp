#include "interpose/served_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

namespace slabio::interpose {
namespace {

namespace fs = std::filesystem;

/// Runs `work`. What slabio refuses becomes a `Lack`; what fails stays an error.
template <class Work>
void or_lack(const Work& work) {
    try {
        work();
    } catch (const Error& error) {
        const ErrorCode code = error.code();
        if (code == ErrorCode::invalid_argument || code == ErrorCode::unsupported ||
            code == ErrorCode::schema_mismatch || code == ErrorCode::bad_file) {
            throw Lack(error.what());
        }
        throw;
    }
}

/// The journal lies beside the file that a link leads to, and the program may change its directory.
fs::path resolved(const char* path) {
    std::error_code error;
    const fs::path real = fs::weakly_canonical(fs::absolute(path), error);
    return error ? fs::absolute(path) : real;
}

bool has_journal(const fs::path& path) {
    return ::access((path.string() + ".slabio-journal").c_str(), F_OK) == 0;
}

/// A killed or running job's file stays, for the writer to keep or refuse.
bool make_empty(const fs::path& path, bool may_exist) {
    const int file =
        ::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK | (may_exist ? 0 : O_EXCL), 0666);
    const bool is_made =
        file >= 0 && (has_journal(path) || ((::flock(file, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) &&
                                            ::ftruncate(file, 0) == 0));
    ::close(file);
    return is_made;
}

bool from_root(MPI_Comm comm, bool holds) {
    MPI_Bcast(&holds, 1, MPI_CXX_BOOL, 0, comm);
    return holds;
}

/// The program is to get the format that it asks for.
bool keep_format(const Settings& settings) {
    try {
        return load_settings(settings).file.format == settings.file.format;
    } catch (const Error&) {
        return true;  // The writer says what is wrong with them.
    }
}

}  // namespace

std::optional<std::string> hint_in(MPI_Info info, const char* key) {
    std::array<char, MPI_MAX_INFO_VAL + 1> value{};
    int is_set = 0;
    if (info != MPI_INFO_NULL) {
        MPI_Info_get(info, key, MPI_MAX_INFO_VAL, value.data(), &is_set);
    }
    return is_set != 0 ? std::optional<std::string>(value.data()) : std::nullopt;
}

ServedFile::ServedFile(const char* path, int mode, MPI_Comm comm, MPI_Info info)
    : given_path_(path), path_(resolved(path)), mode_(mode), ordered_(comm, path) {
    if (info != MPI_INFO_NULL) {
        MPI_Info_dup(info, &info_);
    }
    // These programs do not expect a new record to wait for the disk.
    settings_.sync.background = Background::on;
    settings_.sync.min_interval = 1;
    for (const char* key : {"striping_factor", "striping_unit"}) {
        if (const std::optional<std::string> value = hint_in(info, key)) {
            settings_.mpi_hints[key] = *value;
        }
    }
}

void ServedFile::create_empty(bool may_exist) {
    settings_.file.format = format_;
    if (!from_root(ordered_.comm(), ordered_.is_root() && keep_format(settings_))) {
        throw Lack("the settings ask for another format than the program");
    }
    if (!from_root(ordered_.comm(), ordered_.is_root() && make_empty(path_, may_exist))) {
        throw Lack("it cannot be created");
    }
}

void ServedFile::open_writer(const Schema& schema, Mode mode) {
    settings_.file.format = format_;
    or_lack([&] { ordered_.writer.emplace(ordered_.comm(), path_, schema, WriterOptions{mode, settings_}); });
}

void ServedFile::reopen(const std::function<Definitions()>& read) {
    std::error_code ignored;
    if (from_root(ordered_.comm(), ordered_.is_root() && has_journal(path_) &&
                                       fs::file_size(path_, ignored) > 0 && !ignored)) {
        open_writer({}, Mode::append);  // Only then does the file show all that a killed run has saved.
    }
    Definitions definitions;
    std::optional<Lack> lack;
    try {
        definitions = ::access(path_.c_str(), W_OK) == 0 ? read() : throw Lack("it cannot be written");
    } catch (const std::runtime_error& error) {
        lack.emplace(error.what());
    }
    if (ordered_.meet(Call::define, {.has_lack = lack ? 1 : 0}).has_lack != 0) {
        throw lack.value_or(Lack("another rank cannot read it"));
    }
    if (!ordered_.writer) {
        open_writer({}, Mode::append);
    }
    or_lack([&] {
        schema_ = ordered_.writer.value().schema();
        check_is_plain(schema_, definitions);
        published_ = std::move(definitions);
        take_in();
    });
    has_changes_ = false;
}

void ServedFile::publish(const std::function<Definitions()>& describe) {
    Definitions now;
    Schema schema;
    std::optional<Lack> lack;
    try {
        if (has_changes_) {
            now = describe();
            schema = schema_;
            extend(schema, published_, now, format_);
        }
    } catch (const std::runtime_error& error) {
        lack.emplace(error.what());
    }
    const Note all = ordered_.meet(Call::define, {.has_changes = has_changes_ ? 1 : 0,
                                                  .has_no_changes = has_changes_ ? 0 : 1,
                                                  .has_lack = lack ? 1 : 0});
    if (all.has_lack != 0 || (all.has_changes != 0 && all.has_no_changes != 0)) {
        throw lack.value_or(Lack("the ranks' definitions differ"));
    }
    if (!has_changes_) {
        ordered_.fence();
        return;
    }
    ordered_.writer ? or_lack([&] { ordered_.writer->define(schema); }) : open_writer(schema, Mode::create);
    ordered_.note_fence();
    has_changes_ = false;
    schema_ = std::move(schema);
    published_ = std::move(now);
    take_in();
}

void ServedFile::remove_file() const {
    if (std::error_code ignored; ordered_.is_root() && !has_journal(path_)) {
        fs::remove(path_, ignored);
    }
}

void ServedFile::hang_up() {
    ordered_.writer.reset();
    ordered_.hang_up();
    if (info_ != MPI_INFO_NULL) {
        MPI_Info_free(&info_);
    }
}

}  // namespace slabio::interpose
