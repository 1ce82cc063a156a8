#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <vector>

#include <slabio/writer.hpp>

#include "comm/common_file_system.hpp"
#include "formats/backend.hpp"
#include "journal/index_builder.hpp"
#include "journal/journal.hpp"
#include "reader/journaled_values.hpp"
#include "schema/meaning.hpp"
#include "storage/commit_pipeline.hpp"
#include "storage/file_space.hpp"

namespace slabio::detail {

/// What every rank needs to know to write a file.
struct Opening {
    /// When the file was opened.
    [[nodiscard]] Held held_by(std::size_t variable) const {
        if (variable >= written.size() || written[variable].empty()) {
            return Held::nothing;
        }
        return appends ? Held::before_appending : Held::of_a_resumed_run;
    }

    Destination destination;
    Format format = Format::netcdf4;  ///< its family
    Format exact_format = Format::netcdf4;
    Found found = Found::new_file;
    std::uint64_t epoch = 0;  ///< later than any record's
    RecordedTable table;  ///< numbers the variables, perhaps in another order than a resuming program does
    std::vector<Shape> chunks;                 ///< by variable
    std::vector<Filters> filters;              ///< by variable
    std::vector<Bytes> own_fills;              ///< by variable, as `Contents::own_fill` gives them
    std::vector<std::vector<Region>> written;  ///< by variable
    /// By variable: the part of those cells that another program has written.
    std::vector<std::vector<Region>> adopted;
    std::size_t steps = 0;
    std::size_t stored_steps = 0;   ///< that the file shows, revoked ones included
    std::size_t reached_steps = 0;  ///< that have cells, counted or not
    /// Of the growing dimensions that an earlier run left: the rows that count, and those that the file
    /// shows.
    std::map<std::string, std::pair<std::size_t, std::size_t>> rows;
    bool has_scales = true;
    /// The values may no longer be those that the records were made for: see `check_values_taken_over`.
    bool has_doubtful_values = false;
    bool was_killed = false;
    bool was_complete = false;  ///< and closed
    bool appends = false;
    /// If the program's schema has yet to be defined: the part of it that need not be.
    std::optional<SchemaChange> base;
    SchemaChange beyond;  ///< what the file has, and that part, or else the whole schema, has not
};

Bytes encode(const Opening& opening);
Opening decode_opening(ByteSpan bytes);

/// With the stripes that the file system tells of among the hints.
Settings with_stripes_of(const Destination& destination, Settings settings);

/// What only rank 0 keeps of an open file.
struct RootState {
    std::unique_ptr<JournalOwner> journal;
    std::unique_ptr<FileLock> lock;       ///< on the file, against other programs
    std::shared_ptr<PosixFile> file;      ///< which may be moved, and its name given to another
    std::unique_ptr<IndexBuilder> index;  ///< of earlier runs' records
    FileSpace::Inheritance inheritance;
    std::optional<JournaledValues> logged;  ///< of a killed run, until they are in the file
    std::vector<std::string> warnings;
    std::filesystem::path profile_path;
};

/// For once the file is open.
MakeScratch scratch_beside(const RootState& root);

}  // namespace slabio::detail
