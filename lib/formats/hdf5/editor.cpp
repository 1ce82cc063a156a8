// The metadata editor for NetCDF-4 and HDF5. HDF5 is not in its parallel mode, in which it changes metadata
// in place and hangs if that fails on some ranks. It runs on a staged file, and never sees a write fail.
#include <algorithm>
#include <set>

#include "formats/hdf5/definer.hpp"
#include "formats/hdf5/describe.hpp"
#include "formats/hdf5/staged_hdf5.hpp"
#include "formats/libraries.hpp"
#include "geometry/tiling.hpp"
#include "schema/names.hpp"
#include "support/fail.hpp"
#include "support/scratch.hpp"

namespace slabio::detail {
namespace {

class Hdf5Editor final : public MetadataEditor {
public:
    Hdf5Editor(const Request& request, Format format)
        : request_(request), format_(format), definer_(format, false), stage_(FileImage(request.file)) {
        open();
        stage_.end = end();
        stage_.keep_space();
    }

    // What HDF5 writes as it closes is dropped.
    ~Hdf5Editor() override {
        const QuietHdf5 quiet;
        FirstFailure().keep([&] { hdf5_.value().close(); });
    }
    Hdf5Editor(const Hdf5Editor&) = delete;
    Hdf5Editor& operator=(const Hdf5Editor&) = delete;

    StoredForm add(const AnyVariable& variable, bool grows) override {
        StoredForm form;
        stage_.run([&] { form = at(variable_title(variable.name), [&] { return form_of(variable); }); });
        return variables_.emplace_back(Edited{variable.name, std::move(form), grows}).form;
    }

    void locate(std::size_t variable, const Box& cells, std::vector<ChunkRun>& runs) override {
        const QuietHdf5 quiet;
        const StoredForm& form = variables_[variable].form;
        const Datasets::Dataset& dataset = dataset_of(variable);
        if (!dataset.chunk.empty()) {
            Shape shape = form.shape;
            shape[0] = end_of(cells, 0);
            Tiling(shape, form.chunk, form.chunk.cells())
                .for_each_fragment(cells, [&](std::size_t number, const Box& chunk, const Box& /*part*/) {
                    if (const auto place = place_of(variable, chunk.start)) {
                        append(runs, {variable, number, place->offset, 1, 0,
                                      form.is_compressed() ? place->size : 0});
                    } else if (!form.is_compressed()) {
                        append(runs,
                               {variable, number, allocate(dataset, chunk.start, form.chunk_bytes()).offset});
                    }
                });
        } else if (const haddr_t address = H5Dget_offset(dataset.handle); address != HADDR_UNDEF) {
            runs.push_back({variable, 0, address});
        }
        if (!variables_[variable].grows && !form.is_compressed()) {
            hdf5_->datasets().close(variables_[variable].name);
        }
    }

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
            stage_.run([&] { hdf5_->close(); });
            open();
        }
    }

    std::size_t add_anchor(std::uint64_t id) override {
        stage_.run([&] { check_hdf5(H5Fincrement_filesize(hdf5_->file(), sizeof id)); });
        stage_.least_end = end();
        request_.transport->write(end() - sizeof id, std::as_bytes(std::span(&id, 1)));
        has_changes_ = true;
        return end() - sizeof id;
    }

    // Tiny steps come far more often than their chunks, so HDF5 hears of a length only when it must.
    void grow(const std::string& dimension, std::span<const std::size_t> variables,
              std::size_t length) override {
        has_changes_ = true;
        for (const std::size_t variable : variables) {
            if (std::exchange(variables_[variable].wanted_length, length) == 0) {
                outgrown_.push_back(variable);
            }
        }
        if (format_ == Format::hdf5) {  // NetCDF takes the length from the variables.
            outgrown_scales_[dimension] = length;
        }
    }

    // HDF5 frees a replaced chunk's place and uses it again at once, while the file may still point there.
    Placed place(std::size_t variable, const Shape& cell, std::size_t bytes) override {
        const QuietHdf5 quiet;
        const StoredForm& form = variables_[variable].form;
        const Shape corner = form.chunk_box(cell).start;
        const auto old = place_of(variable, corner);
        const bool replaces = old && unnamed_.erase(old->offset) == 0;
        if (replaces) {
            still_named_[old->offset] = old->offset + old->size;
        }
        if (old) {
            stage_.changes().erase(old->offset, old->size);  // if it was held
        }
        const auto [address, size] = allocate(dataset_of(variable), corner, bytes);
        unnamed_.insert(address);
        const auto after = still_named_.lower_bound(address + size);
        return {{variable, form.chunk_number(cell), address, 1, 0, size},
                replaces,
                after != still_named_.begin() && std::prev(after)->second > address};
    }

    void hold(std::size_t address, ByteSpan bytes) override { stage_.changes().put(address, bytes); }

    [[nodiscard]] bool has_changes() const override { return has_changes_; }

    Patch take_patch(bool only_adds_steps) override {
        catch_up();
        still_named_.clear();
        if (!only_adds_steps) {
            unnamed_.clear();
        }
        if (!std::exchange(has_changes_, false)) {
            return {};
        }
        stage_.run([&] {
            hdf5_->datasets().close_idle();
            check_hdf5(H5Fflush(hdf5_->file(), H5F_SCOPE_LOCAL));
        });
        Patch patch = stage_.take_changes();
        patches_ += patch.empty() ? 0U : 1U;
        return patch;
    }

    void note_carried_out(std::size_t count) override { stage_.keep_only(patches_ - count); }

private:
    struct Edited {
        std::string name;
        StoredForm form;
        bool grows;
        std::size_t wanted_length = 0;  ///< until its dataset has that
    };

    void open() { hdf5_.emplace(stage_, request_.hints, request_.changing_variables); }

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

    /// It has its full length.
    const Datasets::Dataset& dataset_of(std::size_t variable) {
        const Datasets::Dataset& dataset = hdf5_->datasets()[variables_[variable].name];
        if (const std::size_t length = std::exchange(variables_[variable].wanted_length, 0); length > 0) {
            extend_filled(dataset.handle, dataset.space, length);
        }
        return dataset;
    }

    /// HDF5 fills new chunks by itself in some files of other programs, and in compressed ones of
    /// version 1.10.
    void extend_filled(hid_t dataset, hid_t space, std::size_t length) {
        bool has_filled = false;
        const auto write = [&](std::size_t offset, ByteSpan bytes) {
            request_.transport->write(offset, bytes);
            unnamed_.insert(offset);
            has_filled = true;
        };
        stage_.run_writing(write, [&] { extend(dataset, space, length); });
        if (has_filled && !request_.is_coherent) {
            request_.transport->file().sync();  // Other nodes will write there.
        }
    }

    void catch_up() {
        const QuietHdf5 quiet;
        for (const std::size_t variable : std::exchange(outgrown_, {})) {
            dataset_of(variable);
        }
        for (const auto& [name, length] : std::exchange(outgrown_scales_, {})) {
            const Handle scale = hdf5_->datasets().has(name) ? hdf5_->datasets().open(name) : Handle();
            if (scale >= 0 && is_scale(scale)) {
                extend_filled(scale, Handle(H5Dget_space(scale)), length);
            }
        }
    }

    StagedFile::Range allocate(const Datasets::Dataset& dataset, const Shape& corner, std::size_t bytes) {
        has_changes_ = true;
        return stage_.trace([&] {
            check_hdf5(H5Dwrite_chunk(dataset.handle, H5P_DEFAULT, 0, dataset.start_of(corner).data(), bytes,
                                      untouched_.get(bytes)));
        });
    }

    StoredForm form_of(const AnyVariable& variable) {
        const Datasets::Dataset& dataset = hdf5_->datasets()[variable.name];
        std::optional<StoredForm> form = stored_form_of(dataset, variable);
        if (!form) {
            fail(ErrorCode::unsupported,
                 "slabio cannot write its type or its chunks, or its values lie among the metadata or in "
                 "other "
                 "files");
        }
        return std::move(*form);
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
    std::vector<std::size_t> outgrown_;  ///< the variables that may have a wanted length
    std::map<std::string, std::size_t> outgrown_scales_;
    /// The addresses of the compressed chunks that no patch has named yet.
    std::set<std::size_t> unnamed_;
    /// The places of replaced chunks that the last patch still names, from begin to end.
    std::map<std::size_t, std::size_t> still_named_;
    StagedFile stage_;
    std::optional<StagedHdf5> hdf5_;
    Scratch untouched_;  ///< stands in for a chunk's bytes
    bool has_changes_ = false;
    std::size_t patches_ = 0;
};

}  // namespace

std::unique_ptr<MetadataEditor> edit_hdf5(const MetadataEditor::Request& request, Format format) {
    return std::make_unique<Hdf5Editor>(request, format);
}

}  // namespace slabio::detail
