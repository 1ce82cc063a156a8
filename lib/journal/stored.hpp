#pragma once

#include <string>
#include <vector>

#include "journal/label.hpp"
#include "journal/summary.hpp"

namespace slabio::detail {

/// What slabio's records say of a file: all that a reader needs of them.
struct Stored {
    Label label{0, FileState::foreign};
    std::string problem{};              ///< why there are no records, though there should be
    std::vector<std::string> damage{};  ///< what else has made cells missing
    std::string fingerprint{};
    std::size_t steps = 0;
    std::size_t unended_steps = 0;                      ///< after those, up to the last that has a saved cell
    std::map<std::size_t, std::size_t> counted_rows{};  ///< as in `StepCount`
    RecordedTable table{};
    std::vector<Summary> summaries{};  ///< by the table's variables
    std::uint64_t next_epoch = 0;      ///< later than every record
};

void encode(Encoder& encoder, const Stored& stored);
Stored decode_stored(Decoder& decoder);

/// What an index's summary holds for: it is wrong for a variable that has another shape or triangle.
using Outlines = std::vector<std::pair<Shape, Triangle>>;

/// The part of `stored` that is worked out from the records.
Bytes encode_summary(const Stored& stored, const Outlines& outlines);
/// Into a `stored` that has its table. False if it was made for other outlines.
bool decode_summary(ByteSpan bytes, const Outlines& outlines, Stored& stored);

}  // namespace slabio::detail
