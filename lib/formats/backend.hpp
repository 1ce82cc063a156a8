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

#include "comm/info.hpp"
#include "formats/contents.hpp"
#include "support/arithmetic.hpp"
#include "support/posix_file.hpp"

namespace slabio::detail {

/// The hint `striping_unit`, in bytes; 0 if there is none.
std::size_t stripe_bytes_of(const Hints& hints);

inline constexpr std::size_t page_bytes = 4 * kibibyte;

/// The file that a new one is a copy of.
struct Original {
    std::filesystem::path path;
    Format format;
    Contents contents;
    bool has_holes = false;  ///< by its records
};

/// Whether a copy takes its metadata straight from the original, and so keeps all that a schema does not say:
/// the forms of attributes and types, fill values outside attributes, and how far dimensions can grow.
constexpr bool keeps_form(Format original, Format copy) {
    return copy == Format::hdf5 ? original == Format::hdf5
                                : copy == Format::netcdf4 && original != Format::hdf5;
}

/// What a new file is made from.
struct Blueprint {
    const Schema& schema;
    std::vector<Shape> chunks;                     ///< for each variable; empty for contiguous
    std::vector<CompressionSettings> compression;  ///< likewise
    std::string label;
    const Original* original = nullptr;  ///< only if the file keeps its form
};

struct OpenRequest {
    std::filesystem::path path;
    bool writes = false;
    MPI_Comm comm = MPI_COMM_SELF;
    Hints hints{};
    std::size_t changing_variables = 0;  ///< those with steps or compression
    /// A descriptor of the file, if the caller has one. With several ranks it must: one that failed to get
    /// its own could not close the file without the others.
    std::shared_ptr<PosixFile> raw{};
    std::string driver_prefix{};  ///< that the user gave the path

    [[nodiscard]] std::shared_ptr<PosixFile> raw_file() const {
        return raw ? raw
                   : std::make_shared<PosixFile>(path,
                                                 writes ? PosixFile::Access::write : PosixFile::Access::read);
    }
};

/// A rank's part in a collective write of one variable.
struct VariableWrite {
    const AnyVariable& variable;
    std::optional<Box> box;
    const std::byte* values;
    bool compressed = false;
};

/// What grows with each step.
struct Growth {
    std::string dimension;
    std::vector<AnyVariable> variables;
};

/// A value for each variable's `actual_range`, or none to remove it.
using RangeAttributes = std::vector<std::pair<std::string, std::optional<AttributeValue>>>;

/// What changes when a file is closed, or opened again.
struct Amendment {
    std::string label;
    RangeAttributes ranges{};
    Stream index{};                            ///< empty: the file is opened for writing, and marked so
    std::vector<std::string> to_be_written{};  ///< variables; refused if another program has ruled that out
    /// A run of format version 1 or 2 that was killed in a flush may have left chunks beyond the end that
    /// HDF5 knows.
    bool keeps_tail = false;
};

/// Whether a sample of a file's values must be as it was for its index to count.
enum class Sampling { checked, skipped };

/// A file of any format, open for reading. Arguments were checked above it.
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

    // Other programs copy the label into what they make of a file, but neither the mark nor the index.

    /// Nothing if it has none.
    virtual std::optional<std::string> label() = 0;
    /// Whether it has the mark that a writer gives its file.
    virtual bool has_writers_mark() = 0;
    /// Empty if another program has dropped it, or has changed the file since. It may go on beyond its end
    /// mark.
    virtual Extract index(Sampling sampling) = 0;
};

/// One of slabio's own files, open for its values. Opening it is collective, and so is what says so.
/// A collective call returns on all ranks whichever of them fails, and throws at least on that one.
class WritableBackend {
public:
    WritableBackend() = default;
    virtual ~WritableBackend() = default;
    WritableBackend(const WritableBackend&) = delete;
    WritableBackend& operator=(const WritableBackend&) = delete;

    /// Like `Backend::read`.
    virtual void read(const AnyVariable& variable, const Box& box, std::byte* values) = 0;
    /// Likewise. On return the values are with the operating system, not in a library's cache.
    virtual void write(const AnyVariable& variable, const Box& box, const std::byte* values) = 0;
    /// Collective, with the same variables on all ranks; the only way for a compressed one. On return the
    /// values can be read back, though MPI-IO may have had another rank write them, later.
    virtual void write_together(std::span<const VariableWrite> writes) = 0;
    /// Collective. Afterwards there are at least `steps`.
    virtual void grow(const Growth& growth, std::size_t steps) = 0;

    /// Collective. Puts the changes of metadata into the file, so that a crash leaves all or none of them.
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
/// Throws if the format cannot hold a part of the schema, naming that part. Nothing is at `path` yet. Gives
/// what a reader finds in the file.
Contents create_file(Format format, const std::filesystem::path& path, const Blueprint& blueprint,
                     const Hints& hints);

/// On one rank, while no other has the file open for writing. It is durable on return, and a crash leaves all
/// or none of it. It never goes by the file's name, which may be another's by now.
void amend_file(Format format, const std::shared_ptr<PosixFile>& file, const Amendment& amendment,
                const Hints& hints);

/// On the calling rank alone.
std::unique_ptr<Backend> open_for_reading(Format format, const std::filesystem::path& path);
std::unique_ptr<WritableBackend> open_for_writing(Format format, const OpenRequest& request);

}  // namespace slabio::detail
