#include "reader/blocks.hpp"

#include "journal/frames.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

constexpr std::size_t shared_bytes_limit = mebibyte;

/// Nothing if they have not been read, and are many.
std::optional<Spool> parts_in(const RecoveredFile& recovered) {
    if (recovered.unread_bytes == 0) {
        return recovered.index ? std::move(*recovered.index).take_parts() : Spool();
    }
    auto ledger = recovered.unread_bytes <= shared_bytes_limit
                      ? decode_index(recovered.unread_index, recovered.stored.label.id)
                      : std::nullopt;
    return ledger ? std::optional(std::move(ledger->parts)) : std::nullopt;
}

}  // namespace

void BlockRecords::keep(const RecoveredFile& recovered, bool are_only_passed, Encoder& encoder) {
    parts_ = parts_in(recovered);
    std::size_t bytes = 0;
    for (std::size_t part = 0; parts_ && part < parts_->size(); ++part) {
        bytes += parts_->size_of(part);
    }
    const bool shares = parts_ && !are_only_passed &&
                        (bytes <= shared_bytes_limit || recovered.stored.label.state == FileState::open);
    encoder.number(recovered.unread_bytes > 0 ? 1 : 0);
    encoder.number(shares ? 1 : 0);
    if (shares) {
        parts_->for_each([&](ByteSpan part) { encoder.blob(part); });
    }
}

void BlockRecords::decode(Decoder& decoder, const Stored& stored) {
    table_ = stored.table;
    id_ = stored.label.id;
    next_epoch_ = stored.next_epoch;
    cells_.clear();
    for (const Summary& summary : stored.summaries) {
        cells_.push_back(summary.all_written_cells());
    }
    is_index_settled_ = decoder.number() == 1;
    if (parts_ || decoder.number() == 0) {
        return;
    }
    for (parts_.emplace(); !decoder.done();) {
        const ByteSpan bytes = decoder.blob();
        parts_->add(Bytes(bytes.begin(), bytes.end()));
    }
}

void BlockRecords::pass_by_all(const Communicator& comm, const EntryReader::Visit& visit) {
    EntryReader entries(table_);
    std::size_t next = 0;
    const auto next_parts = [&] {
        Encoder encoder;
        while (next < parts_.value().size() && encoder.size() < shared_bytes_limit) {
            encoder.raw((*parts_)[next++]);
        }
        return encoder.take();
    };
    for (Bytes parts; !(parts = comm.from_root(next_parts)).empty();) {
        comm.all_or_none([&] { entries.read(parts, visit); });
    }
}

// A writer may have opened the file since. The records that it has not superseded are still there.
Spool BlockRecords::read_from(SteadyFile& file) const {
    if (auto ledger = is_index_settled_ ? decode_index(file.index(), id_) : std::nullopt) {
        return std::move(ledger->parts);
    }
    const std::optional<std::filesystem::path> path = file.present_path();
    std::vector<std::size_t> cells(cells_.size());
    EntryWriter entries(table_);
    if (path) {
        const RecoveredFile again = recover(*path);
        if (!again.stored.problem.empty()) {
            fail(ErrorCode::bad_file, "{}", again.stored.problem);
        }
        const auto keep = [&](const Record& record) {
            if (record.variable < cells.size() && cells_[record.variable] > 0 && record.epoch < next_epoch_) {
                cells[record.variable] += record.region().cells();
                entries.add(record);
            }
        };
        if (again.index) {
            again.index->for_each(keep);
        }
    }
    if (cells != cells_) {
        fail(ErrorCode::bad_file, "it was changed after this reader opened it; open it again");
    }
    return entries.take_parts();
}

Catalogue& BlockRecords::catalogue(const std::function<SteadyFile&()>& file) {
    if (!parts_) {
        parts_ = at("cannot read the records of its blocks", [&] { return read_from(file()); });
    }
    if (!catalogue_) {
        // If that fails, they are read again.
        catalogue_.emplace(table_, std::exchange(parts_, std::nullopt).value().take());
        parts_.emplace();
    }
    return *catalogue_;
}

}  // namespace slabio::detail
