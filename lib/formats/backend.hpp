#pragma once

// The only folder that calls HDF5, NetCDF-C and PnetCDF. They create a file, describe it, and change its
// metadata, always on one rank alone. A writer's values never pass through them: see metadata_editor.hpp.

#include <cstddef>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <chrono>
#include <slabio/schema.hpp>
#include <slabio/settings.hpp>

#include "comm/info.hpp"
#include "formats/contents.hpp"
#include "formats/file_image.hpp"
#include "formats/stored_chunks.hpp"
#include "schema/change.hpp"
#include "schema/string_rows.hpp"
#include "support/arithmetic.hpp"
#include "support/posix_file.hpp"

namespace slabio::detail {

/// The size of stripe that slabio has found, among the hints. It is kept apart from `striping_unit`, with
/// which MPI would give a new file a layout of its own in place of its directory's.
inline constexpr const char* found_stripes_hint = "slabio_found_stripes";
/// The hint `striping_unit` or else that one, in bytes; 0 if there is neither.
std::size_t stripe_bytes_of(const Hints& hints);

/// The file that a new one is a copy of.
struct Original {
    std::filesystem::path path;
    Format format;
    Contents contents;
    bool has_holes = false;          ///< by its records
    std::set<std::uint64_t> late{};  ///< likewise
    Patch overlay{};                 ///< what its journal has yet to change in it
    /// Is told of each thing that cannot be carried over, as "title: why". Without it, that is a failure.
    std::function<void(const std::string&)> leave_out{};
};

/// Whether a copy takes its metadata straight from the original, and so keeps all that a schema does not say:
/// the forms of attributes and types, fill values outside attributes, and how far dimensions can grow.
constexpr bool keeps_form(Format original, Format copy) {
    return copy == Format::hdf5 ? original == Format::hdf5
                                : copy == Format::netcdf4 && original != Format::hdf5;
}

/// What a new file is made from, or what is added to an open one.
struct Blueprint {
    const Schema& schema;                          ///< that has the parts
    std::vector<Shape> chunks;                     ///< for each variable of the parts; empty for contiguous
    std::vector<CompressionSettings> compression;  ///< likewise
    std::string label;
    const Original* original = nullptr;  ///< only if the file keeps its form
    SchemaParts parts = parts_of(schema);
    bool has_scales = true;       ///< only an HDF5 file can do without
    std::size_t header_room = 0;  ///< of a CDF-5 file
    const StringRows* strings = nullptr;
    const Contents* masks_of = nullptr;       ///< the original of any copy, whose masks it is to have
    Fill fill = Fill::automatic;              ///< of the variables that have none of their own
    Format exact_format = Format::automatic;  ///< which may allow less than the others of its family
    bool allocates_early = false;
    bool is_synced = true;  ///< or else the caller syncs the new file
};

/// A new variable's fill value outside its attributes, as `Contents::own_fill` would give it.
Bytes own_fill_for(Format format, const Blueprint& blueprint, std::size_t index);

/// A value for each variable's `actual_range`, or none to remove it.
using RangeAttributes = std::vector<std::pair<std::string, std::optional<AttributeValue>>>;

/// What changes when a file is closed, or opened again.
struct Amendment {
    std::string label{};
    RangeAttributes ranges{};
    Stream index{};                             ///< empty: the file is opened for writing, and marked so
    std::vector<std::string> late_variables{};  ///< that their dimensions may not list yet
    /// A run that was killed may have left chunks beyond the end that the metadata tells.
    bool keeps_tail = false;
    Patch earlier{};  ///< changes that the file still lacks, and gets with these
    /// Is called once the change is durable, and before any of it is made.
    std::function<void()> announce = [] {};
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
    /// A box that is not empty, in C order.
    virtual void read(const AnyVariable& variable, const Box& box, std::byte* values) = 0;
    /// The same box, for the caller to read. Nothing if it takes the library to read it.
    virtual std::optional<StoredChunks> locate(const AnyVariable& variable, const Box& box) = 0;
    /// Throws unless slabio could have written it.
    virtual StoredForm form(const AnyVariable& variable) = 0;
    /// What its values take in the file.
    virtual std::size_t stored_bytes(const AnyVariable& variable) {
        return variable.shape.cells() * size_of(variable.type);
    }
    /// In C order.
    virtual std::vector<std::string> read_strings(const StringVariable& variable) = 0;
    /// Has `read` forget the metadata that it has seen, since a writer has changed that.
    virtual void reopen(const FileImage& image) = 0;

    // Other programs copy the label into what they make of a file, but neither the mark nor the index.

    /// Nothing if it has none.
    virtual std::optional<std::string> label() = 0;
    /// Whether it has the mark that a writer gives its file.
    virtual bool has_writers_mark() = 0;
    /// Empty if another program has dropped it, or has changed the file since. It may go on beyond its end
    /// mark.
    virtual Extract index(Sampling sampling) = 0;
    /// Of a closed file in which a change of values could go unnoticed: the second that its time of change
    /// was set to. While it still has that time, nothing has been written to it.
    virtual std::optional<std::chrono::seconds> time_of_close() { return std::nullopt; }
};

/// The format of a file, from its first bytes. Throws if it has none of them.
Format detect_format(const FileImage& image);
struct OwnMarks {
    std::optional<std::string> label;
    bool has_writers_mark = false;
};
/// What a `Backend` would tell, and also while a patch from the journal is half done.
OwnMarks own_marks_of(const FileImage& image);
/// Whether the image's patches are for the file as it is. They are not once another program's HDF5 has moved
/// the file's end, or if the file is an earlier copy than its journal.
bool fits_its_patches(const FileImage& image);

/// Of a file that a writer has left open, and so longer than its metadata tells: whether another program's
/// HDF5 has had it open for writing since, which cuts that off.
bool was_trimmed(const FileImage& image);

/// What `file.format = "auto"` means for a new file.
Format format_for_name(const std::filesystem::path& path);
/// `netcdf4`, `hdf5` or `cdf5`, which each stand for all formats that are stored alike. Only creating a file
/// and defining in it tell those apart, and all else here takes a family.
constexpr Format family_of(Format format) {
    if (format == Format::cdf1 || format == Format::cdf2) {
        return Format::cdf5;
    }
    return format == Format::netcdf4_classic ? Format::netcdf4 : format;
}
/// Such as "NetCDF-4" or "CDF-5".
std::string_view title_of(Format format);

/// On the calling rank alone: writes and closes a file with all its metadata, and with room for its
/// data. Throws if the format cannot hold a part of the schema, naming that part. Nothing is at `path` yet.
/// Gives each variable's `Contents::own_fill`.
std::vector<Bytes> create_file(Format format, const std::filesystem::path& path, const Blueprint& blueprint,
                               const Hints& hints);

/// Throws, naming the part, unless the format can hold all of the blueprint's as they are.
void check_blueprint(Format format, const Blueprint& blueprint);

/// The same for the names and attributes of a variable of strings. It takes the exact format.
void check_holds_strings(Format format, const StringVariable& variable);

/// On one rank: makes another program's file fit to be written in place, and changes no value in it. Throws,
/// and changes nothing, if its layout rules that out. False if it first needs `move_values`.
[[nodiscard]] bool prepare_to_adopt(Format format, const std::shared_ptr<PosixFile>& file,
                                    const Contents& contents, const Hints& hints);

/// Writes a classic file anew into an empty one, with the `additions` and the room in its header that those
/// ask for. If they have a label, it is marked as open.
void move_values(const FileImage& from, PosixFile& to, const Blueprint& additions);

/// On one rank, while no other has the file open for writing. It is durable on return, and a crash leaves all
/// or none of it. It never goes by the file's name, which may be another's by now.
void amend_file(Format format, const std::shared_ptr<PosixFile>& file, const Amendment& amendment,
                const Hints& hints);

/// On the calling rank alone.
std::unique_ptr<Backend> open_for_reading(Format format, const FileImage& image);

/// Throws unless this process has them all, built in or as plugins.
void check_available(const Filters& filters);

}  // namespace slabio::detail
