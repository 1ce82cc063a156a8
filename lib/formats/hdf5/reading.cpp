#include "formats/hdf5/reading.hpp"

#include "formats/hdf5/describe.hpp"
#include "formats/hdf5/own_marks.hpp"
#include "formats/hdf5/storage.hpp"
#include "formats/libraries.hpp"
#include "formats/trailer.hpp"

namespace slabio::detail {
namespace {

Handle open_to_read(StagedFile& stage, const FileImage& image) {
    Handle file;
    stage.run([&] {
        file =
            Handle(H5Fopen(image.file().path().c_str(), H5F_ACC_RDONLY, stage.access()), ErrorCode::bad_file);
    });
    return file;
}

}  // namespace

Hdf5Reading::Open::Open(FileImage file_image)
    : image(std::move(file_image)), stage(image), file(open_to_read(stage, image)), datasets(file, true) {}

Contents Hdf5Reading::describe(const Recorded& recorded) {
    const QuietHdf5 quiet;
    Contents contents = describe_hdf5(open_->file, recorded);
    add_storage(recorded, contents);
    return contents;
}

void Hdf5Reading::add_storage(const Recorded& recorded, Contents& contents) {
    const QuietHdf5 quiet;
    describe_storage(open_->datasets, recorded, contents);
}

void Hdf5Reading::read(const AnyVariable& variable, const Box& box, std::byte* values) {
    open_->stage.run([&] { open_->datasets.read(variable.name, box, values); });
}

Shape Hdf5Reading::stored_shape(const AnyVariable& variable) {
    const QuietHdf5 quiet;
    Lengths extent = extent_of(open_->datasets[variable.name].space);
    extent.resize(variable.shape.size());
    return extent;
}

std::optional<std::string> Hdf5Reading::label() {
    const QuietHdf5 quiet;
    return read_label(open_->file);
}

bool Hdf5Reading::has_writers_mark() {
    const QuietHdf5 quiet;
    return detail::has_writers_mark(open_->file) || is_old_original(open_->file);
}

Extract Hdf5Reading::index(Sampling /*sampling*/) {
    const QuietHdf5 quiet;
    if (!is_old_original(open_->file)) {
        haddr_t end = 0;
        check_hdf5(H5Fget_eoa(open_->file, &end));
        const auto trailer = decode_trailer(open_->image.read(round_up(end, 8), Trailer::bytes));
        return trailer ? open_->image.from(trailer->index_offset) : Extract();
    }
    const auto& dataset = open_->datasets[old_index];
    const Lengths extent = extent_of(dataset.space);
    return {extent.size() == 1 && dataset.memory.type == Type::uint8 ? extent[0] : 0,
            [this](std::size_t offset, std::span<std::byte> bytes) {
                read({old_index}, {offset, bytes.size()}, bytes.data());
            }};
}

std::unique_ptr<Backend> read_hdf5(const FileImage& image) {
    return std::make_unique<Hdf5Reading>(image);
}

}  // namespace slabio::detail
