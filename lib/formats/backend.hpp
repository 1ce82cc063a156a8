#pragma once

#include <mpi.h>

#include <cstddef>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <slabio/schema.hpp>
#include <slabio/settings.hpp>

#include "formats/contents.hpp"
#include "support/arithmetic.hpp"
#include "support/bytes.hpp"

namespace slabio::detail {

using Hints = std::map<std::string, std::string>;

/// The most that a few small changes to a file's metadata take on the disk.
inline constexpr std::size_t metadata_margin = 256 * kibibyte;

/// What a new file is made from.
struct Blueprint {
    const Schema& schema;
    std::vector<Shape> chunks;  ///< for each variable; empty for contiguous
    std::string label;
};

enum class Access {
    read,
    write_data,      ///< all ranks at once; the metadata is left alone
    write_metadata,  ///< one rank, while no other has the file open for writing
};

struct OpenRequest {
    std::filesystem::path path;
    Access access = Access::read;
    MPI_Comm comm = MPI_COMM_SELF;
    Hints hints{};
};

/// A value for each variable's `actual_range`, or none to remove it.
using RangeAttributes = std::vector<std::pair<std::string, std::optional<AttributeValue>>>;

/// An open file of any format. Arguments were checked above it. Only opening and closing are collective.
class Backend {
public:
    Backend() = default;
    virtual ~Backend() = default;
    Backend(const Backend&) = delete;
    Backend& operator=(const Backend&) = delete;

    virtual Contents describe(const Recorded& recorded) = 0;
    /// A box that is not empty, in C order.
    virtual void read(const AnyVariable& variable, const Box& box, std::byte* values) = 0;
    /// Likewise. On return the values are with the operating system, not in a library's cache.
    virtual void write(const AnyVariable& variable, const Box& box, const std::byte* values) = 0;

    /// Nothing for another program's file.
    virtual std::optional<std::string> label() = 0;
    /// May go on beyond what was last set.
    virtual Bytes index() = 0;

    // For `Access::write_metadata`. None of them moves data.
    virtual void set_label(const std::string& label) = 0;
    virtual void set_index(ByteSpan index) = 0;
    virtual void set_ranges(const RangeAttributes& ranges) = 0;
    /// Hands all changes to the operating system.
    virtual void flush() = 0;

    /// The destructor closes too, but ignores errors.
    virtual void close() = 0;
};

/// The format of an existing file, from its first bytes. Throws if it has none of them.
Format detect_format(const std::filesystem::path& path);
/// What `file.format = "auto"` means for a new file.
Format format_for_name(const std::filesystem::path& path);
/// "NetCDF-4", "HDF5" or "CDF-5".
std::string_view title_of(Format format);

/// On the calling rank alone: writes and closes a file with all its metadata, and with room for its data.
/// Throws if the format cannot hold a part of the schema, naming that part.
void create_file(Format format, const std::filesystem::path& path, const Blueprint& blueprint,
                 const Hints& hints);

std::unique_ptr<Backend> open_file(Format format, const OpenRequest& request);

}  // namespace slabio::detail
