#include <netcdf.h>

#include "formats/hdf5/reading.hpp"
#include "formats/libraries.hpp"
#include "formats/netcdf/hdf5_as_netcdf.hpp"
#include "formats/netcdf/netcdf_c.hpp"
#include "geometry/cells.hpp"
#include "geometry/region.hpp"
#include "schema/fill_value.hpp"
#include "schema/names.hpp"

namespace slabio::detail {
namespace {

/// NetCDF-C silences HDF5 once, as it starts, and relies on that. A `QuietHdf5` around the start would undo
/// it.
QuietHdf5 quiet_netcdf() {
    const auto lock = lock_libraries();
    check_netcdf(nc_initialize());
    return {};
}

class Netcdf4Backend final : public Backend {
public:
    explicit Netcdf4Backend(const FileImage& image) : hdf5_(image) {}

    Contents describe(const Recorded& recorded) override {
        const QuietHdf5 quiet;
        Contents contents = describe_netcdf4(hdf5_.file(), recorded);
        hdf5_.add_storage(recorded, contents);
        if (H5Aexists(hdf5_.file(), "_nc3_strict") > 0) {
            contents.stricter_format = Format::netcdf4_classic;
        }
        for (const VariableDefinition& variable : contents.schema.variables()) {
            fills_.emplace(variable.name, fill_or_default(variable));
        }
        return contents;
    }

    // A variable may be shorter than its unlimited dimensions.
    void read(const AnyVariable& variable, const Box& box, std::byte* values) override {
        const Box stored = whole(hdf5_.stored_shape(variable));
        if (contains(stored, box)) {
            hdf5_.read(variable, box, values);
            return;
        }
        const std::size_t cell_bytes = size_of(variable.type);
        const Bytes& fill = fills_.at(variable.name).bytes();
        repeat(fill.data(), fill.size(), values, box.cells() * cell_bytes);
        if (stored.cells() > 0 && overlap(stored, box)) {
            const Box part = intersection(stored, box);
            Bytes cells(part.cells() * cell_bytes);
            hdf5_.read(variable, part, cells.data());
            const std::byte* next = cells.data();
            for_each_run_in({part}, box, [&](const Run& run) {
                std::copy_n(next, run.length * cell_bytes, values + run.start * cell_bytes);
                next += run.length * cell_bytes;
            });
        }
    }

    std::optional<StoredChunks> locate(const AnyVariable& variable, const Box& box) override {
        return contains(whole(hdf5_.stored_shape(variable)), box) ? hdf5_.locate(variable, box)
                                                                  : std::nullopt;
    }

    StoredForm form(const AnyVariable& variable) override { return hdf5_.form(variable); }
    std::size_t stored_bytes(const AnyVariable& variable) override { return hdf5_.stored_bytes(variable); }

    std::vector<std::string> read_strings(const StringVariable& variable) override {
        return hdf5_.read_strings(variable);
    }

    void reopen(const FileImage& image) override { hdf5_.reopen(image); }
    std::optional<std::string> label() override { return hdf5_.label(); }
    bool has_writers_mark() override { return hdf5_.has_writers_mark(); }
    Extract index(Sampling sampling) override { return hdf5_.index(sampling); }

private:
    Hdf5Reading hdf5_;
    std::map<std::string, AttributeValue>
        fills_;  ///< for the cells of a dimension that a variable does not reach
};

/// A classic file's variables have their fill mode on, which NetCDF-C would carry out at once. So it only
/// makes a pattern, from which HDF5 makes the file.
void clone_classic(const std::filesystem::path& path, const Blueprint& blueprint, const Hints& hints) {
    const std::size_t variables = blueprint.chunks.size();
    const PosixFile pattern = PosixFile::in_memory();
    create_with_netcdf_c(pattern.path(),
                         {blueprint.schema, std::vector<Shape>(variables),
                          std::vector<CompressionSettings>(variables), blueprint.label},
                         {});
    const Original original{pattern.path(), Format::netcdf4, blueprint.original->contents};
    Blueprint clone{blueprint.schema, blueprint.chunks, blueprint.compression, blueprint.label, &original};
    clone.exact_format = blueprint.exact_format;
    clone_hdf5(path, Format::netcdf4, clone, hints);
}

}  // namespace

void create_with_netcdf_c(const std::filesystem::path& path, const Blueprint& blueprint, const Hints& hints) {
    const QuietHdf5 quiet = quiet_netcdf();
    NetcdfC file(path, hints);
    define_netcdf(file, blueprint);
    file.put_attribute(file.root(), NC_GLOBAL, label_attribute, blueprint.label);
    check_netcdf(nc_enddef(file.root()), ErrorCode::unsupported);
    file.close();
}

void create_netcdf4(const std::filesystem::path& path, const Blueprint& blueprint, const Hints& hints) {
    if (blueprint.original == nullptr) {
        create_staged(path, Format::netcdf4, blueprint, hints);
    } else if (blueprint.original->format == Format::cdf5) {
        clone_classic(path, blueprint, hints);
    } else {
        clone_hdf5(path, Format::netcdf4, blueprint, hints);
    }
}

std::unique_ptr<Backend> read_netcdf4(const FileImage& image) {
    return std::make_unique<Netcdf4Backend>(image);
}

}  // namespace slabio::detail
