// How a new file is made.
#include <algorithm>

#include "formats/built.hpp"
#include "formats/libraries.hpp"
#include "formats/limits.hpp"
#include "geometry/tiling.hpp"
#include "schema/facts.hpp"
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
    std::filesystem::remove(path);  // Striping hints count only for a file that MPI creates.
}

/// A generous estimate.
std::size_t metadata_bytes(const Blueprint& blueprint) {
    constexpr std::size_t metadata_bytes_a_chunk = 160;
    const Schema& schema = blueprint.schema;
    std::size_t bytes =
        256 * kibibyte + 2 * encode(stored_facts(schema)).size() +
        page_bytes * (schema.groups().size() + schema.dimensions().size() + schema.variables().size());
    for (std::size_t i = 0; i < schema.variables().size(); ++i) {
        bytes += metadata_bytes_a_chunk * chunk_count(schema.variables()[i].shape, blueprint.chunks[i]);
    }
    return bytes;
}

/// A library may alter what it does not refuse, as NetCDF does with names that are not in normal form.
Contents read_back(Format format, const std::filesystem::path& path, const Blueprint& blueprint) {
    const Schema& schema = blueprint.schema;
    Recorded recorded;
    recorded.is_open = true;
    for (const VariableDefinition& variable : schema.variables()) {
        if (!is_complex(variable.type)) {
            recorded.real_variables.insert(variable.name);
        }
        recorded.has_steps[variable.name] = variable.has_steps();
    }
    Contents contents = open_for_reading(format, FileImage(path))->describe(recorded);
    const Facts stored = stored_facts(contents.schema);
    if (const auto difference =
            first_difference(stored_facts(schema), "in the schema", stored, "in the file")) {
        fail(ErrorCode::unsupported, "{} cannot hold the schema as it is: {}", title_of(format), *difference);
    }
    for (std::size_t i = 0; i < schema.variables().size(); ++i) {
        const std::string& name = schema.variables()[i].name;
        const Filters asked = filters_for(blueprint.compression[i]);
        if (!asked.empty() && std::ranges::count(contents.filters[name], asked.back()) == 0) {
            fail(ErrorCode::unsupported, "{} did not take {} for {}", title_of(format), names_of(asked),
                 variable_title(name));
        }
    }
    return contents;
}

Contents create_with_library(Format format, const std::filesystem::path& path, const Blueprint& blueprint,
                             const Hints& hints) {
    const LibraryPath name(path, PosixFile::Access::write_or_create);
    watch_for_disk_faults([&] { library_for(format).create(name.path(), blueprint, hints); });
    return read_back(format, path, blueprint);
}

/// Keeps the holes.
void copy_to_disk(const PosixFile& image, const std::filesystem::path& path, const Hints& hints) {
    MpiFile(MPI_COMM_SELF, LibraryPath(path, PosixFile::Access::write_or_create), hints,
            MPI_MODE_CREATE | MPI_MODE_RDWR)
        .close();
    PosixFile file = PosixFile::side_file(path, PosixFile::Access::write);
    for (auto data = image.next_data(0); data; data = image.next_data(data->second)) {
        for (std::size_t offset = data->first; offset < data->second; offset += mebibyte) {
            file.write(offset, image.read(offset, std::min(mebibyte, data->second - offset)));
        }
    }
    file.resize(image.size());
    file.sync();
}

}  // namespace

// HDF5 and NetCDF do not survive a write of metadata that fails: they crash. So they make the file in memory.
Contents create_file(Format format, const std::filesystem::path& path, const Blueprint& blueprint,
                     const Hints& hints) {
    library_for(format);
    check_format_holds(format, blueprint);
    const std::size_t metadata = metadata_bytes(blueprint);
    check_that_size_is_possible(path, blueprint.schema, metadata);
    if (metadata > metadata_in_memory) {
        Contents contents = create_with_library(format, path, blueprint, hints);
        PosixFile::side_file(path, PosixFile::Access::write)
            .sync();  // The library has closed its descriptor.
        return contents;
    }
    const PosixFile image = PosixFile::in_memory();
    Contents contents = create_with_library(format, image.path(), blueprint, hints);
    copy_to_disk(image, path, hints);
    return contents;
}

}  // namespace slabio::detail
