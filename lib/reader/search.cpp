#include "reader/search.hpp"

#include <queue>

#include "reader/criterion.hpp"
#include "reader/queries.hpp"

namespace slabio::detail {
namespace {

stats::Numbers numbers_seen(const TypedView& typed, const Contents& contents) {
    const VariableDefinition& stored = typed.stored();
    if (stored.type == Type::character) {
        fail(ErrorCode::invalid_argument, "it is text, which has no range");
    }
    if (typed.is_twin() && !is_complex(stored.type)) {
        fail(ErrorCode::unsupported, "it was written as {}, and can only be searched as that",
             to_string(stored.type));
    }
    stats::Numbers numbers = numbers_of(stored, contents.own_fill(stored.name));
    numbers.parts = is_complex(typed.narrow_type()) ? 2 : 1;
    return numbers;
}

/// Blocks that lie side by side are read one after another, so a match waits until no earlier cell is left.
class Search {
public:
    Search(Source& source, const TypedView& typed, const ValueRange& range,
           const std::function<void(const Match&)>& visit)
        : source_(source),
          typed_(typed),
          triangle_(typed.stored().triangle()),
          numbers_(numbers_seen(typed, source.contents())),
          criterion_(range, numbers_),
          scope_(scope_of(typed, range.step, range.box)),
          all_(whole(typed.seen().shape)),
          left_(range.limit),
          visit_(visit) {}

    FindResult run() {
        for_each_block_in(source_, typed_, scope_, [&](const Region& region, const Statistics& stats) {
            ++result_.blocks;
            if (stats.quality == StatsQuality::absent || criterion_.may_match(stats.real, stats.imag)) {
                candidates_.push_back(region);
            }
        });
        const std::vector<ReadingGroup> groups = reading_groups(candidates_);
        for (std::size_t i = 0; i < groups.size() && !result_.has_more; ++i) {
            read_ahead(groups, i);
            read(groups[i], i + 1 < groups.size()
                                ? offset_in(all_, typed_.seen_around(groups[i + 1].bounds).start)
                                : SIZE_MAX);
        }
        return result_;
    }

private:
    using Waiting = std::pair<std::size_t, Criterion::Cell>;  ///< with its place in the variable

    /// Small groups lie far apart as a rule, and the disk is faster at many at once. It stops at one that is
    /// large, or cached.
    void read_ahead(std::span<const ReadingGroup> groups, std::size_t current) {
        constexpr std::size_t most_groups = 32;
        const VariableDefinition& stored = typed_.stored();
        source_.check_readable(stored.name);
        while (next_ahead_ < std::min(groups.size(), current + most_groups)) {
            const Box box = intersection(groups[next_ahead_].bounds, typed_.to_stored(scope_));
            const bool goes_on =
                box.cells() * size_of(stored.type) <= mebibyte && source_.read_ahead(stored, box);
            next_ahead_ = goes_on ? next_ahead_ + 1 : SIZE_MAX;
        }
    }

    /// `next` is the first place of any later group.
    void read(const ReadingGroup& group, std::size_t next) {
        const VariableDefinition& stored = typed_.stored();
        const std::size_t cell_bytes = size_of(stored.type);
        const Box box = intersection(group.bounds, typed_.to_stored(scope_));
        source_.check_readable(stored.name);
        result_.blocks_read += group.members.size();
        for_each_slab(box, source_.window_bytes(stored) / cell_bytes, [&](const Box& window) {
            if (result_.has_more) {
                return;
            }
            std::byte* values = window_.get(source_.window_bytes(stored));
            source_.read_unchecked(stored, window, values);
            const Box seen = typed_.seen_around(window);
            const std::size_t split = seen.cells() / window.cells();  // 2 for complex cells seen as reals
            for (const std::size_t member : group.members) {
                for_each_run_in(candidates_[member], window, [&](const Run& run) {
                    result_.cells_read += run.length * split;
                    criterion_.search(values + run.start * cell_bytes, run.length * split,
                                      [&](std::size_t i, const Criterion::Cell& keys) {
                                          keep(cell_at(seen, run.start * split + i), keys);
                                      });
                });
            }
            hand_on(std::min(next, offset_in(all_, last_cell(seen)) + 1));
        });
        hand_on(next);
    }

    void keep(const Shape& cell, const Criterion::Cell& keys) {
        bool wanted = triangle_ == Triangle::none ||
                      (triangle_ == Triangle::lower ? cell[1] <= cell[0] : cell[1] >= cell[0]);
        for (std::size_t d = 0; d < cell.size(); ++d) {
            wanted = wanted && cell[d] - scope_.start[d] < scope_.count[d];
        }
        if (wanted) {
            waiting_.emplace(offset_in(all_, cell), keys);
        }
    }

    void hand_on(std::size_t before) {
        for (; !waiting_.empty() && waiting_.top().first < before && left_ > 0; waiting_.pop(), --left_) {
            const auto& [place, keys] = waiting_.top();
            const auto number = [&](stats::Key key) { return typed_.to_seen(number_of(numbers_.kind, key)); };
            visit_({cell_at(all_, place), number(keys[0]), numbers_.parts == 2 ? number(keys[1]) : Number()});
        }
        result_.has_more = left_ == 0 && !waiting_.empty();
    }

    Source& source_;
    const TypedView& typed_;
    Triangle triangle_;
    stats::Numbers numbers_;
    Criterion criterion_;
    Box scope_;
    Box all_;
    std::size_t left_;
    const std::function<void(const Match&)>& visit_;
    std::vector<Region> candidates_;
    std::size_t next_ahead_ = 0;
    Scratch window_;
    std::priority_queue<Waiting, std::vector<Waiting>, std::greater<>> waiting_;
    FindResult result_;
};

}  // namespace

FindResult search(Source& source, const TypedView& typed, const ValueRange& range,
                  const std::function<void(const Match&)>& visit) {
    return at(fmt::format("cannot search \"{}\"", typed.stored().name),
              [&] { return Search(source, typed, range, visit); })
        .run();
}

}  // namespace slabio::detail
