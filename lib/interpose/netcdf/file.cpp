// A served file's life, and its definitions.
#include "interpose/netcdf/file.hpp"

#include <cstring>
#include <memory>

namespace slabio::interpose::netcdf {
namespace {

void set_path(int ncid, const char* path) {
    std::free(std::exchange(file_of(ncid).path, ::strdup(path)));
}

}  // namespace

File::File(const char* path, int mode, MPI_Comm comm, MPI_Info info) : ServedFile(path, mode, comm, info) {
    settings_.file.early_allocation = true;  // as stock's files, which stock can add to
}

// HDF5 reads a file that has a diskless one's name, and refuses a name that is open. No file can have this
// one.
void File::make_shadow() {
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
    format_ = is_classic() ? Format::netcdf4_classic : Format::netcdf4;
    stock_ = file_of(ncid_).dispatch;
    file_of(ncid_).mode &= ~NC_DISKLESS;
    set_path(ncid_, given_path_.c_str());
}

void File::create() {
    make_shadow();
    create_empty((mode_ & NC_NOCLOBBER) == 0);
}

Definitions File::read_file(const char* why_not_foreign) {
    int reading = 0;
    check(nc_open(path_.c_str(), NC_NOWRITE, &reading));
    std::unique_ptr<const int, void (*)(const int*)> closer(&reading,
                                                            [](const int* ncid) { nc_close(*ncid); });
    int format = 0;
    int own_mode = 0;
    check(nc_inq_format_extended(reading, &format, &own_mode));
    if (format != NC_FORMATX_NC_HDF5) {
        throw Lack("it is not NetCDF-4");
    }
    if (why_not_foreign != nullptr && nc_inq_attid(reading, NC_GLOBAL, label, &format) != NC_NOERR) {
        throw Lack(why_not_foreign);
    }
    check(nc_inq_format(reading, &format));
    Definitions definitions = describe(reading);
    closer.reset();
    own_mode |= mode_;
    mode_ = NC_NETCDF4 | (format == NC_FORMAT_NETCDF4_CLASSIC ? NC_CLASSIC_MODEL : 0);
    make_shadow();
    file_of(ncid_).mode = own_mode;
    define_in(ncid_, definitions);
    return definitions;
}

void File::reopen(const char* why_not_foreign) {
    ServedFile::reopen([&] { return read_file(why_not_foreign); });
    for (std::vector<Variable>& group : variables_) {
        for (Variable& variable : group) {
            variable.is_inherited = true;
            variable.rows = variable.unlimited ? unlimited_.at(*variable.unlimited).length : 0;
        }
    }
    phase_ = Phase::data;
    owes_enddef_ = true;
}

bool File::is_published(int group, int variable) const {
    return group_number(group) < published_.groups.size() && variable >= 0 &&
           std::cmp_less(variable, published_.groups[group_number(group)].variables.size());
}

void File::pay_enddef() {
    if (std::exchange(owes_enddef_, false)) {
        check(nc_enddef(ncid_));
    }
}

void File::begin_change() {
    pay_enddef();
    has_changes_ = true;
    // Outside the classic model, some changes enter define mode by themselves.
    phase_ = phase_ == Phase::data && !is_classic() ? Phase::unknown : phase_;
}

bool File::is_defining() {
    if (phase_ == Phase::unknown) {
        phase_ = nc_enddef(ncid_) == NC_NOERR && nc_redef(ncid_) == NC_NOERR ? Phase::defining : Phase::data;
    }
    return phase_ == Phase::defining;
}

void File::lack(const std::string& why) {
    ordered_.meet(Call::fall_back);
    throw Lack(why);
}

int File::redef() {
    pay_enddef();
    check(nc_redef(ncid_));
    phase_ = Phase::defining;
    return NC_NOERR;
}

int File::enddef() {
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

int File::sync() {
    if (is_defining()) {
        check(is_classic() ? NC_EINDEFINE : enddef());
    }
    ordered_.sync({.has_changes = has_changes_ ? 1 : 0}, false, [&](const Note& all) {
        if (all.has_changes != 0) {
            publish();
        }
    });
    ordered_.check_order();
    return NC_NOERR;
}

void File::publish() {
    ServedFile::publish([&] { return describe(ncid_); });
}

void File::take_in() {
    const Definitions& definitions = published_;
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
                variable.variable = writer.variable(definitions.path_of(group, defined.name), defined.type);
                variable.type = code_of(defined.type);
                variable.fill = fill_value_of(defined).bytes();
                if (!defined.dimensions.empty() && unlimited_.contains(defined.dimensions[0])) {
                    variable.unlimited = defined.dimensions[0];
                }
            }
        }
    }
}

std::optional<std::size_t> File::length_of(int dimension) {
    const auto found = unlimited_.find(dimension);
    return found != unlimited_.end() ? std::optional(told_lengths_[dimension] = found->second.length)
                                     : std::nullopt;
}

void File::clip_default_chunk(int group, int variable, int dimension) {
    if (std::size_t chunk = 0; told_lengths_[dimension] > 0) {
        check(nc_inq_var_chunking(group, variable, nullptr, &chunk));
        chunk = std::min(chunk, told_lengths_[dimension]);
        check(nc_def_var_chunking(group, variable, NC_CHUNKED, &chunk));
    }
}

void File::close(bool aborts) {
    if (std::exchange(is_closed_, true)) {
        return;
    }
    const bool is_given_up = aborts && !is_published();
    if (ordered_.meet(Call::close, {.has_changes = has_changes_ && !aborts ? 1 : 0}).has_changes != 0) {
        publish();
    }
    if (is_given_up) {
        remove_file();
    }
    close_writer(false);
}

int File::hand_over() {
    const Definitions definitions = describe(ncid_);
    const bool was_defining = is_defining();
    const bool exists = ordered_.writer.has_value();
    close_writer(true);
    int stock = 0;
    check(exists ? nc_open_par(path_.c_str(), NC_WRITE, ordered_.comm(), info_, &stock)
                 : nc_create_par(path_.c_str(), mode_ & ~NC_NOCLOBBER, ordered_.comm(), info_, &stock));
    try {
        if (exists) {
            load_variables(stock);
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

void File::release() {
    hang_up();
    if (ncid_ >= 0) {
        set_path(ncid_, "");  // It removes a new file of that name.
        stock_->abort(ncid_);
    }
}

}  // namespace slabio::interpose::netcdf
