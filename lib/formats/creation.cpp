// How a new file is made.
#include <algorithm>

#include "formats/built.hpp"
#include "formats/libraries.hpp"
#include "formats/limits.hpp"
#include "formats/trial.hpp"
#include "geometry/tiling.hpp"
#include "schema/fill_value.hpp"
#include "schema/names.hpp"
#include "support/fail.hpp"
#include "support/posix_file.hpp"
#include "transport/mpi_file.hpp"

namespace slabio::detail {
namespace {

/// Metadata up to this size is made in memory.
constexpr std::size_t metadata_in_memory = 256 * mebibyte;

/// The libraries report a file that is too large for the file system late, and obscurely.
void check_that_size_is_possible(const std::filesystem::path& path, const Schema& schema,
                                 std::size_t metadata) {
    std::size_t bytes = 0;
    for (const VariableDefinition& variable : schema.variables()) {
        bytes += with_a_step(variable).cells() * size_of(variable.type);
        if (bytes > INT64_MAX) {
            fail(ErrorCode::invalid_argument, "the sizes of the variables add up to an overflow of 63 bits");
        }
    }
    PosixFile probe = PosixFile::side_file(path, PosixFile::Access::write_or_create);
    at(fmt::format("the variables take {} bytes", bytes), [&] { probe.resize(bytes); });
    probe.reserve(0, metadata);
    std::filesystem::remove(path);
}

/// A generous estimate.
std::size_t metadata_bytes(const Blueprint& blueprint) {
    constexpr std::size_t metadata_bytes_a_chunk = 160;
    const Schema& schema = blueprint.schema;
    const auto attribute_bytes = [](const std::vector<Attribute>& attributes) {
        std::size_t sum = 0;
        for (const auto& [name, value] : attributes) {
            sum += 256 + 2 * (name.size() + value.bytes().size());
            for (const std::string& each : value.strings()) {
                sum += 64 + 2 * each.size();
            }
        }
        return sum;
    };
    std::size_t bytes = 256 * kibibyte + page_bytes * schema.dimensions().size();
    for (const GroupDefinition& group : schema.groups()) {
        bytes += page_bytes + attribute_bytes(group.attributes);
    }
    for (std::size_t i = 0; i < schema.variables().size(); ++i) {
        const VariableDefinition& variable = schema.variables()[i];
        bytes += page_bytes + attribute_bytes(variable.attributes) +
                 metadata_bytes_a_chunk * chunk_count(variable.shape, blueprint.chunks[i]);
    }
    return bytes;
}

/// MPI's hints for striping count only for a file that it creates.
void create_empty(const std::filesystem::path& path, Hints hints) {
    hints.erase(found_stripes_hint);
    if (hints.empty() && PosixFile::create_new(path)) {
        return;
    }
    MpiFile(MPI_COMM_SELF, LibraryPath(path, PosixFile::Access::write_or_create), hints,
            MPI_MODE_CREATE | MPI_MODE_RDWR)
        .close();
}

std::vector<Bytes> own_fills_of(Format format, const std::filesystem::path& path,
                                const Blueprint& blueprint) {
    const auto& variables = blueprint.schema.variables();
    std::optional<Contents> clone;
    if (blueprint.original != nullptr) {
        clone = read_back(format, path, blueprint);
    }
    std::vector<Bytes> fills;
    for (std::size_t i = 0; i < variables.size(); ++i) {
        fills.push_back(clone ? clone->own_fill(variables[i].name) : own_fill_for(format, blueprint, i));
    }
    return fills;
}

std::vector<Bytes> create_with_library(Format format, const std::filesystem::path& path,
                                       const Blueprint& blueprint, const Hints& hints) {
    const LibraryPath name(path, PosixFile::Access::write_or_create);
    watch_for_disk_faults([&] { library_for(format).create(name.path(), blueprint, hints); });
    return own_fills_of(format, path, blueprint);
}

/// Keeps the holes.
void copy_to_disk(const PosixFile& image, const std::filesystem::path& path, const Hints& hints, bool syncs) {
    create_empty(path, hints);
    PosixFile file = PosixFile::side_file(path, PosixFile::Access::write);
    for (auto data = image.next_data(0); data; data = image.next_data(data->second)) {
        for (std::size_t offset = data->first; offset < data->second; offset += mebibyte) {
            file.write(offset, image.read(offset, std::min(mebibyte, data->second - offset)));
        }
    }
    file.resize(image.size());
    if (syncs) {
        file.sync();
    }
}

}  // namespace

Bytes own_fill_for(Format format, const Blueprint& blueprint, std::size_t index) {
    const VariableDefinition& variable = blueprint.parts.variables[index];
    if (blueprint.masks_of != nullptr && format != Format::cdf5 && variable.fill_value() == nullptr) {
        // A byte's default is masked only where it is the own fill value. A longer number's always is.
        if (Bytes own = blueprint.masks_of->own_fill(variable.name);
            !own.empty() || size_of(variable.type) == 1) {
            return own;
        }
    }
    // Other programs would take the default for true, and HDF5's type for booleans has no number to spare.
    const bool has_none =
        format != Format::cdf5 &&
        (((variable.fill == Fill::automatic ? blueprint.fill : variable.fill) == Fill::none &&
          !variable.masked) ||
         (variable.is_boolean() && (format == Format::hdf5 || variable.fill_value() == nullptr)));
    return has_none ? Bytes() : fill_or_default(variable).bytes();
}

void check_blueprint(Format format, const Blueprint& blueprint) {
    library_for(format);
    check_format_holds(format, blueprint);
    if (blueprint.original == nullptr) {
        try_unusual_parts(format, blueprint.parts);
    }
}

// It is held to the rules for any variable, on a stand-in.
void check_holds_strings(Format format, const StringVariable& variable) {
    if (format != Format::netcdf4 && format != Format::hdf5) {
        fail(ErrorCode::unsupported, "{} has no strings, only characters with a dimension for their length",
             title_of(format));
    }
    Schema schema;
    const AnyVariable stand_in = schema.variable<int>(variable.name);
    for (const auto& [name, value] : variable.attributes) {
        if (name != fill_attribute) {
            schema.attribute(stand_in, name, value);
        } else if (format == Format::netcdf4 && (!value.is_string_list() || value.size() != 1)) {
            fail(ErrorCode::unsupported, "in NetCDF-4 its fill value must be a list of one string");
        }
    }
    check_blueprint(format, {schema, {Shape()}, {CompressionSettings()}, {}});
}

// The libraries do not survive a write of metadata that fails: they crash. So they make the file in memory.
std::vector<Bytes> create_file(Format format, const std::filesystem::path& path, const Blueprint& blueprint,
                               const Hints& hints) {
    check_blueprint(format, blueprint);
    const std::size_t metadata = metadata_bytes(blueprint);
    check_that_size_is_possible(path, blueprint.schema, metadata);
    if (format != Format::cdf5) {
        create_empty(path, hints);
        library_for(format).create(path, blueprint, hints);
        return own_fills_of(format, path, blueprint);
    }
    if (metadata > metadata_in_memory) {
        std::vector<Bytes> fills = create_with_library(format, path, blueprint, hints);
        PosixFile::side_file(path, PosixFile::Access::write)
            .sync();  // The library has closed its descriptor.
        return fills;
    }
    const PosixFile image = PosixFile::in_memory();
    std::vector<Bytes> fills = create_with_library(format, image.path(), blueprint, hints);
    copy_to_disk(image, path, hints, blueprint.is_synced);
    return fills;
}

}  // namespace slabio::detail
