#pragma once

#include <map>
#include <memory>
#include <vector>

#include "formats/chunk_reading.hpp"
#include "geometry/box_index.hpp"
#include "journal/index_builder.hpp"
#include "journal/value_log.hpp"
#include "reader/steady_file.hpp"

namespace slabio::detail {

/// The values of an open file that only its journal leads to: those in the log, and the chunks that are
/// written but have not entered the file's index. Variables have the numbers of the records.
class JournaledValues {
public:
    JournaledValues(std::shared_ptr<PosixFile> journal, RecordedTable table)
        : journal_(std::move(journal)), table_(std::move(table)) {}

    // For recovery, in this order.

    /// Takes in the parcels of the bundles that can be read.
    void add(std::vector<Bundle> bundles);
    /// The file has this record's values, so the log need not give them.
    void note_written(const Record& record);
    /// The records of the other parcels, if their bundles are whole.
    [[nodiscard]] std::vector<Record> check();
    /// For each settled record. Returns whether its values are in the log.
    bool keep(const Record& record);
    void add_place(const ChunkRun& chunk) { places_.add(chunk); }
    /// The file's metadata ends a variable after so many steps or rows.
    void set_rows_in_file(std::size_t variable, std::size_t rows) { rows_in_file_[variable] = rows; }

    /// For another rank.
    void encode(Encoder& encoder) const;
    static JournaledValues decode(Decoder& decoder, std::shared_ptr<PosixFile> journal, RecordedTable table);

    [[nodiscard]] const AddressMap& places() const { return places_; }
    /// Whether the file alone might not give a box.
    [[nodiscard]] bool concerns(std::size_t variable, const Box& box) const;
    /// Throws if a bundle is no longer in the journal, which a running writer may have reused.
    void read(SteadyFile& file, std::size_t number, const AnyVariable& variable, const Box& box,
              std::byte* values);
    /// Visits the records of an index whose values are in the log, each with those.
    void for_each_parcel(const IndexBuilder& index,
                         const std::function<void(const Record&, const std::byte*)>& visit);

private:
    struct Logged {
        Record record;
        std::size_t bundle;
        std::size_t number;  ///< in that
        bool counts = true;
        std::vector<Region> kept{};  ///< the cells that no later record has
    };
    struct Shelf {
        BoxIndex boxes;
        std::vector<Logged> parcels;
    };

    void shelve(Logged logged);
    Logged* find(const Record& record);
    const Parcel& parcel_of(const Logged& logged);

    std::shared_ptr<PosixFile> journal_;
    RecordedTable table_;
    std::vector<Bundle> bundles_;
    std::map<std::size_t, Shelf> shelves_;  ///< by variable
    AddressMap places_;
    std::map<std::size_t, std::size_t> rows_in_file_;
    std::size_t loaded_ = SIZE_MAX;  ///< the bundle whose parcels are at hand
    std::vector<Parcel> parcels_;
    PlacedChunkReader chunks_;
};

}  // namespace slabio::detail
