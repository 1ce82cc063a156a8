#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "geometry/cell_set.hpp"
#include "journal/catalogue.hpp"
#include "reader/recovery.hpp"

namespace slabio::detail {

/// What a writer has done to the cells since a reader found them written. As long as it has overwritten none,
/// this costs a look at its stamp.
class Overwrites {
public:
    /// `watch` has the reader's own baseline.
    Overwrites(std::unique_ptr<FileWatch> watch, std::optional<JournaledValues> journaled)
        : watch_(std::move(watch)), journaled_(std::move(journaled)) {}

    /// As of the last time that it read the records. Null if the file has all values.
    [[nodiscard]] JournaledValues* journaled() { return journaled_ ? &*journaled_ : nullptr; }
    /// Whether a compressed chunk may have left the place that those give it.
    [[nodiscard]] bool has_metadata_changed() const { return watch_ && watch_->has_metadata_changed(); }

    [[nodiscard]] bool may_be_behind() const { return watch_ && watch_->have_cells_changed(); }
    /// Reads the records anew if cells may have been overwritten, or `anyway`. Returns whether it has.
    bool catch_up(bool anyway = false);

    // These tell of the last time that it did, by the variables' numbers in the records.

    /// A checksum of the records that have cells in a box, which changes whenever any of those is
    /// overwritten. Nothing if it never has, or the file has no such records any more.
    [[nodiscard]] std::optional<std::uint64_t> digest(std::size_t variable, const Box& box);
    /// Null likewise.
    [[nodiscard]] const CellSet* written(std::size_t variable) const;
    /// Whether a record of the reader's no longer held as it was. False likewise.
    [[nodiscard]] bool has_changed(const Record& record);

private:
    struct Records {
        explicit Records(RecoveredFile& found);

        RecordedTable table;
        Catalogue catalogue;
        std::vector<CellSet> written;
    };

    std::unique_ptr<FileWatch> watch_;  ///< null once the file has lost its name
    std::optional<JournaledValues> journaled_;
    std::unique_ptr<Records> records_;
};

}  // namespace slabio::detail
