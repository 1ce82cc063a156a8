#include "reader/blocks.hpp"

#include "support/checksum.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

constexpr std::size_t shared_bytes_limit = mebibyte;

std::vector<Bytes> parts_in(const RecoveredFile& recovered) {
    return recovered.index ? std::move(*recovered.index).take_parts() : std::vector<Bytes>();
}

std::uint64_t digest_of(const std::vector<Bytes>& parts, std::uint64_t file_id) {
    std::uint64_t digest = file_id;
    for (const Bytes& part : parts) {
        digest = checksum(part, digest);
    }
    return digest;
}

}  // namespace

void BlockRecords::keep(const RecoveredFile& recovered, bool anyway, Encoder& encoder) {
    parts_ = parts_in(recovered);
    std::size_t bytes = 0;
    for (const Bytes& part : *parts_) {
        bytes += part.size();
    }
    const bool shares =
        anyway || bytes <= shared_bytes_limit || recovered.stored.label.state == FileState::open;
    encoder.number(shares ? 1 : 0);
    if (!shares) {
        encoder.fixed(digest_of(*parts_, recovered.stored.label.id));
        return;
    }
    encoder.number(parts_->size());
    for (const Bytes& part : *parts_) {
        encoder.blob(part);
    }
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
    for (Bytes& part : parts_.emplace(decoder.number())) {
        const ByteSpan bytes = decoder.blob();
        part.assign(bytes.begin(), bytes.end());
    }
}

Catalogue& BlockRecords::catalogue() {
    if (!parts_) {
        const RecoveredFile again =
            at("cannot read the records of its blocks", [&] { return recover(path_); });
        std::vector<Bytes> parts = parts_in(again);
        if (digest_of(parts, again.stored.label.id) != digest_) {
            fail(ErrorCode::bad_file, "it was changed after this reader opened it; open it again");
        }
        parts_ = std::move(parts);
    }
    if (!catalogue_) {
        // If that fails, they are read again.
        catalogue_.emplace(table_, std::exchange(parts_, std::nullopt).value());
        parts_.emplace();
    }
    return *catalogue_;
}

}  // namespace slabio::detail
