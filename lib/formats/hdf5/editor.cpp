// The metadata editor for NetCDF-4 and HDF5. HDF5 is not in its parallel mode, in which it changes metadata
// in place and hangs if that fails on some ranks. It runs on a staged file, and never sees a write fail.
#include <algorithm>
#include <numeric>
#include <set>

#include "formats/hdf5/definer.hpp"
#include "formats/hdf5/describe.hpp"
#include "formats/hdf5/scales.hpp"
#include "formats/hdf5/staged_hdf5.hpp"
#include "formats/libraries.hpp"
#include "geometry/tiling.hpp"
#include "schema/names.hpp"
#include "support/fail.hpp"
#include "support/scratch.hpp"

namespace slabio::detail {
namespace {

void cut(hid_t dataset, std::size_t length) {
    if (Lengths extent = extent_of(Handle(H5Dget_space(dataset))); extent.at(0) > length) {
        extent[0] = length;
        check_hdf5(H5Dset_extent(dataset, extent.data()));
    }
}

class Hdf5Editor final : public MetadataEditor {
public:
    Hdf5Editor(const Request& request, Format format)
        : request_(request), format_(format), definer_(format, false), stage_(FileImage(request.file)) {
        open();
        stage_.declared_end = stage_.end = end();
        stage_.keep_space();
    }

    // What HDF5 writes as it closes is dropped.
    ~Hdf5Editor() override {
        const QuietHdf5 quiet;
        try_to([&] { hdf5_.value().close(); });
    }
    Hdf5Editor(const Hdf5Editor&) = delete;
    Hdf5Editor& operator=(const Hdf5Editor&) = delete;

    StoredForm add(const AnyVariable& variable, bool grows) override {
        StoredForm form;
        stage_.run([&] {
            form = at(variable_title(variable.name),
                      [&] { return writable_form_of(hdf5_->datasets()[variable.name], variable); });
        });
        return variables_.emplace_back(Edited{variable.name, std::move(form), grows}).form;
    }

    void locate(std::size_t variable, std::size_t rows, std::vector<ChunkRun>& runs) override {
        const QuietHdf5 quiet;
        const StoredForm& form = variables_[variable].form;
        const Datasets::Dataset& dataset = dataset_of(variable);
        if (dataset.chunk.empty()) {
            if (H5Dget_storage_size(dataset.handle) > 0) {
                runs.push_back({variable, 0, H5Dget_offset(dataset.handle)});
            }
        } else if (dataset.is_early || H5Dget_storage_size(dataset.handle) > 0) {
            for (std::size_t number = 0, count = form.chunks_in(rows); number < count; ++number) {
                if (const auto place = place_of(variable, form.chunk_box(number).start)) {
                    append(runs,
                           {variable, number, place->offset, 1, 0, form.is_compressed() ? place->size : 0});
                }
            }
        }
        if (!variables_[variable].grows && !form.is_compressed()) {
            hdf5_->datasets().close(variables_[variable].name);
        }
    }

    ChunkRun reserve(std::size_t variable, Run chunks) override {
        const std::size_t bytes = variables_[variable].form.chunk_bytes();
        const Alignment alignment = alignment_for(request_.hints);
        const std::size_t boundary = bytes >= alignment.from_bytes ? alignment.boundary : 1;
        const std::size_t stride = round_up(bytes, boundary);
        // Whole pages can be written past the page cache.
        const std::size_t start = bytes >= 64 * page_bytes ? std::lcm(boundary, page_bytes) : boundary;
        const std::size_t gap = round_up(end(), start) - end();
        return {variable, chunks.start, reserve(gap + chunks.length * stride) + gap, chunks.length, stride};
    }

    std::size_t reserve(std::size_t bytes) override {
        const std::size_t address = stage_.end = end();
        stage_.run([&] { check_hdf5(H5Fincrement_filesize(hdf5_->file(), bytes)); });
        stage_.least_end = address + bytes;
        return address;
    }

    std::size_t declared_end() override { return stage_.declared_end; }

    std::size_t end() override {
        const QuietHdf5 quiet;
        haddr_t end = 0;
        check_hdf5(H5Fget_eoa(hdf5_->file(), &end));
        return end;
    }

    void check(const Blueprint& blueprint) override {
        stage_.run([&] { definer_.check(hdf5_->file(), blueprint); });
    }

    // The flush takes the heaps out of HDF5's cache, where they would later pass for values. And once the
    // file is opened anew, HDF5 has forgotten the space that it freed, which the last patch still names.
    void define(const Blueprint& blueprint) override {
        has_changes_ = true;
        bool has_freed = false;
        stage_.run([&] {
            shrink_cache();
            has_freed = definer_.define(hdf5_->file(), blueprint);
            check_hdf5(H5Fflush(hdf5_->file(), H5F_SCOPE_LOCAL));
        });
        if (has_freed) {
            reopen();
        }
    }

    std::size_t add_anchor(std::uint64_t id) override {
        const std::size_t address = reserve(sizeof id);
        request_.transport->write(address, std::as_bytes(std::span(&id, 1)));
        return address;
    }

    void grow(const std::string& dimension, std::span<const std::size_t> variables, std::size_t length,
              const AddressMap& places) override {
        const QuietHdf5 quiet;
        has_changes_ = true;
        for (const std::size_t variable : variables) {
            const StoredForm& form = variables_[variable].form;
            const Datasets::Dataset& dataset = dataset_of(variable);
            if (!form.is_early) {
                extend_filled(dataset.handle, dataset.space, length);
                continue;
            }
            std::size_t next = form.chunks_in(extent_of(dataset.space)[0]);
            stage_.run_steered(
                {[&] {
                    return places.find(variable, next++).value_or(ChunkRun{0, 0, HADDR_UNDEF}).address;
                }},
                [&] { extend(dataset.handle, dataset.space, length); });
        }
        // NetCDF takes the length from the variables.
        if (format_ == Format::hdf5 && hdf5_->datasets().has(dimension)) {
            if (const Handle scale = hdf5_->datasets().open(dimension); is_scale(scale)) {
                extend_filled(scale, Handle(H5Dget_space(scale)), length);
            }
        }
    }

    // HDF5 would rewrite a chunk that it cuts through, and move it if it is compressed.
    void shorten(const std::string& dimension, std::span<const std::size_t> variables,
                 std::size_t length) override {
        has_changes_ = true;
        stage_.run([&] {
            shorten_others(dimension, variables, length);
            check_hdf5(H5Fflush(hdf5_->file(), H5F_SCOPE_LOCAL));
            for (const std::size_t variable : variables) {
                cut(dataset_of(variable).handle, length - length % variables_[variable].form.chunk[0]);
            }
        });
        reopen();
    }

    void enter(const ChunkRun& chunks) override {
        const QuietHdf5 quiet;
        has_changes_ = true;
        const StoredForm& form = variables_[chunks.variable].form;
        const Datasets::Dataset& dataset = dataset_of(chunks.variable);
        if (dataset.chunk.empty()) {
            enter_contiguous(dataset, chunks.address);
            hdf5_->datasets().close(variables_[chunks.variable].name);
            return;
        }
        const std::size_t bytes = form.is_compressed() ? chunks.compressed_bytes : form.chunk_bytes();
        for (std::size_t number = chunks.first; number < chunks.first + chunks.count; ++number) {
            const Shape corner = form.chunk_box(number).start;
            const std::size_t address = chunks.part(number).address;
            auto old = form.is_compressed() ? place_of(chunks.variable, corner) : std::nullopt;
            if (old && old->size == bytes) {  // HDF5 moves a chunk only if its size changes.
                const StagedFile::Range longer{old->offset - 1, bytes + 1};
                enter_chunk(dataset, corner, longer, std::exchange(old, longer));
            }
            enter_chunk(dataset, corner, {address, bytes}, old);
        }
    }

    Patch take_patch() override {
        if (!std::exchange(has_changes_, false)) {
            return {};
        }
        stage_.run([&] {
            hdf5_->datasets().close_idle();
            check_hdf5(H5Fflush(hdf5_->file(), H5F_SCOPE_LOCAL));
        });
        return stage_.take_changes();
    }

    void note_carried_out(std::size_t count) override { stage_.note_carried_out(count); }

private:
    struct Edited {
        std::string name;
        StoredForm form;
        bool grows;
    };

    void open() { hdf5_.emplace(stage_, request_.hints, request_.changing_variables); }

    void reopen() {
        stage_.run([&] { hdf5_->close(); });
        open();
    }

    /// The datasets of a dimension that are none of these variables: its bare scale, and strings.
    void shorten_others(const std::string& dimension, std::span<const std::size_t> variables,
                        std::size_t length) {
        const Handle scale = hdf5_->datasets().has(dimension) ? hdf5_->datasets().open(dimension) : Handle();
        if (scale < 0 || !is_scale(scale)) {
            return;
        }
        std::set<decltype(identity_of(scale))> own;
        std::ranges::for_each(variables,
                              [&](std::size_t each) { own.insert(identity_of(dataset_of(each).handle)); });
        for (const Link& link : all_links(hdf5_->file())) {
            const Handle object =
                link.hard ? Handle(H5Oopen(hdf5_->file(), link.path.c_str(), H5P_DEFAULT)) : Handle();
            if (link.hard && H5Iget_type(object) == H5I_DATASET && !own.contains(identity_of(object)) &&
                (is_scale(object) ? identity_of(object) == identity_of(scale)
                                  : std::ranges::count(scales_of(object, 0), identity_of(scale)) > 0)) {
                cut(object, length);
            }
        }
    }

    /// A flush looks at all that HDF5 has cached, and so would take longer with each definition.
    void shrink_cache() {
        H5AC_cache_config_t cache{};
        cache.version = H5AC__CURR_CACHE_CONFIG_VERSION;
        check_hdf5(H5Fget_mdc_config(hdf5_->file(), &cache));
        cache.set_initial_size = true;
        cache.min_size = cache.initial_size =
            std::min(cache.max_size, (128 + 16 * request_.changing_variables) * kibibyte);
        check_hdf5(H5Fset_mdc_config(hdf5_->file(), &cache));
    }

    const Datasets::Dataset& dataset_of(std::size_t variable) {
        return hdf5_->datasets()[variables_[variable].name];
    }

    /// HDF5 fills new chunks by itself in compressed datasets that its parallel mode has made.
    void extend_filled(hid_t dataset, hid_t space, std::size_t length) {
        bool has_filled = false;
        const auto write = [&](std::size_t offset, ByteSpan bytes) {
            request_.transport->write(offset, bytes);
            has_filled = true;
        };
        stage_.run_writing(write, [&] { extend(dataset, space, length); });
        if (has_filled && !request_.is_coherent) {
            request_.transport->sync();  // Other nodes will write there.
        }
    }

    void enter_chunk(const Datasets::Dataset& dataset, const Shape& corner, StagedFile::Range place,
                     std::optional<StagedFile::Range> old) {
        steer(place.offset, old ? old->offset + old->size : 0, [&] {
            check_hdf5(H5Dwrite_chunk(dataset.handle, H5P_DEFAULT, 0, dataset.start_of(corner).data(),
                                      place.size, untouched_.get(place.size)));
        });
    }

    /// Writing one cell gives it its place.
    void enter_contiguous(const Datasets::Dataset& dataset, std::size_t address) {
        const Lengths first(extent_of(dataset.space).size());
        const Handle cell(H5Scopy(dataset.space));
        check_hdf5(first.empty() ? 0 : H5Sselect_elements(cell, H5S_SELECT_SET, 1, first.data()));
        const Handle type(H5Dget_type(dataset.handle));
        steer(address, 0, [&] {
            check_hdf5(H5Dwrite(dataset.handle, type, make_space({}), cell, H5P_DEFAULT,
                                Bytes(H5Tget_size(type)).data()));
        });
    }

    void steer(std::size_t address, std::size_t replaced_end, const std::function<void()>& call) {
        std::size_t asked = 0;
        stage_.run_steered({[&] { return ++asked, address; }, replaced_end}, call);
        if (asked != 1) {
            fail(ErrorCode::internal, "HDF5 did not take the place that a chunk was given");
        }
    }

    std::optional<StagedFile::Range> place_of(std::size_t variable, const Shape& corner) {
        const Datasets::Dataset& dataset = dataset_of(variable);
        const Lengths start = dataset.start_of(corner);
        const std::size_t bytes = dataset.compressed || !dataset.is_early
                                      ? stored_chunk_bytes(dataset.handle, start)
                                      : variables_[variable].form.chunk_bytes();
        if (bytes == 0) {
            return std::nullopt;
        }
        return stage_.trace([&] {
            read_stored_chunk(dataset.handle, start, {untouched_.get(bytes), bytes});
        });
    }

    Request request_;
    Format format_;
    Hdf5Definer definer_;
    std::vector<Edited> variables_;
    StagedFile stage_;
    std::optional<StagedHdf5> hdf5_;
    Scratch untouched_;  ///< stands in for a chunk's bytes
    bool has_changes_ = false;
};

}  // namespace

std::unique_ptr<MetadataEditor> edit_hdf5(const MetadataEditor::Request& request, Format format) {
    return std::make_unique<Hdf5Editor>(request, format);
}

}  // namespace slabio::detail
