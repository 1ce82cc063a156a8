#include "formats/hdf5/reading.hpp"

#include "formats/hdf5/describe.hpp"
#include "formats/hdf5/own_marks.hpp"
#include "formats/hdf5/storage.hpp"
#include "formats/libraries.hpp"
#include "formats/trailer.hpp"

namespace slabio::detail {
namespace {

/// HDF5 tells where its space ends only under some drivers, and not under MPI-IO's.
std::optional<Trailer> trailer_of(const std::shared_ptr<PosixFile>& raw) {
    StagedFile stage(raw, false);
    const Handle file(H5Fopen(raw->path().c_str(), H5F_ACC_RDONLY, stage.access()), ErrorCode::bad_file);
    haddr_t end = 0;
    check_hdf5(H5Fget_eoa(file, &end));
    Bytes bytes(Trailer::bytes);
    stage.run(StagedFile::Raw::staged, [&] { stage.read(round_up(end, 8), bytes); });
    return decode_trailer(bytes);
}

}  // namespace

Hdf5Reading::Hdf5Reading(const std::filesystem::path& path)
    : raw_(std::make_shared<PosixFile>(path, PosixFile::Access::read)), path_(*raw_, "") {
    const QuietHdf5 quiet;
    if (pending_patch(*raw_)) {
        patched_.emplace(raw_, false);
    }
    const Handle access = patched_ ? patched_->access() : mpi_access(path_.path(), {});
    file_ = Handle(H5Fopen(path_.c_str(), H5F_ACC_RDONLY, access), ErrorCode::bad_file);
    datasets_.emplace(file_, true);
}

Contents Hdf5Reading::describe(const Recorded& recorded) {
    const QuietHdf5 quiet;
    Contents contents = describe_hdf5(file_, recorded);
    add_storage(recorded, contents);
    return contents;
}

void Hdf5Reading::add_storage(const Recorded& recorded, Contents& contents) {
    const QuietHdf5 quiet;
    describe_storage(*datasets_, recorded, contents);
}

void Hdf5Reading::read(const AnyVariable& variable, const Box& box, std::byte* values) {
    const QuietHdf5 quiet;
    datasets_->read(variable.name, box, values);
}

Shape Hdf5Reading::stored_shape(const AnyVariable& variable) {
    const QuietHdf5 quiet;
    Lengths extent = extent_of((*datasets_)[variable.name].space);
    extent.resize(variable.shape.size());
    return extent;
}

std::optional<std::string> Hdf5Reading::label() {
    const QuietHdf5 quiet;
    return read_label(file_);
}

bool Hdf5Reading::has_writers_mark() {
    const QuietHdf5 quiet;
    return detail::has_writers_mark(file_) || is_old_original(file_);
}

Extract Hdf5Reading::index(Sampling /*sampling*/) {
    const QuietHdf5 quiet;
    if (!is_old_original(file_)) {
        const auto trailer = trailer_of(raw_);
        return trailer ? raw_->from(trailer->index_offset) : Extract();
    }
    const auto& dataset = (*datasets_)[old_index];
    const Lengths extent = extent_of(dataset.space);
    return {extent.size() == 1 && dataset.memory.type == Type::uint8 ? extent[0] : 0,
            [this](std::size_t offset, std::span<std::byte> bytes) {
                read({old_index}, {offset, bytes.size()}, bytes.data());
            }};
}

std::unique_ptr<Backend> read_hdf5(const std::filesystem::path& path) {
    return std::make_unique<Hdf5Reading>(path);
}

}  // namespace slabio::detail
