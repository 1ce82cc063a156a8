// A served file's life, and its definitions.
#include "interpose/served_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstring>

namespace slabio::interpose {
namespace {

namespace fs = std::filesystem;
using Call = OrderedWriter::Call;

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

/// As the stock library would, at once. A killed or running job's file stays, for the writer to keep or
/// refuse.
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

void set_path(int ncid, const char* path) {
    std::free(std::exchange(file_of(ncid).path, ::strdup(path)));
}

}  // namespace

ServedFile::ServedFile(const char* path, int mode, MPI_Comm comm, MPI_Info info)
    : given_path_(path), path_(resolved(path)), mode_(mode), ordered_(comm, path) {
    if (info != MPI_INFO_NULL) {
        MPI_Info_dup(info, &info_);
    }
}

// HDF5 reads a file that has a diskless one's name, and refuses a name that is open. No file can have this
// one.
void ServedFile::make_shadow() {
    static std::size_t shadows = 0;
    const std::string name = "/dev/null/" + std::to_string(++shadows);
    int ncid = 0;
    // A parallel file has HDF5's default cache, and not NetCDF's.
    std::size_t bytes = 0;
    std::size_t slots = 0;
    float preemption = 0;
    check(nc_get_chunk_cache(&bytes, &slots, &preemption));
    check(nc_set_chunk_cache(1U << 20U, 521, 0.75F));
    const int status = nc_create(name.c_str(), mode_ | NC_DISKLESS, &ncid);
    check(nc_set_chunk_cache(bytes, slots, preemption));
    if (status != NC_NOERR) {
        throw Lack("its mode is not valid");
    }
    ncid_ = ncid;
    stock_ = file_of(ncid_).dispatch;
    file_of(ncid_).mode &= ~NC_DISKLESS;
    set_path(ncid_, given_path_.c_str());
}

void ServedFile::create() {
    make_shadow();
    if (!from_root(ordered_.comm(), is_root() && make_empty(path_, (mode_ & NC_NOCLOBBER) == 0))) {
        throw Lack("it cannot be created");
    }
}

void ServedFile::reopen(const char* why_not_foreign) {
    const auto open = [&] { or_lack([&] { ordered_.writer.emplace(open_writer({}, Mode::append)); }); };
    std::error_code ignored;
    if (from_root(ordered_.comm(),
                  is_root() && has_journal(path_) && fs::file_size(path_, ignored) > 0 && !ignored)) {
        open();  // Only then does the file show all that a killed run has saved.
    }
    Definitions definitions;
    std::optional<Lack> lack;
    int reading = 0;
    try {
        int format = 0;
        int own_mode = 0;
        check(::access(path_.c_str(), W_OK) == 0 ? nc_open(path_.c_str(), NC_NOWRITE, &reading) : errno);
        check(nc_inq_format_extended(reading, &format, &own_mode));
        if (format != NC_FORMATX_NC_HDF5) {
            throw Lack("it is not NetCDF-4");
        }
        if (why_not_foreign != nullptr && nc_inq_attid(reading, NC_GLOBAL, label, &format) != NC_NOERR) {
            throw Lack(why_not_foreign);
        }
        check(nc_inq_format(reading, &format));
        definitions = describe(reading);
        check(nc_close(std::exchange(reading, 0)));
        own_mode |= mode_;
        mode_ = NC_NETCDF4 | (format == NC_FORMAT_NETCDF4_CLASSIC ? NC_CLASSIC_MODEL : 0);
        make_shadow();
        file_of(ncid_).mode = own_mode;
        define_in(ncid_, definitions);
    } catch (const std::runtime_error& error) {
        lack.emplace(error.what());
    }
    if (reading != 0) {
        nc_close(reading);
    }
    if (ordered_.meet(Call::define, {.has_lack = lack ? 1 : 0}).has_lack != 0) {
        throw lack.value_or(Lack("another rank cannot read it"));
    }
    if (!ordered_.writer) {
        open();
    }
    or_lack([&] {
        schema_ = ordered_.writer->schema();
        Schema copy = schema_;
        extend(copy, definitions, definitions, is_classic());
        take_in(std::move(definitions));
    });
    for (std::vector<Variable>& group : variables_) {
        for (Variable& variable : group) {
            variable.is_inherited = true;
            variable.rows = variable.unlimited ? unlimited_.at(*variable.unlimited).length : 0;
        }
    }
    phase_ = Phase::data;
    owes_enddef_ = true;
    has_changes_ = false;
}

// NetCDF programs do not expect a new record to wait for the disk.
Writer ServedFile::open_writer(const Schema& schema, Mode mode) const {
    WriterOptions options{.mode = mode};
    options.settings.file.format = is_classic() ? Format::netcdf4_classic : Format::netcdf4;
    options.settings.file.early_allocation = true;  // as stock's files, which stock can add to
    options.settings.sync.background = Background::on;
    options.settings.sync.min_interval = 1;
    for (const char* key : {"striping_factor", "striping_unit"}) {
        std::array<char, MPI_MAX_INFO_VAL + 1> value{};
        int is_set = 0;
        if (info_ != MPI_INFO_NULL &&
            MPI_Info_get(info_, key, MPI_MAX_INFO_VAL, value.data(), &is_set) == MPI_SUCCESS && is_set != 0) {
            options.settings.mpi_hints[key] = value.data();
        }
    }
    return {ordered_.comm(), path_, schema, options};
}

bool ServedFile::is_published(int group, int variable) const {
    return group_number(group) < published_.groups.size() && variable >= 0 &&
           std::cmp_less(variable, published_.groups[group_number(group)].variables.size());
}

void ServedFile::begin_change() {
    if (std::exchange(owes_enddef_, false)) {
        check(nc_enddef(ncid_));
    }
    has_changes_ = true;
    // Outside the classic model, some changes enter define mode by themselves.
    phase_ = phase_ == Phase::data && !is_classic() ? Phase::unknown : phase_;
}

bool ServedFile::is_defining() {
    if (phase_ == Phase::unknown) {
        phase_ = nc_enddef(ncid_) == NC_NOERR && nc_redef(ncid_) == NC_NOERR ? Phase::defining : Phase::data;
    }
    return phase_ == Phase::defining;
}

void ServedFile::lack(const std::string& why) {
    ordered_.meet(Call::fall_back);
    throw Lack(why);
}

int ServedFile::redef() {
    const bool had_changes = has_changes_;
    begin_change();
    has_changes_ = had_changes;
    check(nc_redef(ncid_));
    phase_ = Phase::defining;
    return NC_NOERR;
}

int ServedFile::enddef() {
    if (!is_defining()) {
        return NC_ENOTINDEFINE;
    }
    const bool is_late = is_published() && has_changes_;
    publish();
    if (is_late) {  // A program that is killed now expects to find them.
        ordered_.writer.value().checkpoint();
        ordered_.note_fence();
    }
    phase_ = Phase::data;
    owes_enddef_ = true;
    ordered_.check_order();
    return NC_NOERR;
}

int ServedFile::sync() {
    if (is_defining()) {
        check(is_classic() ? NC_EINDEFINE : enddef());
    }
    ordered_.sync(has_changes_, [&] { publish(); });
    ordered_.check_order();
    return NC_NOERR;
}

void ServedFile::publish() {
    Definitions now;
    Schema schema;
    std::optional<Lack> lack;
    try {
        if (has_changes_) {
            now = describe(ncid_);
            schema = schema_;
            extend(schema, published_, now, is_classic());
        }
    } catch (const std::runtime_error& error) {
        lack.emplace(error.what());
    }
    const Note all = ordered_.meet(
        Call::define,
        {.has_changes = has_changes_ ? 1 : 0, .has_lack = lack ? 1 : 0, .needs_fence = has_changes_ ? 0 : 1});
    if (all.has_lack != 0 || (all.has_changes != 0 && all.needs_fence != 0)) {
        throw lack.value_or(Lack("the ranks' definitions differ"));
    }
    or_lack([&] {
        if (!has_changes_) {
            ordered_.writer.value().put_all({});
        } else if (ordered_.writer) {
            ordered_.writer->define(schema);
        } else {
            ordered_.writer.emplace(open_writer(schema, Mode::create));
        }
    });
    ordered_.note_fence();
    if (std::exchange(has_changes_, false)) {
        schema_ = std::move(schema);
        take_in(std::move(now));
    }
}

void ServedFile::take_in(Definitions definitions) {
    const Writer& writer = ordered_.writer.value();
    for (const auto& [id, dimension] : definitions.dimensions) {
        if (dimension.length == 0 && !unlimited_.contains(id)) {
            Dimension own{definitions.path_of(dimension.group, dimension.name)};
            if (const Dimension* const known = schema_.find_dimension(own.name)) {
                own.length = known->grows() ? writer.length(own)
                                            : throw Lack("dimension \"" + own.name + "\" cannot grow");
            }
            told_lengths_[id] = schema_.find_variable(own.name) != nullptr ? own.length : 0;
            unlimited_.emplace(id, own);
        }
    }
    for (std::size_t group = 0; group < definitions.groups.size(); ++group) {
        for (int id = 0; const Definitions::Variable& defined : definitions.groups[group].variables) {
            if (Variable& variable = variable_at(static_cast<int>(group), id++); variable.type == NC_NAT) {
                variable.number = variable_count_++;
                variable.variable =
                    writer.variable(definitions.path_of(group, defined.name), type_of(defined.type));
                variable.type = defined.type;
                variable.fill = fill_value_of(defined).bytes();
                if (!defined.dimensions.empty() && unlimited_.contains(defined.dimensions[0])) {
                    variable.unlimited = defined.dimensions[0];
                }
            }
        }
    }
    published_ = std::move(definitions);
}

std::optional<std::size_t> ServedFile::length_of(int dimension) {
    const auto found = unlimited_.find(dimension);
    return found != unlimited_.end() ? std::optional(told_lengths_[dimension] = found->second.length)
                                     : std::nullopt;
}

void ServedFile::clip_default_chunk(int group, int variable, int dimension) {
    if (std::size_t chunk = 0; told_lengths_[dimension] > 0) {
        check(nc_inq_var_chunking(group, variable, nullptr, &chunk));
        chunk = std::min(chunk, told_lengths_[dimension]);
        check(nc_def_var_chunking(group, variable, NC_CHUNKED, &chunk));
    }
}

void ServedFile::close(bool aborts) {
    if (std::exchange(is_closed_, true)) {
        return;
    }
    const bool is_given_up = aborts && !is_published();
    if (ordered_.meet(Call::close, {.has_changes = has_changes_ && !aborts ? 1 : 0}).has_changes != 0) {
        publish();
    }
    if (std::error_code ignored; is_given_up && is_root() && !has_journal(path_)) {
        fs::remove(path_, ignored);
    }
    close_writer(false);
}

int ServedFile::hand_over() {
    const Definitions definitions = describe(ncid_);
    const bool was_defining = is_defining();
    const bool exists = ordered_.writer.has_value();
    close_writer(true);
    int stock = 0;
    check(exists ? nc_open_par(path_.c_str(), NC_WRITE, ordered_.comm(), info_, &stock)
                 : nc_create_par(path_.c_str(), mode_ & ~NC_NOCLOBBER, ordered_.comm(), info_, &stock));
    try {
        if (exists) {
            check(nc_redef(stock));
            check(nc_del_att(stock, NC_GLOBAL, label));
        }
        define_in(stock, definitions);
        int fill_mode = NC_FILL;
        check(nc_set_fill(ncid_, NC_FILL, &fill_mode));
        check(nc_set_fill(stock, fill_mode, &fill_mode));
        for (int group = stock; const std::vector<Variable>& variables : variables_) {
            for (int id = 0; const Variable& variable : variables) {
                check(variable.access == NC_COLLECTIVE ? nc_var_par_access(group, id, NC_COLLECTIVE)
                                                       : NC_NOERR);
                ++id;
            }
            ++group;
        }
        check(was_defining ? NC_NOERR : nc_enddef(stock));
    } catch (const std::exception&) {
        nc_close(stock);
        throw;
    }
    file_of(stock).mode = file_of(ncid_).mode;
    set_path(stock, given_path_.c_str());
    return stock;
}

void ServedFile::release() {
    ordered_.writer.reset();
    ordered_.hang_up();
    if (info_ != MPI_INFO_NULL) {
        MPI_Info_free(&info_);
    }
    if (ncid_ != 0) {
        set_path(ncid_, "");  // It removes a new file of that name.
        stock_->abort(ncid_);
    }
}

}  // namespace slabio::interpose
