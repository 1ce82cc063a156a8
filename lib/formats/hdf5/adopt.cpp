// How another program's HDF5 or NetCDF-4 file is made fit for ranks that write at known offsets.

#include <algorithm>
#include <numeric>

#include "formats/chunk_codec.hpp"
#include "formats/hdf5/staged_hdf5.hpp"
#include "formats/hdf5/storage.hpp"
#include "formats/libraries.hpp"
#include "geometry/cells.hpp"
#include "geometry/sweep.hpp"
#include "geometry/tiling.hpp"
#include "schema/fill_value.hpp"
#include "support/checksum.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

/// HDF5 keeps such things in the file as a whole, where a patch of a running job would leave them half done.
void check_superblock(const FileImage& image) {
    StagedFile stage(image);
    const Handle file(H5Fopen("staged", H5F_ACC_RDONLY, stage.access()), ErrorCode::bad_file);
    H5F_info2_t info{};
    check_hdf5(H5Fget_info2(file, &info));
    H5F_fspace_strategy_t strategy{};
    hbool_t persists = false;
    check_hdf5(H5Pget_file_space_strategy(Handle(H5Fget_create_plist(file)), &strategy, &persists, nullptr));
    if (info.super.version > 2 || persists || strategy == H5F_FSPACE_STRATEGY_PAGE ||
        info.sohm.hdr_size > 0) {
        fail(ErrorCode::unsupported,
             "it uses parts of HDF5's format from version 1.10 on, or shared messages, which a killed writer "
             "would leave unreadable");
    }
}

/// Some filters give up on a chunk that they cannot shrink, and some need to know more of it than its bytes.
/// Either would end the run at some later put.
void check_filters_take_noise(const StoredForm& form) {
    Bytes noise(form.chunk_bytes());
    for (std::size_t i = 0; i < noise.size(); ++i) {
        noise[i] = static_cast<std::byte>(checksum({}, i));
    }
    try {
        static_cast<void>(hdf5_compressor()->compress(form, noise.data()));
    } catch (const Error&) {
        Filters filters(form.filters.size());
        std::ranges::transform(form.filters, filters.begin(), &FilterStep::id);
        fail(ErrorCode::unsupported, "slabio cannot pass every chunk through its filters ({})",
             names_of(filters));
    }
}

/// Throws unless the editor can tell the places of all variables, and their chunks can be written.
void check_variables(const std::shared_ptr<PosixFile>& file, const Contents& contents, const Hints& hints) {
    const auto editor = edit_hdf5({file, nullptr, hints}, Format::hdf5);
    std::size_t number = 0;
    for (const VariableDefinition& variable : contents.schema.variables()) {
        std::vector<ChunkRun> runs;
        const StoredForm form = editor->add(variable, variable.grows());
        at(variable_title(variable.name), [&] {
            if (form.is_compressed() && !has_own_codec(form.filters)) {
                check_filters_take_noise(form);
            }
            if (form.is_compressed() && variable.shape.cells() > 0) {
                editor->locate(number, variable.shape[0], runs);
            }
        });
        ++number;
    }
}

void write_fill(const Datasets::Dataset& dataset, const Box& cells, const AttributeValue& fill) {
    constexpr std::size_t slab_cells = 256 * kibibyte;
    for_each_slab(cells, slab_cells, [&](const Box& slab) {
        const auto [start, count] = Hyperslab(dataset.space, slab);
        Bytes values(std::reduce(count.begin(), count.end(), hsize_t{size_of(dataset.memory.type)},
                                 std::multiplies()));
        repeat(fill.bytes().data(), fill.bytes().size(), values.data(), values.size());
        if (!count.empty()) {
            check_hdf5(H5Sselect_hyperslab(dataset.space, H5S_SELECT_SET, start.data(), nullptr, count.data(),
                                           nullptr));
        }
        check_hdf5(H5Dwrite(dataset.handle, dataset.memory.handle, make_space(count), dataset.space,
                            H5P_DEFAULT, values.data()));
    });
}

/// Stores the fill values that readers have only made up so far: in chunks that are absent, and in the steps
/// that a NetCDF variable has fewer of than its dimension.
void store_implied_cells(const Datasets::Dataset& dataset, const VariableDefinition& variable,
                         const Contents& contents) {
    Lengths extent = extent_of(dataset.space);
    extent.resize(variable.shape.size());
    const Shape stored = extent;
    if (without_first(stored) != without_first(variable.shape)) {
        fail(ErrorCode::unsupported, "it is shorter than a dimension other than its first");
    }
    const auto own = contents.own_fills.find(variable.name);
    const bool is_filled = own != contents.own_fills.end() && !is_never_filled(dataset.handle);
    if (!dataset.compressed && stored.cells() > 0) {
        const auto present = allocated_cells(dataset.handle, dataset.space, stored);
        if (present && is_filled) {
            for (const Box& absent : not_covered_by(whole(stored), *present)) {
                write_fill(dataset, absent, own->second);
            }
        }
    }
    if (stored != variable.shape) {
        extend(dataset.handle, dataset.space, variable.shape[0]);
        const AttributeValue fill = fill_or_default(variable);
        if (!dataset.compressed || !is_filled || contents.own_fill(variable.name) != fill.bytes()) {
            write_fill(dataset, steps_of(stored, stored[0], variable.shape[0] - stored[0]), fill);
        }
    }
}

}  // namespace

bool adopt_hdf5(const std::shared_ptr<PosixFile>& file, const Contents& contents, const Hints& hints) {
    const QuietHdf5 quiet;
    check_superblock(FileImage(file));
    check_variables(file, contents, hints);
    StagedFile stage{FileImage(file)};
    StagedHdf5 hdf5(stage, hints);
    haddr_t end = 0;
    check_hdf5(H5Fget_eoa(hdf5.file(), &end));
    file->resize(std::min<std::size_t>(end, file->size()));  // What lay behind would show in new chunks.
    // Plain values go where nothing refers to yet, and so need no patch. A compressed chunk may take the
    // place of the one that it replaces, or free that for others. So those are in the patch, and come last.
    const StagedFile::RawWrite write = [&](std::size_t offset, ByteSpan bytes) {
        file->write(offset, bytes);
    };
    for (const bool compressed : {false, true}) {
        for (const VariableDefinition& variable : contents.schema.variables()) {
            const auto filters = contents.filters.find(variable.name);
            if (compressed != (filters != contents.filters.end() && !filters->second.empty())) {
                continue;
            }
            at(variable_title(variable.name), [&] {
                stage.run_writing(compressed ? nullptr : write, [&] {
                    store_implied_cells(hdf5.datasets()[variable.name], variable, contents);
                    hdf5.datasets().close(variable.name);
                });
            });
        }
    }
    stage.run([&] { hdf5.close(); });
    file->resize(std::max(stage.end, file->size()));
    file->sync();
    commit(*file, stage.changes(), stage.end);
    return true;
}

}  // namespace slabio::detail
