// The metadata editor for NetCDF-4 and HDF5. HDF5 is not in its parallel mode, in which it changes metadata
// in place and hangs if that fails on some ranks. It runs on a staged file, and never sees a write fail.
#include <algorithm>
#include <set>

#include "formats/hdf5/staged_hdf5.hpp"
#include "formats/libraries.hpp"
#include "geometry/tiling.hpp"
#include "schema/names.hpp"
#include "support/fail.hpp"
#include "support/scratch.hpp"

namespace slabio::detail {
namespace {

std::vector<FilterStep> filters_of(hid_t dataset) {
    const Handle creation(H5Dget_create_plist(dataset));
    std::vector<FilterStep> filters(static_cast<std::size_t>(check_hdf5(H5Pget_nfilters(creation))));
    for (unsigned i = 0; i < filters.size(); ++i) {
        std::size_t count = 32;
        filters[i].parameters.resize(count);
        filters[i].id = static_cast<unsigned>(check_hdf5(
            H5Pget_filter2(creation, i, nullptr, &count, filters[i].parameters.data(), 0, nullptr, nullptr)));
        filters[i].parameters.resize(count);
    }
    return filters;
}

class Hdf5Editor final : public MetadataEditor {
public:
    Hdf5Editor(const Request& request, Format format)
        : variables_(request.variables),
          // NetCDF takes the length from the variables, and leaves a scale that is none of them empty.
          scale_(format == Format::hdf5 ? request.unlimited : ""),
          // HDF5 1.10 fills the compressed chunks of a new step by itself.
          stage_(FileImage(request.file),
                 [this, transport = request.transport](std::size_t offset, ByteSpan bytes) {
                     transport->write(offset, bytes);
                     unnamed_.insert(offset);
                 }),
          hdf5_(stage_, request.hints,
                request.compressed_variables + static_cast<std::size_t>(std::ranges::count_if(
                                                   variables_, &Request::Variable::has_steps))) {
        stage_.run([&] {
            for (const AnyVariable& variable : variables_) {
                forms_.push_back(at(variable_title(variable.name), [&] { return form_of(variable); }));
            }
        });
    }

    // What HDF5 writes as it closes is dropped.
    ~Hdf5Editor() override {
        const QuietHdf5 quiet;
        FirstFailure().keep([&] { hdf5_.close(); });
    }
    Hdf5Editor(const Hdf5Editor&) = delete;
    Hdf5Editor& operator=(const Hdf5Editor&) = delete;

    StoredForm form(std::size_t variable) override { return forms_[variable]; }

    void locate(std::size_t variable, const Box& cells, std::vector<ChunkRun>& runs) override {
        const QuietHdf5 quiet;
        const StoredForm& form = forms_[variable];
        const Datasets::Dataset& dataset = dataset_of(variable);
        if (dataset.chunk.empty()) {
            if (const haddr_t address = H5Dget_offset(dataset.handle); address != HADDR_UNDEF) {
                runs.push_back({variable, 0, address});
            }
            return;
        }
        Shape shape = form.shape;
        shape[0] = end_of(cells, 0);
        Tiling(shape, form.chunk, form.chunk.cells())
            .for_each_fragment(cells, [&](std::size_t number, const Box& chunk, const Box& /*part*/) {
                if (const auto place = place_of(variable, chunk.start)) {
                    append(runs,
                           {variable, number, place->offset, 1, 0, form.is_compressed() ? place->size : 0});
                }
            });
    }

    std::size_t end() override {
        haddr_t end = 0;
        check_hdf5(H5Fget_eoa(hdf5_.file(), &end));
        return end;
    }

    void grow(std::size_t steps) override {
        has_changes_ = true;
        stage_.run([&] {
            for (std::size_t variable = 0; variable < variables_.size(); ++variable) {
                if (variables_[variable].has_steps) {
                    const Datasets::Dataset& dataset = dataset_of(variable);
                    extend(dataset.handle, dataset.space, steps);
                }
            }
            // The copy of a plain HDF5 file may have no scale.
            if (!scale_.empty() && hdf5_.datasets().has(scale_)) {
                const Handle scale = hdf5_.datasets().open(scale_);
                extend(scale, Handle(H5Dget_space(scale)), steps);
            }
        });
    }

    // HDF5 frees a replaced chunk's place and uses it again at once, while the file may still point there.
    Placed place(std::size_t variable, const Shape& cell, std::size_t bytes) override {
        const QuietHdf5 quiet;
        has_changes_ = true;
        const StoredForm& form = forms_[variable];
        const Shape corner = form.chunk_box(cell).start;
        const auto old = place_of(variable, corner);
        const bool replaces = old && unnamed_.erase(old->offset) == 0;
        if (replaces) {
            still_named_[old->offset] = old->offset + old->size;
        }
        if (old) {
            stage_.changes().erase(old->offset, old->size);  // if it was held
        }
        const Datasets::Dataset& dataset = dataset_of(variable);
        const auto [address, size] = stage_.trace([&] {
            check_hdf5(H5Dwrite_chunk(dataset.handle, H5P_DEFAULT, 0, start_of(dataset, corner).data(), bytes,
                                      untouched_.get(bytes)));
        });
        unnamed_.insert(address);
        const auto after = still_named_.lower_bound(address + size);
        return {{variable, form.chunk_number(cell), address, 1, 0, size},
                replaces,
                after != still_named_.begin() && std::prev(after)->second > address};
    }

    void hold(std::size_t address, ByteSpan bytes) override { stage_.changes().put(address, bytes); }

    Patch take_patch(bool only_adds_steps) override {
        still_named_.clear();
        if (!only_adds_steps) {
            unnamed_.clear();
        }
        if (!std::exchange(has_changes_, false)) {
            return {};
        }
        stage_.run([&] { check_hdf5(H5Fflush(hdf5_.file(), H5F_SCOPE_LOCAL)); });
        Patch patch = stage_.take_changes();
        patches_ += patch.empty() ? 0U : 1U;
        return patch;
    }

    void note_carried_out(std::size_t count) override { stage_.keep_only(patches_ - count); }

private:
    const Datasets::Dataset& dataset_of(std::size_t variable) {
        return hdf5_.datasets()[variables_[variable].name];
    }

    /// NetCDF has one more dimension, for a complex number's parts.
    static Lengths start_of(const Datasets::Dataset& dataset, const Shape& corner) {
        Lengths start = lengths_of(corner);
        start.resize(dataset.chunk.size());
        return start;
    }

    StoredForm form_of(const AnyVariable& variable) {
        const Datasets::Dataset& dataset = hdf5_.datasets()[variable.name];
        const Handle type(H5Dget_type(dataset.handle));
        const std::optional<std::size_t> swapped = swapped_bytes_of(type);
        Lengths chunk = dataset.chunk;
        if (!swapped || (chunk.size() > variable.shape.size() && chunk.back() != 2)) {
            fail(
                ErrorCode::unsupported,
                "slabio cannot write its type or its chunks; `slabio copy` makes a file that can be resumed");
        }
        chunk.resize(std::min(chunk.size(), variable.shape.size()));
        return {variable.shape,
                dataset.chunk.empty() ? variable.shape : Shape(chunk),
                size_of(variable.type),
                *swapped,
                filters_of(dataset.handle),
                H5Tget_size(type)};
    }

    std::optional<StagedFile::Range> place_of(std::size_t variable, const Shape& corner) {
        const Datasets::Dataset& dataset = dataset_of(variable);
        const Lengths start = start_of(dataset, corner);
        const std::size_t bytes =
            dataset.compressed ? stored_chunk_bytes(dataset.handle, start) : forms_[variable].chunk_bytes();
        if (bytes == 0) {
            return std::nullopt;
        }
        return stage_.trace([&] {
            read_stored_chunk(dataset.handle, start, {untouched_.get(bytes), bytes});
        });
    }

    std::vector<Request::Variable> variables_;
    std::string scale_;
    /// The addresses of the compressed chunks that no patch has named yet.
    std::set<std::size_t> unnamed_;
    /// The places of replaced chunks that the last patch still names, from begin to end.
    std::map<std::size_t, std::size_t> still_named_;
    StagedFile stage_;
    StagedHdf5 hdf5_;
    std::vector<StoredForm> forms_;
    Scratch untouched_;  ///< stands in for a chunk's bytes
    bool has_changes_ = false;
    std::size_t patches_ = 0;
};

}  // namespace

std::unique_ptr<MetadataEditor> edit_hdf5(const MetadataEditor::Request& request, Format format) {
    return std::make_unique<Hdf5Editor>(request, format);
}

}  // namespace slabio::detail
