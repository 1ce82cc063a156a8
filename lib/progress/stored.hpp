#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "progress/frames.hpp"
#include "progress/label.hpp"

namespace slabio::detail {

/// What slabio has recorded of a file.
struct Stored {
    Label label{0, FileState::foreign};
    Ledger ledger{};               ///< settled
    std::uint64_t next_epoch = 0;  ///< later than every record, revocations included
    std::string problem{};         ///< why there is no ledger, though there should be
};

/// Reads the journal or, by way of `read_index`, the file's own index, as the label says.
Stored read_stored(const std::filesystem::path& file, const std::optional<std::string>& label,
                   const std::function<Bytes()>& read_index);

void encode(Encoder& encoder, const Stored& stored);
Stored decode_stored(Decoder& decoder);

}  // namespace slabio::detail
