#include "reader/blocks.hpp"

#include "support/checksum.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

constexpr std::size_t shared_bytes_limit = mebibyte;

Spool parts_in(const RecoveredFile& recovered) {
    return recovered.index ? std::move(*recovered.index).take_parts() : Spool();
}

std::uint64_t digest_of(const Spool& parts, std::uint64_t file_id) {
    std::uint64_t digest = file_id;
    parts.for_each([&](ByteSpan part) { digest = checksum(part, digest); });
    return digest;
}

}  // namespace

void BlockRecords::keep(const RecoveredFile& recovered, bool are_only_passed, Encoder& encoder) {
    parts_ = parts_in(recovered);
    std::size_t bytes = 0;
    for (std::size_t part = 0; part < parts_->size(); ++part) {
        bytes += parts_->size_of(part);
    }
    const bool shares =
        !are_only_passed && (bytes <= shared_bytes_limit || recovered.stored.label.state == FileState::open);
    encoder.number(shares ? 1 : 0);
    if (!shares) {
        encoder.fixed(are_only_passed ? 0 : digest_of(*parts_, recovered.stored.label.id));
        return;
    }
    parts_->for_each([&](ByteSpan part) { encoder.blob(part); });
}

void BlockRecords::decode(Decoder& decoder, const std::filesystem::path& path, const RecordedTable& table) {
    path_ = path;
    table_ = table;
    if (parts_) {
        return;
    }
    if (decoder.number() == 0) {
        digest_ = decoder.fixed();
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

Catalogue& BlockRecords::catalogue() {
    if (!parts_) {
        const RecoveredFile again =
            at("cannot read the records of its blocks", [&] { return recover(path_); });
        Spool parts = parts_in(again);
        if (digest_of(parts, again.stored.label.id) != digest_) {
            fail(ErrorCode::bad_file, "it was changed after this reader opened it; open it again");
        }
        parts_ = std::move(parts);
    }
    if (!catalogue_) {
        // If that fails, they are read again.
        catalogue_.emplace(table_, std::exchange(parts_, std::nullopt).value().take());
        parts_.emplace();
    }
    return *catalogue_;
}

}  // namespace slabio::detail
