#pragma once

#include <string>
#include <vector>

#include "progress/label.hpp"
#include "progress/summary.hpp"

namespace slabio::detail {

/// What slabio's records say of a file: all that a reader needs of them.
struct Stored {
    Label label{0, FileState::foreign};
    std::string problem{};              ///< why there are no records, though there should be
    std::vector<std::string> damage{};  ///< what else has made cells missing
    std::string fingerprint{};
    std::size_t steps = 0;
    std::map<std::size_t, std::size_t> counted_rows{};  ///< as in `StepCount`
    RecordedTable table{};
    std::vector<Summary> summaries{};  ///< by the table's variables
};

void encode(Encoder& encoder, const Stored& stored);
Stored decode_stored(Decoder& decoder);

}  // namespace slabio::detail
