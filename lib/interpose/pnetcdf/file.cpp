// A classic file's life: its definitions, its modes and its records.
#include "interpose/pnetcdf/file.hpp"

#include <algorithm>
#include <cstring>
#include <list>

namespace slabio::interpose::pnetcdf {

namespace fs = std::filesystem;

File::File(const char* path, int mode, MPI_Comm comm, MPI_Info info)
    : ServedFile(path, mode, comm, info), held_(path_) {
    settings_.file.fill = Fill::none;  // for the variables that a reopened file has
}

void File::create() {
    int format = (mode_ & NC_64BIT_DATA) != 0 ? NC_FORMAT_CDF5 : NC_FORMAT_CDF2;
    if ((mode_ & (NC_64BIT_DATA | NC_64BIT_OFFSET)) == 0) {
        check(ncmpi_inq_default_format(&format));
    }
    format_ = format_from(format);
    ncid_ = shadow_.emplace(format_, info_).ncid();
    create_empty((mode_ & NC_NOCLOBBER) == 0);
}

Definitions File::read_file(const char* why_not_foreign) {
    // slabio would write a file anew whose header has no room for the label.
    constexpr MPI_Offset room_for_label = 512;
    constexpr std::uintmax_t most_bytes_to_move = std::uintmax_t{64} << 20U;
    std::optional<LocalFile> file(std::in_place, path_);
    int number = 0;
    MPI_Offset size = 0;
    MPI_Offset extent = 0;
    check(ncmpi_inq_format(file->ncid(), &number));
    format_ = format_from(number);
    check(ncmpi_inq_header_size(file->ncid(), &size));
    check(ncmpi_inq_header_extent(file->ncid(), &extent));
    if (ncmpi_inq_attid(file->ncid(), NC_GLOBAL, label, &number) != NC_NOERR) {
        if (why_not_foreign != nullptr) {
            throw Lack(why_not_foreign);
        }
        if (extent < size + room_for_label && fs::file_size(path_) > most_bytes_to_move) {
            throw Lack("it is another program's, and its header is full");
        }
    }
    Definitions definitions = describe(file->ncid());
    file.reset();
    ncid_ = shadow_.emplace(format_, info_).ncid();
    define_in(ncid_, definitions);
    check(ncmpi_enddef(ncid_));
    for (int id = 0; const Definitions::Variable& variable : definitions.groups[0].variables) {
        variable.dimensions.size() <= max_dimensions ? add_variable(id++, variable.has_no_fill != 0)
                                                     : throw Lack("a variable has more than 8 dimensions");
    }
    return definitions;
}

void File::reopen(const char* why_not_foreign) {
    ServedFile::reopen([&] { return read_file(why_not_foreign); });
    records_ = steps_ = schema_.find_unlimited() != nullptr ? ordered_.writer.value().steps() : 0;
    is_defining_ = false;
}

void File::add_variable(int id, bool has_no_fill) {
    Variable& variable = variables_.emplace_back();
    nc_type type = NC_NAT;
    int count = 0;
    std::array<int, max_dimensions> dimensions{};
    check(ncmpi_inq_var(ncid_, id, nullptr, &type, &count, dimensions.data(), nullptr));
    variable.number = static_cast<std::size_t>(id);
    variable.variable.type = type_from(type);
    variable.has_no_fill = has_no_fill;
    for (const int dimension : std::span(dimensions).first(static_cast<std::size_t>(count))) {
        MPI_Offset length = 0;
        check(ncmpi_inq_dimlen(ncid_, dimension, &length));
        variable.variable.shape.push_back(length);
        variable.has_records = variable.has_records || length == 0;
    }
}

bool File::has_records() const {
    return std::ranges::any_of(variables_, &Variable::has_records);
}

Definitions File::describe_shadow() {
    Definitions definitions = describe(ncid_);
    for (int id = 0; Definitions::Variable & variable : definitions.groups[0].variables) {
        variable.has_no_fill = at(id++).has_no_fill ? 1 : 0;
    }
    return definitions;
}

void File::publish() {
    on_disk_.reset();
    ServedFile::publish([&] { return describe_shadow(); });
}

void File::take_in() {
    for (int id = 0; const Definitions::Variable& defined : published_.groups[0].variables) {
        if (AnyVariable& variable = at(id++).variable; variable.name.empty()) {
            variable = ordered_.writer.value().variable(defined.name, defined.type);
        }
    }
}

void File::add_records(std::size_t count) {
    records_ = std::max(records_, count);
    if (count > steps_) {
        try {
            ordered_.writer.value().append(*schema_.find_unlimited(),
                                           ordered_.is_root() ? count - steps_ : 0);
        } catch (const Error& error) {
            error.code() == ErrorCode::invalid_argument
                ? throw Error(ErrorCode::usage, std::string(error.what()) + "; use `slabio run --strict`")
                : throw;
        }
        ordered_.note_fence();
        steps_ = count;
    }
    if (!held_.empty()) {
        ordered_.attempt([&] {
            held_.drain([&](std::size_t number, const StridedBox& cells, const std::byte* values) {
                ordered_.put(variables_[number], cells, values);
            });
        });
    }
}

Note File::meet(Call call, Note own) {
    own.rows = std::max(own.rows, static_cast<std::int64_t>(records_));
    const Note all = ordered_.meet(call, own);
    add_records(static_cast<std::size_t>(all.rows));
    return all;
}

void File::lack(const std::string& why) {
    meet(Call::fall_back);
    throw Lack(why);
}

int File::redef() {
    if (is_defining_) {
        return NC_EINDEFINE;
    }
    end_indep_data();
    if (has_changes_) {  // ncmpi_abort would keep those.
        publish();
    }
    check(ncmpi_redef(ncid_));
    is_defining_ = has_changes_ = true;
    return NC_NOERR;
}

int File::enddef(MPI_Offset header_room, const std::function<int()>& end_shadows) {
    check(end_shadows());
    settings_.file.header_room = std::max(settings_.file.header_room, static_cast<std::size_t>(header_room));
    const bool is_late = is_published();
    const std::size_t known = is_late ? published_.groups[0].variables.size() : 0;
    publish();
    is_defining_ = false;
    if (is_late && known < variables_.size()) {
        for (auto id = static_cast<int>(known); has(id); ++id) {
            if (at(id).has_records && !at(id).has_no_fill && steps_ > 0) {
                ordered_.attempt([&] { fill_records(id, 0, steps_); });
            }
        }
        ordered_.writer.value().checkpoint();  // Only then does the file tell where they lie.
        ordered_.note_fence();
    }
    ordered_.check_order();
    return NC_NOERR;
}

int File::def_var(const char* name, nc_type type, int count, const int* dimensions, int* id) {
    if (is_defining_ && std::cmp_greater(count, max_dimensions)) {
        lack("a variable has more than 8 dimensions");
    }
    check(ncmpi_def_var(ncid_, name, type, count, dimensions, id));
    add_variable(static_cast<int>(variables_.size()), !fills_);
    return NC_NOERR;
}

int File::set_fill(int mode, int* old_mode) {
    check(ncmpi_set_fill(ncid_, mode == NC_FILL ? NC_NOFILL : mode, nullptr));
    if (old_mode != nullptr) {
        *old_mode = fills_ ? NC_FILL : NC_NOFILL;
    }
    fills_ = mode == NC_FILL;
    for (Variable& variable : variables_) {
        variable.has_no_fill = !fills_;
    }
    return NC_NOERR;
}

int File::def_var_fill(int id, int has_no_fill, const void* value) {
    const int status = ncmpi_def_var_fill(ncid_, id, has_no_fill, value);
    if (ncmpi_def_var_fill(ncid_, id, 1, nullptr) == NC_NOERR) {
        at(id).has_no_fill = has_no_fill != 0;
    }
    return status;
}

int File::inq_var_fill(int id, int* has_no_fill, void* value) {
    check(ncmpi_inq_var_fill(ncid_, id, has_no_fill, value));
    if (has_no_fill != nullptr && has(id)) {
        *has_no_fill = at(id).has_no_fill ? 1 : 0;
    }
    return NC_NOERR;
}

int File::inq_dim(int id, char* name, MPI_Offset* length) {
    check(ncmpi_inq_dim(ncid_, id, name, length));
    if (length != nullptr && *length == 0) {
        *length = static_cast<MPI_Offset>(records_);
    }
    return NC_NOERR;
}

int File::inq_path(int* length, char* path) const {
    if (length != nullptr) {
        *length = static_cast<int>(given_path_.size());
    }
    if (path != nullptr) {
        std::memcpy(path, given_path_.c_str(), given_path_.size() + 1);
    }
    return NC_NOERR;
}

int File::inq_size(bool of_puts, MPI_Offset* bytes) const {
    if (bytes != nullptr) {  // Only the first rank writes the header.
        check(of_puts ? ncmpi_inq_put_size(ncid_, bytes) : NC_NOERR);
        *bytes = (of_puts && ordered_.is_root() ? *bytes : 0) + bytes_moved_.at(of_puts ? 1 : 0);
    }
    return NC_NOERR;
}

int File::ncid_for_offsets() {
    return is_defining_ ? ncid_ : (on_disk_ ? *on_disk_ : on_disk_.emplace(path_)).ncid();
}

// Stock does not communicate here, so some programs make the call on one rank only.
int File::begin_indep_data() {
    if (is_defining_) {
        return NC_EINDEFINE;
    }
    if (!std::exchange(is_independent_, true) && ordered_.has_collective_puts()) {
        ordered_.try_to_fence();
    }
    return NC_NOERR;
}

int File::end_indep_data() {
    const int status = sync_numrecs();
    is_independent_ = false;
    return status;
}

// Nor does it here, unless there are record variables.
int File::sync_numrecs() {
    if (is_defining_ || !is_independent_) {
        return is_defining_ ? NC_EINDEFINE : NC_NOERR;
    }
    if (!has_records()) {
        ordered_.try_to_fence();
    } else if (meet(Call::change_access).has_puts != 0) {
        ordered_.fence();
    }
    ordered_.check_order();
    return NC_NOERR;
}

int File::sync() {
    if (is_defining_) {
        return NC_EINDEFINE;
    }
    ordered_.sync({.rows = static_cast<std::int64_t>(records_), .has_changes = has_changes_ ? 1 : 0},
                  is_independent_ && has_records(), [&](const Note& all) {
                      add_records(static_cast<std::size_t>(all.rows));
                      if (all.has_changes != 0) {
                          publish();
                      }
                  });
    is_synced_ = true;
    ordered_.check_order();
    return NC_NOERR;
}

void File::show_to_others() {
    if (!is_synced_ && !is_independent_) {
        sync();
    }
}

int File::close(bool aborts) {
    const bool publishes = has_changes_ && !(aborts && is_defining_);
    const int status = publishes && is_defining_ ? ncmpi_enddef(ncid_) : NC_NOERR;
    if (meet(Call::close, {.has_changes = publishes && status == NC_NOERR ? 1 : 0}).has_changes != 0) {
        is_defining_ ? static_cast<void>(enddef(0, [] { return NC_NOERR; })) : publish();
    }
    if (aborts && !is_published()) {
        remove_file();
    }
    ordered_.close_writer();
    return status == NC_NOERR && !aborts && requests_.size() > 0 ? NC_EPENDING : status;
}

/// Collective. PnetCDF gives a file the lowest ncid that is free.
void File::open_as_stock(bool exists) {
    std::list<LocalFile> place_holders;
    while (place_holders.emplace_back(format_, MPI_INFO_NULL).ncid() < ncid_) {
    }
    shadow_.reset();
    std::error_code ignored;
    const char* const path =
        fs::equivalent(given_path_, path_, ignored) ? given_path_.c_str() : path_.c_str();
    int stock = 0;
    check(exists ? ncmpi_open(ordered_.comm(), path, NC_WRITE, info_, &stock)
                 : ncmpi_create(ordered_.comm(), path, mode_ & ~NC_NOCLOBBER, info_, &stock));
    if (stock != ncid_) {
        ncmpi_close(stock);
        throw std::runtime_error(given_path_ +
                                 ": stock PnetCDF gives it another ncid; use `slabio run --strict`");
    }
}

void File::hand_over() {
    const Definitions definitions = describe_shadow();
    const bool exists = ordered_.writer.has_value();
    on_disk_.reset();
    ordered_.close_writer();
    if (exists && ordered_.is_root()) {  // The index would show in the holes of new records.
        std::error_code ignored;
        fs::resize_file(path_, end_of_values(LocalFile(path_).ncid()), ignored);
    }
    MPI_Barrier(ordered_.comm());
    open_as_stock(exists);
    if (exists) {
        check(ncmpi_redef(ncid_));
        check(ncmpi_del_att(ncid_, NC_GLOBAL, label));
    }
    define_in(ncid_, definitions);
    check(ncmpi_set_fill(ncid_, fills_ ? NC_FILL : NC_NOFILL, nullptr));
    for (int id = 0; const Variable& variable : variables_) {
        check(ncmpi_def_var_fill(ncid_, id++, variable.has_no_fill ? 1 : 0, nullptr));
    }
    check(is_defining_ ? NC_NOERR : ncmpi_enddef(ncid_));
    check(is_independent_ ? ncmpi_begin_indep_data(ncid_) : NC_NOERR);
    requests_.post_to(ncid_);
}

void File::release() {
    hang_up();
    on_disk_.reset();
    shadow_.reset();
}

}  // namespace slabio::interpose::pnetcdf
