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

/// The hint `striping_unit`, in bytes; 0 if there is none.
std::size_t stripe_bytes_of(const Hints& hints);

/// The most that a few small changes to a file's metadata take on the disk.
inline constexpr std::size_t metadata_margin = 256 * kibibyte;
inline constexpr std::size_t metadata_bytes_a_chunk = 160;
inline constexpr std::size_t page_bytes = 4 * kibibyte;

/// What a new file is made from.
struct Blueprint {
    const Schema& schema;
    std::vector<Shape> chunks;                     ///< for each variable; empty for contiguous
    std::vector<CompressionSettings> compression;  ///< likewise
    std::string label;
};

enum class Access {
    read,
    write_data,      ///< all ranks at once
    write_metadata,  ///< one rank, while no other has the file open for writing
};

struct OpenRequest {
    std::filesystem::path path;
    Access access = Access::read;
    MPI_Comm comm = MPI_COMM_SELF;
    Hints hints{};
    /// For `Access::write_data`: the variables with steps or compression, whose metadata all ranks share.
    std::vector<std::string> changing{};
};

/// A rank's part in a collective write of one variable.
struct VariableWrite {
    const AnyVariable& variable;
    std::optional<Box> box;
    const std::byte* values;
};

/// What grows with each step.
struct Growth {
    std::string dimension;
    std::vector<AnyVariable> variables;
};

/// A value for each variable's `actual_range`, or none to remove it.
using RangeAttributes = std::vector<std::pair<std::string, std::optional<AttributeValue>>>;

/// An open file of any format. Arguments were checked above it.
class Backend {
public:
    Backend() = default;
    virtual ~Backend() = default;
    Backend(const Backend&) = delete;
    Backend& operator=(const Backend&) = delete;

    virtual Contents describe(const Recorded& recorded) = 0;
    /// A box that is not empty, in C order. It lies in one tile: MPI-IO counts in `int`, and some stacks cut
    /// a larger transfer short in silence.
    virtual void read(const AnyVariable& variable, const Box& box, std::byte* values) = 0;

    /// Nothing for another program's file.
    virtual std::optional<std::string> label() = 0;
    /// May go on beyond what was last set.
    virtual Bytes index() = 0;
};

/// One of slabio's own files, open for writing. Opening it is collective, and so is what says so.
class WritableBackend : public Backend {
public:
    /// Like `read`. On return the values are with the operating system, not in a library's cache.
    virtual void write(const AnyVariable& variable, const Box& box, const std::byte* values) = 0;
    /// Collective, with the same variables on all ranks; the only way for a compressed one.
    virtual void write_together(std::span<const VariableWrite> writes) = 0;
    /// Collective. Afterwards there are at least `steps`.
    virtual void grow(const Growth& growth, std::size_t steps) = 0;

    // For `Access::write_metadata`. None of them moves data.
    virtual void set_label(const std::string& label) = 0;
    virtual void set_index(ByteSpan index) = 0;
    virtual void set_ranges(const RangeAttributes& ranges) = 0;

    /// Collective. Hands all changes of metadata to the operating system.
    virtual void flush() = 0;
    /// Collective. The destructor closes too, but ignores errors.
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

/// On the calling rank alone: readies a killed run's file for more writing.
void recover_file(Format format, const std::filesystem::path& path);

/// On the calling rank alone.
std::unique_ptr<Backend> open_for_reading(Format format, const std::filesystem::path& path);
std::unique_ptr<WritableBackend> open_for_writing(Format format, const OpenRequest& request);

}  // namespace slabio::detail
