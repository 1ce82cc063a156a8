#include <fmt/ranges.h>

#include <algorithm>

#include "formats/libraries.hpp"
#include "geometry/tiling.hpp"
#include "schema/facts.hpp"
#include "schema/names.hpp"
#include "support/fail.hpp"
#include "support/posix_file.hpp"
#include "support/spelling.hpp"

namespace slabio::detail {
namespace {

/// All that the format is known to refuse, so that the user hears of it at once.
std::vector<std::string> beyond(Format format, const Schema& schema) {
    std::vector<std::string> things;
    const auto check = [&](const std::vector<Attribute>& attributes, const std::string& owner) {
        for (const auto& [name, value] : attributes) {
            if (format != Format::hdf5 && is_complex(value.type())) {
                things.push_back("the complex " + attribute_title(name, owner));
            } else if (format == Format::cdf5 && value.is_string_list() && value.size() != 1) {
                things.push_back("the list of strings in " + attribute_title(name, owner));
            }
        }
    };
    for (const GroupDefinition& group : schema.groups()) {
        if (format == Format::cdf5 && !group.name.empty()) {
            things.push_back(group_title(group.name));
        }
        check(group.attributes, group_title(group.name));
    }
    for (const VariableDefinition& variable : schema.variables()) {
        check(variable.attributes, variable_title(variable.name));
    }
    return things;
}

/// The libraries report a file that is too large for the file system late, and obscurely.
void check_that_size_is_possible(const std::filesystem::path& path, const Schema& schema) {
    std::size_t bytes = 0;
    for (const VariableDefinition& variable : schema.variables()) {
        bytes += variable.shape.cells() * size_of(variable.type);
        if (bytes > INT64_MAX) {
            fail(ErrorCode::invalid_argument, "the sizes of the variables add up to an overflow of 63 bits");
        }
    }
    at(fmt::format("the variables take {} bytes", bytes),
       [&] { PosixFile(path, PosixFile::Access::write_or_create).resize(bytes); });
    std::filesystem::remove(path);  // Striping hints count only for a file that MPI creates.
}

/// A generous estimate.
std::size_t metadata_bytes(const Blueprint& blueprint) {
    const Schema& schema = blueprint.schema;
    std::size_t bytes =
        metadata_margin + 2 * encode(stored_facts(schema)).size() +
        page_bytes * (schema.groups().size() + schema.dimensions().size() + schema.variables().size());
    for (std::size_t i = 0; i < schema.variables().size(); ++i) {
        bytes += metadata_bytes_a_chunk * chunk_count(schema.variables()[i].shape, blueprint.chunks[i]);
    }
    return bytes;
}

/// A library may alter what it does not refuse, as NetCDF does with names that are not in normal form.
void check_reads_back(Format format, const std::filesystem::path& path, const Blueprint& blueprint) {
    const Schema& schema = blueprint.schema;
    Recorded recorded;
    for (const VariableDefinition& variable : schema.variables()) {
        if (!is_complex(variable.type)) {
            recorded.real_variables.insert(variable.name);
        }
        recorded.has_steps[variable.name] = variable.has_steps();
    }
    Contents contents = open_for_reading(format, path)->describe(recorded);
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
}

}  // namespace

Format detect_format(const std::filesystem::path& path) {
    if (!file_exists(path)) {
        fail(ErrorCode::not_found, "no such file");
    }
    const PosixFile file(path, PosixFile::Access::read);
    const std::string start = text_of(file.read(0, 4));
    if (start == "CDF\x01" || start == "CDF\x02" || start == "CDF\x05") {
        return Format::cdf5;
    }
    // HDF5's signature may follow a user block of 512 bytes, or of that times a power of two.
    for (std::size_t offset = 0; offset < file.size(); offset = std::max<std::size_t>(512, 2 * offset)) {
        if (text_of(file.read(offset, 8)) == "\x89HDF\r\n\x1A\n") {
            return hdf5_file_is_netcdf(path) ? Format::netcdf4 : Format::hdf5;
        }
    }
    if (start == "\xFD\x37zX" || start.starts_with("\x1F\x8B")) {
        fail(ErrorCode::bad_file, "not a NetCDF or HDF5 file, but an xz or gzip archive; unpack it first");
    }
    fail(ErrorCode::bad_file, "not a NetCDF or HDF5 file{}", start.empty() ? ": it is empty" : "");
}

Format format_for_name(const std::filesystem::path& path) {
    const std::string extension = lower_case(path.extension().string());
    if (extension == ".h5" || extension == ".hdf5") {
        return Format::hdf5;
    }
    return extension == ".cdf5" ? Format::cdf5 : Format::netcdf4;
}

std::string_view title_of(Format format) {
    if (format == Format::cdf5) {
        return "CDF-5";
    }
    return format == Format::hdf5 ? "HDF5" : "NetCDF-4";
}

void create_file(Format format, const std::filesystem::path& path, const Blueprint& blueprint,
                 const Hints& hints) {
    if (const auto things = beyond(format, blueprint.schema); !things.empty()) {
        fail(ErrorCode::unsupported, "{} cannot hold {}", title_of(format), fmt::join(things, ", nor "));
    }
    check_that_size_is_possible(path, blueprint.schema);
    check_room_beside(path, metadata_bytes(blueprint));
    watch_for_disk_faults([&] {
        if (format == Format::cdf5) {
            create_cdf5(path, blueprint, hints);
        } else if (format == Format::hdf5) {
            create_hdf5(path, blueprint, hints);
        } else {
            create_netcdf4(path, blueprint, hints);
        }
    });
    check_reads_back(format, path, blueprint);
}

void recover_file(Format format, const std::filesystem::path& path) {
    if (format != Format::cdf5) {
        watch_for_disk_faults([&] { recover_hdf5(path); });
        PosixFile(path, PosixFile::Access::write).sync();
    }
}

std::unique_ptr<Backend> open_for_reading(Format format, const std::filesystem::path& path) {
    if (format == Format::netcdf4) {
        return open_netcdf4(path);
    }
    return open_for_writing(format, {path, Access::read});
}

// NetCDF-C cannot add a step without a collective write to each variable, and must read all of a file's
// metadata on every rank. So it creates and describes NetCDF-4 files, and HDF5 writes to them.
std::unique_ptr<WritableBackend> open_for_writing(Format format, const OpenRequest& request) {
    return format == Format::cdf5 ? open_cdf5(request) : open_hdf5(request, format);
}

}  // namespace slabio::detail
