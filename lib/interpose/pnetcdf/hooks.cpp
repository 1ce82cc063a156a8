// What the stub calls: which way a file goes, from its opening to its report.
#include "interpose/pnetcdf/hooks.hpp"

#include <climits>
#include <cstdlib>

#include "interpose/pnetcdf/file.hpp"

namespace slabio::interpose::pnetcdf {
namespace {

/// A file that the program has open.
struct OpenFile : Route {
    std::unique_ptr<File> served{};       ///< null if the stock library has it
    std::unique_ptr<File> handed_over{};  ///< it has the values of requests that stock took over
};

/// Null for a file that is slabio's own. They are never destroyed, since a writer's destructor is collective.
std::unique_ptr<OpenFile>& open_file(int ncid) {
    static auto& files = *new std::array<std::unique_ptr<OpenFile>, NC_MAX_NFILES + 1>();
    const bool is_programs = ncid >= 0 && ncid < NC_MAX_NFILES && !Inside::of(Library::pnetcdf);
    return files.at(static_cast<std::size_t>(is_programs ? ncid : NC_MAX_NFILES));
}

/// The call that the stub is making on the stock library, and how many others it is making within that.
thread_local std::optional<Inside> stock_call;
thread_local int other_stock_calls = 0;

int leave_to_stock(OpenFile* file) {
    if (file != nullptr) {
        stock_call.emplace(*file);
    } else {
        ++other_stock_calls;
    }
    return slabio_for_stock;
}

void after_stock() {
    if (other_stock_calls > 0) {
        --other_stock_calls;
    } else {
        stock_call.reset();
    }
}

void hand_over(OpenFile& file, const std::string& why) {
    file.note_stock(why, file.served->is_published());
    file.served->hand_over();
    file.served->release();
    file.handed_over = std::move(file.served);
}

/// Runs `work` on a served file. It may return `slabio_for_stock`, for a call that the shadow can answer.
template <class Work>
int serve(int ncid, const Work& work) {
    OpenFile* const file = open_file(ncid).get();
    if (file != nullptr && file->served) {
        const Inside inside(*file);
        try {
            try {
                if (const int status = work(*file->served); status != slabio_for_stock) {
                    return status;
                }
            } catch (const Lack& lack) {
                hand_over(*file, lack.what());
            }
        } catch (const std::exception&) {
            return file->status_of_exception();
        }
    }
    return leave_to_stock(file);
}

/// A hook that calls a function of the file.
template <auto member>
constexpr auto call = [](int ncid, auto... arguments) -> int {
    return serve(ncid, [&](File& file) { return (file.*member)(arguments...); });
};

/// A schema only grows.
constexpr auto take_back = [](int ncid, auto... /*arguments*/) -> int {
    return serve(ncid, [](File& file) {
        if (file.is_published()) {
            file.lack("something is renamed or deleted");
        }
        return slabio_for_stock;
    });
};

/// Null if there is none.
const char* reason_for_stock(bool creates, const char* path, int mode, MPI_Info info) {
    constexpr int both_formats = NC_64BIT_DATA | NC_64BIT_OFFSET;
    const auto is_set = [](const char* name, char usual) {
        const char* const value = std::getenv(name);
        return value != nullptr && *value != usual;
    };
    return !creates && (mode & NC_WRITE) == 0 ? "it is opened read-only"
           : creates && has_option("strict")  ? strict
           : (mode & (NC_NETCDF4 | NC_DISKLESS | NC_MMAP)) != 0 ||
                   (creates && (mode & both_formats) == both_formats)
               ? "its mode is not that of a classic file"
           : hint_in(info, "nc_burst_buf") == "enable" || hint_in(info, "nc_num_subfiles")
               ? "its hints ask for another driver"
           : is_set("PNETCDF_SAFE_MODE", '0') || is_set("PNETCDF_RELAX_COORD_BOUND", '1') ||
                   PNETCDF_RELAX_COORD_BOUND * PNETCDF_ERANGE_FILL == 0
               ? "PnetCDF is set to make other checks than its usual ones"
               : oddity_of(path);
}

/// Gives the status, and sets `ncid` if the file is open.
int open_any_way(OpenFile& file, bool creates, MPI_Comm comm, int mode, MPI_Info info, int& ncid) {
    const char* const path = file.path.c_str();
    const char* const reason = reason_for_stock(creates, path, mode, info);
    std::array<int, 3> all{mode, -mode, reason != nullptr ? 1 : 0};
    MPI_Allreduce(MPI_IN_PLACE, all.data(), all.size(), MPI_INT, MPI_MAX, comm);
    if (all[0] != -all[1] || all[2] != 0) {
        file.note_stock(reason != nullptr ? reason : "the ranks' arguments differ");
    } else {
        try {
            file.served = std::make_unique<File>(path, mode, comm, info);
            creates ? file.served->create() : file.served->reopen(has_option("strict") ? strict : nullptr);
            const int own = file.served->ncid();
            if (has_option("strict")) {
                hand_over(file, strict);  // which makes it a file that stock can write
            }
            ncid = own;
            return NC_NOERR;
        } catch (const Lack& lack) {
            file.note_stock(lack.what());
            std::exchange(file.served, nullptr)->release();
        }
    }
    return creates ? ncmpi_create(comm, path, mode, info, &ncid) : ncmpi_open(comm, path, mode, info, &ncid);
}

/// On stock, a second handle of a file sees what was put through the first.
void show_to_second_handle(const char* path) {
    for (int ncid = 0; ncid < NC_MAX_NFILES; ++ncid) {
        const OpenFile* const other = open_file(ncid).get();
        if (std::error_code ignored; other != nullptr && other->served &&
                                     std::filesystem::equivalent(other->served->path(), path, ignored)) {
            const auto show = [](File& file) { return file.show_to_others(), NC_NOERR; };
            if (serve(ncid, show) == slabio_for_stock) {
                after_stock();
            }
        }
    }
}

int open(bool creates, slabio_handle comm_bits, const char* path, int mode, slabio_handle info_bits,
         int* ncid) {
    auto comm = handle_from<MPI_Comm>(comm_bits);
    auto info = handle_from<MPI_Info>(info_bits);
    if (Inside::of(Library::pnetcdf) || path == nullptr || ncid == nullptr ||
        hint_in(info, "slabio_run") == "off") {
        return leave_to_stock(nullptr);
    }
    if (!creates) {
        show_to_second_handle(path);
    }
    int rank = 0;
    MPI_Comm_rank(comm, &rank);
    auto file =
        std::make_unique<OpenFile>(OpenFile{{Library::pnetcdf, path, rank == 0, has_option("report")}});
    int status = NC_NOERR;
    int own = -1;
    try {
        const Inside inside(*file);
        status = open_any_way(*file, creates, comm, mode, info, own);
    } catch (const std::exception&) {
        status = file->status_of_exception();
        if (const Inside inside(*file); file->served) {
            file->served->release();
        }
    }
    *ncid = own;
    if (own >= 0 && own < NC_MAX_NFILES) {
        open_file(own) = std::move(file);
    }
    return status;
}

template <bool aborts>
int close(int ncid) {
    if (!open_file(ncid)) {
        return leave_to_stock(nullptr);
    }
    int status = serve(ncid, [](File& file) { return file.close(aborts); });
    if (status == slabio_for_stock) {
        status = aborts ? ncmpi_abort(ncid) : ncmpi_close(ncid);
        after_stock();
    }
    const std::unique_ptr<OpenFile> file = std::move(open_file(ncid));
    if (const Inside inside(*file); file->served) {
        file->served->release();
    }
    file->report();
    return status;
}

/// Has `inquire` answer for a stock file of slabio's making. It gets the label's number among the attributes.
template <class Inquire>
int without_label(int ncid, int variable, const Inquire& inquire) {
    OpenFile* const file = open_file(ncid).get();
    if (int number = 0; file != nullptr && !file->served && variable == NC_GLOBAL) {
        const Inside inside(*file);
        if (ncmpi_inq_attid(ncid, variable, label, &number) == NC_NOERR) {
            return inquire(number);
        }
    }
    return leave_to_stock(file);
}

/// For an inquiry that gives a count of attributes, or the number of one.
template <class Inquire>
int count_without_label(int ncid, int variable, int* count, const Inquire& inquire) {
    return without_label(ncid, variable, [&](int number) {
        const int status = inquire();
        if (status != NC_NOERR || count == nullptr) {
            return status;
        }
        return *count == number ? NC_ENOTATT : (*count -= *count > number ? 1 : 0, NC_NOERR);
    });
}

/// PnetCDF 1.12 leaves these counts uninitialised in a file that it opens, as it does the shadow and a file
/// that is handed over.
template <bool with_records>
int count_variables(int ncid, int* count) {
    OpenFile* const file = open_file(ncid).get();
    if (file == nullptr || !(file->served || file->handed_over) || count == nullptr) {
        return leave_to_stock(file);
    }
    const Inside inside(*file);
    int variables = 0;
    int unlimited = -1;
    int status = ncmpi_inq(ncid, nullptr, &variables, nullptr, &unlimited);
    *count = 0;
    for (int id = 0; id < variables && status == NC_NOERR; ++id) {
        int rank = 0;
        ncmpi_inq_varndims(ncid, id, &rank);
        std::vector<int> dimensions(static_cast<std::size_t>(rank));
        status = ncmpi_inq_vardimid(ncid, id, dimensions.data());
        *count += (rank > 0 && dimensions[0] == unlimited) == with_records ? 1 : 0;
    }
    return status;
}

void serve_inquiries(slabio_pnetcdf_hooks& hooks) {
    hooks.inq_num_rec_vars = count_variables<true>;
    hooks.inq_num_fix_vars = count_variables<false>;
    hooks.inq_var_fill = call<&File::inq_var_fill>;
    hooks.inq_dim = call<&File::inq_dim>;
    hooks.inq_path = call<&File::inq_path>;
    hooks.inq_dimlen = [](int ncid, int id, MPI_Offset* length) {
        return call<&File::inq_dim>(ncid, id, nullptr, length);
    };
    hooks.inq_put_size = [](int ncid, MPI_Offset* bytes) { return call<&File::inq_size>(ncid, true, bytes); };
    hooks.inq_get_size = [](int ncid, MPI_Offset* bytes) {
        return call<&File::inq_size>(ncid, false, bytes);
    };
    hooks.inq_header_extent = [](int ncid, MPI_Offset* bytes) {
        return serve(ncid,
                     [&](File& file) { return ncmpi_inq_header_extent(file.ncid_for_offsets(), bytes); });
    };
    hooks.inq_varoffset = [](int ncid, int id, MPI_Offset* offset) {
        return serve(ncid,
                     [&](File& file) { return ncmpi_inq_varoffset(file.ncid_for_offsets(), id, offset); });
    };
    hooks.inq = [](int ncid, int* dimensions, int* variables, int* count, int* unlimited) {
        return count_without_label(ncid, NC_GLOBAL, count,
                                   [&] { return ncmpi_inq(ncid, dimensions, variables, count, unlimited); });
    };
    hooks.inq_natts = [](int ncid, int* count) {
        return count_without_label(ncid, NC_GLOBAL, count, [&] { return ncmpi_inq_natts(ncid, count); });
    };
    hooks.inq_varnatts = [](int ncid, int id, int* count) {
        return count_without_label(ncid, id, count, [&] { return ncmpi_inq_varnatts(ncid, id, count); });
    };
    hooks.inq_var = [](int ncid, int id, char* name, int* type, int* rank, int* dimensions, int* count) {
        if (const OpenFile* const file = open_file(ncid).get();
            !Inside::of(Library::netcdf) && file != nullptr && file->served && file->served->has(id)) {
            last_inquiry() = {ncid, file->served->at(id)};
        }
        return count_without_label(
            ncid, id, count, [&] { return ncmpi_inq_var(ncid, id, name, type, rank, dimensions, count); });
    };
    hooks.inq_attid = [](int ncid, int id, const char* name, int* number) {
        return count_without_label(ncid, id, number, [&] { return ncmpi_inq_attid(ncid, id, name, number); });
    };
    hooks.inq_attname = [](int ncid, int id, int number, char* name) {
        return without_label(ncid, id, [&](int hidden) {
            return ncmpi_inq_attname(ncid, id, number + (number >= hidden ? 1 : 0), name);
        });
    };
}

void serve_definitions(slabio_pnetcdf_hooks& hooks) {
    hooks.redef = call<&File::redef>;
    hooks.enddef = [](int ncid) { return call<&File::enddef>(ncid, 0, [&] { return ncmpi_enddef(ncid); }); };
    hooks._enddef = [](int ncid, MPI_Offset room, auto... alignments) {
        return call<&File::enddef>(ncid, room, [&] { return ncmpi__enddef(ncid, room, alignments...); });
    };
    hooks.def_var = call<&File::def_var>;
    hooks.set_fill = call<&File::set_fill>;
    hooks.def_var_fill = call<&File::def_var_fill>;
    hooks.set_attribute = [](int ncid) {
        return serve(ncid, [](File& file) { return file.note_change(), slabio_for_stock; });
    };
    hooks.rename_dim = take_back;
    hooks.rename_var = take_back;
    hooks.rename_att = take_back;
    hooks.del_att = take_back;
}

int tell_of_buffer(int ncid, MPI_Offset (Requests::*number)() const, MPI_Offset* bytes) {
    return serve(ncid, [&](File& file) {
        if (bytes != nullptr && file.requests().has_buffer()) {
            *bytes = (file.requests().*number)();
        }
        return bytes == nullptr || file.requests().has_buffer() ? NC_NOERR : NC_ENULLABUF;
    });
}

void serve_requests(slabio_pnetcdf_hooks& hooks) {
    hooks.wait = [](int ncid, auto... arguments) { return call<&File::wait>(ncid, false, arguments...); };
    hooks.wait_all = [](int ncid, auto... arguments) { return call<&File::wait>(ncid, true, arguments...); };
    hooks.cancel = [](int ncid, auto... arguments) {
        return serve(ncid, [&](File& file) { return file.requests().cancel(arguments...); });
    };
    hooks.buffer_attach = [](int ncid, MPI_Offset bytes) {
        return serve(ncid, [&](File& file) { return file.requests().attach(bytes); });
    };
    hooks.buffer_detach = [](int ncid) {
        return serve(ncid, [](File& file) { return file.requests().detach(); });
    };
    hooks.inq_buffer_size = [](int ncid, MPI_Offset* bytes) {
        return tell_of_buffer(ncid, &Requests::buffer_bytes, bytes);
    };
    hooks.inq_buffer_usage = [](int ncid, MPI_Offset* bytes) {
        return tell_of_buffer(ncid, &Requests::used_bytes, bytes);
    };
    hooks.inq_nreqs = [](int ncid, int* count) {
        return serve(ncid, [&](File& file) {
            return count != nullptr ? (*count = static_cast<int>(file.requests().size()), NC_NOERR)
                                    : NC_NOERR;
        });
    };
}

void serve_values(slabio_pnetcdf_hooks& hooks) {
    hooks.transfer = [](int ncid, const Transfer* transfer) {
        return serve(ncid, [&](File& file) { return file.transfer(*transfer); });
    };
    hooks.transfer_many = [](int ncid, const Transfer* transfers) {
        return serve(ncid, [&](File& file) { return file.transfer_many(*transfers); });
    };
    hooks.transfer_by_filetype = [](int ncid, bool is_collective) {
        return serve(ncid, [&](File& file) -> int {
            check(file.check_mode(is_collective));
            if (is_collective) {
                file.lack("it is read or written with an MPI filetype");
            }
            throw std::runtime_error(
                file.path().string() +
                ": independent ncmpi_put_vard and ncmpi_get_vard need `slabio run --strict`");
        });
    };
    hooks.fill_var_rec = call<&File::fill_var_rec>;
    hooks.begin_indep_data = call<&File::begin_indep_data>;
    hooks.end_indep_data = call<&File::end_indep_data>;
    hooks.sync_numrecs = call<&File::sync_numrecs>;
    hooks.sync = call<&File::sync>;
}

slabio_pnetcdf_hooks all_hooks() noexcept {
    slabio_pnetcdf_hooks hooks{};
    hooks.open = open;
    hooks.close = close<false>;
    hooks.abort = close<true>;
    hooks.after_stock = after_stock;
    serve_inquiries(hooks);
    serve_definitions(hooks);
    serve_requests(hooks);
    serve_values(hooks);
    return hooks;
}

}  // namespace

Inquiry& last_inquiry() {
    thread_local Inquiry last;
    return last;
}

}  // namespace slabio::interpose::pnetcdf

extern "C" const slabio_pnetcdf_hooks slabio_pnetcdf = slabio::interpose::pnetcdf::all_hooks();
