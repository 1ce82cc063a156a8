// Which way a file goes, from its opening to its report.
#include "interpose/open_files.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <deque>

#include "interpose/open_call.h"

namespace slabio::interpose {
namespace {

using Clock = std::chrono::steady_clock;

/// `slabio run` passes its options in the environment.
bool has_option(std::string_view option) {
    const char* const options = std::getenv("SLABIO_RUN");
    return options != nullptr && std::string_view(options).find(option) != std::string_view::npos;
}

void report(const OpenFile& file) {
    if (file.is_reported) {
        fmt::print(stderr, "slabio: {}: {}; {:.4f} s in its calls\n", file.path, file.way,
                   std::chrono::duration<double>(file.time).count());
    }
}

constexpr const char* strict = "--strict was given";

/// Null if there is none.
const char* reason_for_stock(const slabio_open_call& call) {
    const std::string_view path = call.path;
    return !call.is_parallel                               ? "it is opened serially"
           : !call.creates && (call.mode & NC_WRITE) == 0  ? "it is opened read-only"
           : call.creates && has_option("strict")          ? strict
           : call.creates && (call.mode & NC_NETCDF4) == 0 ? "it is not NetCDF-4"
           : (call.mode & (NC_DISKLESS | NC_INMEMORY | NC_MMAP | NC_UDF0 | NC_UDF1)) != 0
               ? "its mode is not valid"
           : path.empty() || path[0] <= ' ' || path.find(':') != std::string_view::npos
               ? "its name is not a plain path"
               : nullptr;
}

/// The handles are integers in one MPI, and pointers in another.
template <class Handle>
Handle handle_from(std::intptr_t bits) {
    if constexpr (std::is_pointer_v<Handle>) {
        return std::bit_cast<Handle>(bits);
    } else {
        return static_cast<Handle>(bits);
    }
}

/// Outside nc_close and nc_abort, which free the shadow's ncid themselves.
void drop_shadow(OpenFile& file) {
    const std::unique_ptr<ServedFile> served = std::move(file.served);
    served->release();
    if (served->ncid() != 0) {
        NC& shadow = file_of(served->ncid());
        del_from_NCList(&shadow);
        free_NC(&shadow);
    }
}

int hand_over(OpenFile& file, const std::string& why) {
    file.way =
        (file.served->is_published() ? "slabio, and then stock NetCDF, since " : "stock NetCDF, since ") +
        why;
    return file.served->hand_over();
}

/// Gives the ncid.
int open(const slabio_open_call& call, OpenFile& file) {
    MPI_Comm comm = MPI_COMM_NULL;
    int rank = 0;
    if (call.is_parallel) {
        comm = call.is_fortran ? MPI_Comm_f2c(static_cast<MPI_Fint>(call.comm))
                               : handle_from<MPI_Comm>(call.comm);
        MPI_Comm_rank(comm, &rank);
    }
    file.is_reported = file.is_reported && rank == 0;
    std::string why;
    if (const char* const reason = reason_for_stock(call)) {
        why = reason;
    } else {
        file.served =
            std::make_unique<ServedFile>(call.path, call.mode, comm,
                                         call.is_fortran ? MPI_Info_f2c(static_cast<MPI_Fint>(call.info))
                                                         : handle_from<MPI_Info>(call.info));
        try {
            call.creates ? file.served->create()
                         : file.served->reopen(has_option("strict") ? strict : nullptr);
            file.way = "slabio";
            if (!has_option("strict")) {
                return file.served->ncid();
            }
            const int stock = hand_over(file, strict);  // which makes it a file that stock can write
            drop_shadow(file);
            return stock;
        } catch (const Lack& lack) {
            why = lack.what();
            drop_shadow(file);
        }
    }
    file.way = "stock NetCDF, since " + why;
    int ncid = 0;
    slabio_open_call own = call;
    own.ncid = &ncid;
    check(call.stock(&own));
    return ncid;
}

}  // namespace

// It is never destroyed, since a writer's destructor is collective.
OpenFile& open_file(int ncid) {
    static auto& files = *new std::deque<OpenFile>();
    if (files.size() <= file_number(ncid)) {
        files.resize(file_number(ncid) + 1);
    }
    return files[file_number(ncid)];
}

Inside::Inside(OpenFile& file) : file_(file), start_(file.is_reported ? Clock::now() : Clock::time_point()) {
    any_lives = true;
}

Inside::~Inside() {
    any_lives = false;
    file_.time += file_.is_reported ? Clock::now() - start_ : Clock::duration();
}

int status_of_exception(OpenFile& file) {
    try {
        throw;
    } catch (const StockError& error) {
        return error.status;
    } catch (const std::exception& error) {
        const auto* const own = dynamic_cast<const Error*>(&error);
        // All ranks hear of a program's mistake at once.
        const bool is_shared = own != nullptr && own->code() == ErrorCode::usage &&
                               std::string_view(error.what()).find(": rank ") == std::string_view::npos &&
                               file.served && !file.served->is_root();
        if (std::exchange(file.last_error, error.what()) != error.what() && !is_shared) {
            fmt::print(stderr, "slabio: {}\n", error.what());
        }
        return dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? NC_ENOMEM : NC_EIO;
    }
}

void fall_back(OpenFile& file, const std::string& why) {
    const int ncid = file.served->ncid();
    const int stock = hand_over(file, why);
    drop_shadow(file);
    check(nc4_file_change_ncid(stock, static_cast<unsigned short>(file_number(ncid))));
    intercept(ncid, file);
}

// NetCDF keeps a file open that it cannot close, so then the shadow stays, for a second call to release.
int close_file(int ncid, bool aborts, void* memory) {
    OpenFile& file = open_file(ncid);
    const auto close_stock = [&] {
        return aborts ? file.stock->abort(ncid) : file.stock->close(ncid, memory);
    };
    if (Inside::is_any()) {
        return close_stock();
    }
    int status = NC_NOERR;
    if (const Inside inside(file); !file.served) {
        status = close_stock();
    } else {
        try {
            try {
                file.served->close(aborts);
            } catch (const Lack& lack) {
                check(nc_close(hand_over(file, lack.what())));
            }
        } catch (const std::exception&) {
            status = status_of_exception(file);
        }
        if (status == NC_NOERR || aborts) {
            std::exchange(file.served, nullptr)->release();
        }
    }
    report(file);
    file.is_reported = false;
    return status;
}

}  // namespace slabio::interpose

int slabio_interposed_open(const slabio_open_call* call) {
    using namespace slabio::interpose;
    if (Inside::is_any() || call->path == nullptr) {
        return call->stock(call);
    }
    OpenFile file{.path = call->path, .is_reported = has_option("report")};
    int ncid = 0;
    try {
        const Inside inside(file);
        ncid = open(*call, file);
    } catch (const std::exception&) {
        const int status = status_of_exception(file);
        if (const Inside inside(file); file.served) {
            drop_shadow(file);
        }
        return status;
    }
    intercept(ncid, open_file(ncid) = std::move(file));
    if (call->ncid != nullptr) {
        *call->ncid = ncid;
    }
    return NC_NOERR;
}
