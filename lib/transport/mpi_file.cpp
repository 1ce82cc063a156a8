#include "transport/mpi_file.hpp"

#include <algorithm>
#include <array>

#include "comm/mpi_call.hpp"
#include "support/arithmetic.hpp"
#include "support/fail.hpp"
#include "support/posix_file.hpp"
#include "transport/mpi_opening.hpp"

namespace slabio::detail {
namespace {

/// Runs a transfer, and gives the number of bytes that it moved.
template <class Call>
std::size_t moved_by(Call call) {
    MPI_Status status{};
    watch_for_disk_faults([&] { check_mpi(call(&status), ErrorCode::io); });
    int count = 0;
    MPI_Get_count(&status, MPI_BYTE, &count);
    return static_cast<std::size_t>(std::max(count, 0));
}

int count_for(std::size_t bytes) {
    return static_cast<int>(std::min(bytes, gibibyte));
}

[[noreturn]] void fail_short_write() {
    fail(ErrorCode::io, "the write was cut short; the disk may be full");
}

}  // namespace

MpiFile::MpiFile(MPI_Comm comm, LibraryPath path, const Hints& hints, int mode) : path_(std::move(path)) {
    check_mpi(MPI_File_open(comm, path_.c_str(), mode, MpiOpening(path_.path(), hints).info(), &file_),
              ErrorCode::io);
    MPI_File_set_errhandler(file_, MPI_ERRORS_RETURN);
}

MpiFile::~MpiFile() {
    if (file_ != MPI_FILE_NULL && mpi_is_running()) {
        MPI_File_close(&file_);
    }
}

void MpiFile::read(std::size_t offset, std::span<std::byte> bytes) {
    for (std::size_t got = 1; got > 0 && !bytes.empty(); offset += got, bytes = bytes.subspan(got)) {
        got = moved_by([&](MPI_Status* status) {
            return MPI_File_read_at(file_, static_cast<MPI_Offset>(offset), bytes.data(),
                                    count_for(bytes.size()), MPI_BYTE, status);
        });
    }
    std::ranges::fill(bytes, std::byte{0});
}

void MpiFile::write(std::size_t offset, ByteSpan bytes) {
    is_unsynced_ = true;
    while (!bytes.empty()) {
        const std::size_t done = moved_by([&](MPI_Status* status) {
            return MPI_File_write_at(file_, static_cast<MPI_Offset>(offset), bytes.data(),
                                     count_for(bytes.size()), MPI_BYTE, status);
        });
        if (done == 0) {
            fail_short_write();
        }
        offset += done;
        bytes = bytes.subspan(done);
    }
}

bool MpiFile::sync_writes() {
    if (!std::exchange(is_unsynced_, false)) {
        return false;
    }
    watch_for_disk_faults([&] { check_mpi(MPI_File_sync(file_), ErrorCode::io); });
    return true;
}

void MpiFile::write_together(std::span<const Stretch> stretches) {
    is_unsynced_ = true;
    std::vector<int> lengths;
    std::vector<MPI_Aint> offsets;
    Bytes packed;
    for (const auto& [offset, bytes] : stretches) {
        lengths.push_back(static_cast<int>(bytes.size()));
        offsets.push_back(static_cast<MPI_Aint>(offset));
        if (stretches.size() > 1) {
            packed.insert(packed.end(), bytes.begin(), bytes.end());
        }
    }
    const ByteSpan values = stretches.size() == 1 ? stretches[0].bytes : packed;
    MPI_Datatype view = MPI_BYTE;
    if (!stretches.empty()) {
        MPI_Type_create_hindexed(static_cast<int>(lengths.size()), lengths.data(), offsets.data(), MPI_BYTE,
                                 &view);
        MPI_Type_commit(&view);
    }
    const std::size_t done = moved_by([&](MPI_Status* status) {
        const int viewed = MPI_File_set_view(file_, 0, MPI_BYTE, view, "native", MPI_INFO_NULL);
        const int written = MPI_File_write_at_all(
            file_, 0, values.data(), viewed == MPI_SUCCESS ? count_for(values.size()) : 0, MPI_BYTE, status);
        const int restored = MPI_File_set_view(file_, 0, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL);
        if (view != MPI_BYTE) {
            MPI_Type_free(&view);
        }
        return std::max({viewed, written, restored});  // MPI_SUCCESS is 0, and errors are above it.
    });
    if (done < values.size()) {
        fail_short_write();
    }
}

std::string MpiFile::hint(const char* name) const {
    MPI_Info info = MPI_INFO_NULL;
    check_mpi(MPI_File_get_info(file_, &info), ErrorCode::io);
    std::array<char, MPI_MAX_INFO_VAL + 1> value{};
    int is_there = 0;
    MPI_Info_get(info, name, MPI_MAX_INFO_VAL, value.data(), &is_there);
    MPI_Info_free(&info);
    return value.data();
}

void MpiFile::close() {
    check_mpi(MPI_File_close(&file_), ErrorCode::io);
}

}  // namespace slabio::detail
