#include "bindings/c/convert.hpp"

namespace slabio::detail {
namespace {

slabio_range range_for_c(const Range& range) {
    const auto extreme = [&](const Number& number) {
        return number_for_c(range.count > 0 ? std::optional(number) : std::nullopt);
    };
    return {extreme(range.min), extreme(range.max), range.count, range.nan_count};
}

slabio_statistics statistics_for_c(const Statistics& stats, Behind<slabio_reader>& object) {
    return {static_cast<int>(stats.quality), object.lasting(stats.reason), range_for_c(stats.real),
            range_for_c(stats.imag)};
}

ValueRange value_range_from(const slabio_value_range& range) {
    return {number_from(range.above),
            number_from(range.below),
            range.nan,
            enum_from(range.part, Part::magnitude, "part"),
            step_from(range.step),
            range.box != nullptr ? std::optional(box_from(*range.box)) : std::nullopt,
            range.limit != nullptr ? length_from(*range.limit, "the limit") : SIZE_MAX};
}

slabio_match match_for_c(const Match& match, ListStore& /*store*/) {
    slabio_match result{{}, number_for_c(match.real), number_for_c(match.imag)};
    std::ranges::transform(spoken_shape(match.cell), result.cell, index_for_c);
    return result;
}

}  // namespace
}  // namespace slabio::detail

using namespace slabio;
using namespace slabio::detail;

slabio_status slabio_reader_stats(const slabio_reader* reader, const char* variable, const size_t* step,
                                  slabio_statistics* stats) {
    return with(reader, [&](Behind<slabio_reader>& object) {
        const AnyVariable own = object.variable(variable);
        required(stats, "stats") = statistics_for_c(
            step != nullptr ? object.reader.stats(own, index_from(*step)) : object.reader.stats(own), object);
    });
}

slabio_status slabio_reader_block_stats(const slabio_reader* reader, const char* variable, const size_t* step,
                                        slabio_block_statistics** list, size_t* count) {
    return with(reader, [&](Behind<slabio_reader>& object) {
        give_list(list, count, object.reader.block_stats(object.variable(variable), step_from(step)),
                  [&](const BlockStatistics& block, ListStore&) {
                      return slabio_block_statistics{box_for_c(block.box), block.cells,
                                                     statistics_for_c(block.stats, object)};
                  });
    });
}

slabio_status slabio_reader_find(const slabio_reader* reader, const char* variable,
                                 const slabio_value_range* range, slabio_find_result* result) {
    return with(reader, [&](const Behind<slabio_reader>& object) {
        required(result, "result") = {};
        const AnyVariable own = object.variable(variable);
        const FindResult found = object.reader.find(own, value_range_from(required(range, "range")));
        *result = {static_cast<int>(own.shape.size()),
                   0,
                   nullptr,
                   found.has_more,
                   found.blocks,
                   found.blocks_read,
                   found.cells_read};
        give_list(&result->matches, &result->count, found.matches, match_for_c);
    });
}
