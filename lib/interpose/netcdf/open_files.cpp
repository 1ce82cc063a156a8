// Which way a file goes, from its opening to its report.
#include "interpose/netcdf/open_files.hpp"

#include <deque>

#include "interpose/stub/netcdf.h"

namespace slabio::interpose::netcdf {
namespace {

/// Null if there is none.
const char* reason_for_stock(const slabio_open_call& call) {
    return !call.is_parallel                               ? "it is opened serially"
           : !call.creates && (call.mode & NC_WRITE) == 0  ? "it is opened read-only"
           : call.creates && has_option("strict")          ? strict
           : call.creates && (call.mode & NC_NETCDF4) == 0 ? "it is not NetCDF-4"
           : (call.mode & (NC_DISKLESS | NC_INMEMORY | NC_MMAP | NC_UDF0 | NC_UDF1)) != 0
               ? "its mode is not valid"
               : oddity_of(call.path);
}

/// Outside nc_close and nc_abort, which free the shadow's ncid themselves.
void drop_shadow(OpenFile& file) {
    const std::unique_ptr<File> served = std::move(file.served);
    served->release();
    if (served->ncid() >= 0) {
        NC& shadow = file_of(served->ncid());
        del_from_NCList(&shadow);
        free_NC(&shadow);
    }
}

int hand_over(OpenFile& file, const std::string& why) {
    file.note_stock(why, file.served->is_published());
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
    file.is_root = rank == 0;
    std::string why;
    if (const char* const reason = reason_for_stock(call)) {
        why = reason;
    } else {
        file.served = std::make_unique<File>(call.path, call.mode, comm,
                                             call.is_fortran ? MPI_Info_f2c(static_cast<MPI_Fint>(call.info))
                                                             : handle_from<MPI_Info>(call.info));
        try {
            call.creates ? file.served->create()
                         : file.served->reopen(has_option("strict") ? strict : nullptr);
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
    file.note_stock(why);
    int ncid = 0;
    slabio_open_call own = call;
    own.ncid = &ncid;
    check(call.stock(&own));
    int format = 0;
    nc_inq_format_extended(ncid, &format, nullptr);
    if (format == NC_FORMATX_PNETCDF) {
        file.is_reported = false;  // It has a route of its own, as PnetCDF's file.
    } else if (format == NC_FORMATX_NC_HDF5 && (call.mode & NC_WRITE) != 0) {
        load_variables(ncid);
    }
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
    if (Inside::of(Library::netcdf)) {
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
            status = file.status_of_exception();
        }
        if (status == NC_NOERR || aborts) {
            std::exchange(file.served, nullptr)->release();
        }
    }
    file.report();
    return status;
}

}  // namespace slabio::interpose::netcdf

extern "C" int slabio_netcdf_open(const slabio_open_call* call) {
    using namespace slabio::interpose;
    using namespace netcdf;
    if (Inside::of(Library::netcdf) || call->path == nullptr) {
        return call->stock(call);
    }
    OpenFile file{{.library = Library::netcdf, .path = call->path, .is_reported = has_option("report")}};
    int ncid = 0;
    try {
        const Inside inside(file);
        ncid = open(*call, file);
    } catch (const std::exception&) {
        const int status = file.status_of_exception();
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
