#include "formats/hdf5/reading.hpp"

#include "formats/chunk_codec.hpp"
#include "formats/hdf5/describe.hpp"
#include "formats/hdf5/heap_guard.hpp"
#include "formats/hdf5/others.hpp"
#include "formats/hdf5/own_marks.hpp"
#include "formats/hdf5/storage.hpp"
#include "formats/hdf5/strings.hpp"
#include "formats/libraries.hpp"
#include "formats/trailer.hpp"
#include "geometry/tiling.hpp"

namespace slabio::detail {
namespace {

Handle open_to_read(StagedFile& stage, const FileImage& image) {
    Handle file;
    stage.run([&] {
        file = Handle(H5Fopen(image.file().path().c_str(), H5F_ACC_RDONLY, stage.access_to_read()),
                      ErrorCode::bad_file);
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
    describe_others(open_->file, contents);
}

std::vector<std::string> Hdf5Reading::read_strings(const StringVariable& variable) {
    const QuietHdf5 quiet;
    HeapGuard guard(open_->image);
    const Handle file = guard.open();
    const Datasets datasets(file, false);
    try {
        return detail::read_strings(datasets.open(datasets.path_of(variable.name)), variable.shape);
    } catch (const Error&) {
        guard.check();
        throw;
    }
}

void Hdf5Reading::read(const AnyVariable& variable, const Box& box, std::byte* values) {
    const std::optional<StoredForm>& form = form_of(variable);
    if (const auto chunks = form && form->is_compressed() ? locate(variable, box) : std::nullopt) {
        chunks->read(values, 1);
        return;
    }
    open_->stage.run([&] { open_->datasets.read(variable.name, box, values); });
}

const std::optional<StoredForm>& Hdf5Reading::form_of(const AnyVariable& variable) {
    if (const auto known = open_->forms.find(variable.name); known != open_->forms.end()) {
        return known->second;
    }
    std::optional<StoredForm> form;
    open_->stage.run([&] { form = stored_form_of(open_->datasets[variable.name], variable); });
    const bool needs_library = !form || (form->is_compressed() && !has_own_codec(form->filters));
    return open_->forms[variable.name] = needs_library ? std::nullopt : form;
}

std::optional<StoredChunks> Hdf5Reading::locate(const AnyVariable& variable, const Box& box) {
    const std::optional<StoredForm>& form = form_of(variable);
    if (!form) {
        return std::nullopt;
    }
    const QuietHdf5 quiet;
    const Datasets::Dataset& dataset = open_->datasets[variable.name];
    StoredChunks stored{open_->image, open_->cache, *form, box};
    if (dataset.chunk.empty()) {
        const haddr_t address = H5Dget_offset(dataset.handle);
        if (address == HADDR_UNDEF || H5Dget_storage_size(dataset.handle) != form->chunk_bytes()) {
            return std::nullopt;
        }
        stored.add(whole(form->shape), address, form->chunk_bytes());
        return stored;
    }
    bool has_all = true;
    Tiling(form->shape, form->chunk, form->chunk.cells())
        .for_each_fragment(box, [&](std::size_t /*number*/, const Box& tile, const Box& /*part*/) {
            const Lengths start = dataset.start_of(tile.start);
            const std::size_t bytes = has_all ? stored_chunk_bytes(dataset.handle, start) : 0;
            has_all = bytes > 0 && bytes <= open_->image.size() &&
                      (form->is_compressed() || bytes == form->chunk_bytes());
            if (has_all) {
                const auto place = open_->stage.trace([&] {
                    has_all = try_to_read_stored_chunk(dataset.handle, start, {untouched_.get(bytes), bytes});
                });
                stored.add({tile.start, form->chunk}, place.offset, place.size);
            }
        });
    return has_all ? std::optional(std::move(stored)) : std::nullopt;
}

StoredForm Hdf5Reading::form(const AnyVariable& variable) {
    StoredForm form;
    open_->stage.run([&] { form = writable_form_of(open_->datasets[variable.name], variable); });
    return form;
}

std::size_t Hdf5Reading::stored_bytes(const AnyVariable& variable) {
    std::size_t bytes = 0;
    open_->stage.run([&] { bytes = H5Dget_storage_size(open_->datasets[variable.name].handle); });
    return bytes;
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
