#include "interpose/accesses.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <map>
#include <numeric>
#include <utility>

namespace slabio::interpose {
namespace {

/// An access's cells in one dimension.
struct Series {
    std::uint64_t start;
    std::uint64_t count;
    std::uint64_t stride;

    [[nodiscard]] std::uint64_t end() const { return start + (count - 1) * stride + 1; }
    friend bool operator==(const Series&, const Series&) = default;
};

/// Of an access as it is logged.
Series series_of(const std::uint64_t* access, std::size_t d) {
    return {access[1 + 3 * d], access[2 + 3 * d], access[3 + 3 * d]};
}

Series series_of(const StridedBox& cells, std::size_t d) {
    return {cells.start[d], cells.count[d], cells.stride[d]};
}

bool meet(Series a, Series b) {
    if (a.stride < b.stride) {
        std::swap(a, b);
    }
    std::uint64_t cell =
        a.start + (std::max(a.start, b.start) - a.start + a.stride - 1) / a.stride * a.stride;
    for (std::uint64_t left = b.stride; left > 0 && cell < std::min(a.end(), b.end());
         --left, cell += a.stride) {
        if ((cell - b.start) % b.stride == 0) {
            return true;
        }
    }
    return false;
}

template <class Cells>
bool overlap(const std::uint64_t* access, const Cells& other, std::size_t dimensions) {
    for (std::size_t d = 0; d < dimensions; ++d) {
        const Series a = series_of(access, d);
        const Series b = series_of(other, d);
        if (a.start >= b.end() || b.start >= a.end() || !meet(a, b)) {
            return false;
        }
    }
    return true;
}

/// Lengthens the access by the cells, if they continue it.
bool join(std::uint64_t* access, const StridedBox& cells) {
    std::optional<std::size_t> along;
    for (std::size_t d = 0; d < cells.start.size(); ++d) {
        if (series_of(access, d) != series_of(cells, d) && std::exchange(along, d)) {
            return false;
        }
    }
    if (!along) {
        return true;
    }
    const Series last = series_of(access, *along);
    const Series next = series_of(cells, *along);
    const std::uint64_t stride = last.count == 1 ? next.start - last.start : last.stride;
    if (next.start <= last.start || next.start != last.start + last.count * stride ||
        (next.count > 1 && next.stride != stride)) {
        return false;
    }
    access[2 + 3 * *along] += next.count;
    access[3 + 3 * *along] = stride;
    return true;
}

/// The other ranks' words.
std::vector<std::uint64_t> gather_others(MPI_Comm comm, const std::vector<std::uint64_t>& own) {
    int rank = 0;
    int ranks = 0;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);
    std::vector<int> counts(static_cast<std::size_t>(ranks));
    const int count = static_cast<int>(own.size());
    MPI_Allgather(&count, 1, MPI_INT, counts.data(), 1, MPI_INT, comm);
    std::vector<int> starts(counts.size() + 1);
    std::partial_sum(counts.begin(), counts.end(), starts.begin() + 1);
    std::vector<std::uint64_t> all(static_cast<std::size_t>(starts.back()));
    MPI_Allgatherv(own.data(), count, MPI_UINT64_T, all.data(), counts.data(), starts.data(), MPI_UINT64_T,
                   comm);
    const auto first = all.begin() + starts[static_cast<std::size_t>(rank)];
    all.erase(first, first + count);
    return all;
}

/// One variable's gets, by where they start in its first dimension.
struct Gets {
    std::multimap<std::uint64_t, const std::uint64_t*> by_start;
    std::uint64_t longest = 0;

    void add(const std::uint64_t* get, std::size_t dimensions) {
        const Series first = dimensions > 0 ? series_of(get, 0) : Series{0, 1, 1};
        by_start.emplace(first.start, get);
        longest = std::max(longest, first.end() - first.start);
    }

    [[nodiscard]] const std::uint64_t* after(const std::uint64_t* put, std::size_t dimensions,
                                             std::uint64_t skew) const {
        const Series first = dimensions > 0 ? series_of(put, 0) : Series{0, 1, 1};
        for (auto each = by_start.lower_bound(first.start - std::min(first.start, longest));
             each != by_start.end() && each->first < first.end(); ++each) {
            if (put[0] < each->second[0] + skew && overlap(put, each->second, dimensions)) {
                return each->second;
            }
        }
        return nullptr;
    }
};

}  // namespace

void AccessLog::add(std::size_t variable, const StridedBox& cells) {
    variables_.resize(std::max(variables_.size(), variable + 1));
    OfVariable& log = variables_[variable];
    const bool is_first = log.words.empty();
    if (is_first) {
        log = {cells.start.size(), cells.start, cells.start};
    }
    for (std::size_t d = 0; d < log.dimensions; ++d) {
        log.low[d] = std::min(log.low[d], cells.start[d]);
        log.high[d] = std::max<std::size_t>(log.high[d], series_of(cells, d).end());
    }
    const auto now = [] {
        return static_cast<std::uint64_t>(
            std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count());
    };
    std::uint64_t* last = is_first ? nullptr : &log.words[log.words.size() - 1 - 3 * log.dimensions];
    if (last != nullptr && join(last, cells)) {
        last[0] = are_puts_ ? last[0] : now();
        return;
    }
    log.words.push_back(now());
    for (std::size_t d = 0; d < log.dimensions; ++d) {
        log.words.insert(log.words.end(), {cells.start[d], cells.count[d], cells.stride[d]});
    }
}

bool AccessLog::has_lately(std::size_t variable, const StridedBox& cells) const {
    const std::size_t words = 1 + 3 * cells.start.size();
    for (std::size_t back = 1;
         has(variable) && back <= 16 && back * words <= variables_[variable].words.size(); ++back) {
        const std::uint64_t* const access = &variables_[variable].words.back() + 1 - back * words;
        bool has_all = true;
        for (std::size_t d = 0; d < cells.start.size(); ++d) {
            const Series outer = series_of(access, d);
            const Series inner = series_of(cells, d);
            has_all = has_all && inner.start >= outer.start && inner.end() <= outer.end() &&
                      (inner.start - outer.start) % outer.stride == 0 &&
                      (inner.count == 1 || inner.stride % outer.stride == 0);
        }
        if (has_all) {
            return true;
        }
    }
    return false;
}

bool AccessLog::may_overlap(std::size_t variable, const StridedBox& cells) const {
    constexpr std::size_t most_words_to_search = 16384;
    if (!has(variable)) {
        return false;
    }
    const OfVariable& log = variables_[variable];
    for (std::size_t d = 0; d < log.dimensions; ++d) {
        if (cells.start[d] >= log.high[d] || series_of(cells, d).end() <= log.low[d]) {
            return false;
        }
    }
    for (std::size_t at = 0; at < log.words.size(); at += 1 + 3 * log.dimensions) {
        if (log.words.size() > most_words_to_search || overlap(&log.words[at], cells, log.dimensions)) {
            return true;
        }
    }
    return false;
}

std::optional<Access> AccessLog::stale_get(MPI_Comm comm, const AccessLog& gets, std::uint64_t skew) const {
    // Only gets of variables that some rank has put are sent.
    std::array<std::uint64_t, 16> put_to{};
    const auto word_of = [&](std::size_t variable) -> std::uint64_t& {
        return put_to[variable / 64 % put_to.size()];
    };
    for (std::size_t variable = 0; variable < variables_.size(); ++variable) {
        word_of(variable) |= std::uint64_t{has(variable) ? 1U : 0U} << variable % 64;
    }
    MPI_Allreduce(MPI_IN_PLACE, put_to.data(), put_to.size(), MPI_UINT64_T, MPI_BOR, comm);
    std::vector<std::uint64_t> own;
    for (std::size_t variable = 0; variable < gets.variables_.size(); ++variable) {
        if (const OfVariable& log = gets.variables_[variable];
            (word_of(variable) >> variable % 64 & 1U) != 0) {
            own.insert(own.end(), {variable, log.words.size()});
            own.insert(own.end(), log.words.begin(), log.words.end());
        }
    }
    const std::vector<std::uint64_t> all = gather_others(comm, own);
    std::map<std::size_t, Gets> others;
    for (std::size_t head = 0; head < all.size(); head += 2 + all[head + 1]) {
        const std::size_t variable = all[head];
        for (std::size_t at = 0; has(variable) && at < all[head + 1];
             at += 1 + 3 * variables_[variable].dimensions) {
            others[variable].add(&all[head + 2 + at], variables_[variable].dimensions);
        }
    }
    for (const auto& [variable, candidates] : others) {
        const OfVariable& log = variables_[variable];
        for (std::size_t at = 0; at < log.words.size(); at += 1 + 3 * log.dimensions) {
            if (const std::uint64_t* get = candidates.after(&log.words[at], log.dimensions, skew)) {
                Access found{variable};
                for (std::size_t d = 0; d < log.dimensions; ++d) {
                    const Series series = series_of(get, d);
                    found.bounds.start.push_back(series.start);
                    found.bounds.count.push_back(series.end() - series.start);
                }
                return found;
            }
        }
    }
    return std::nullopt;
}

void cut_out(std::vector<Box>& boxes, const Box& other) {
    const auto end = [](const Box& of, std::size_t d) { return of.start[d] + of.count[d]; };
    for (std::size_t i = boxes.size(); i-- > 0;) {
        bool overlaps = true;
        for (std::size_t d = 0; d < other.start.size(); ++d) {
            overlaps = overlaps && boxes[i].start[d] < end(other, d) && other.start[d] < end(boxes[i], d);
        }
        if (!overlaps) {
            continue;
        }
        Box rest = boxes[i];
        boxes.erase(boxes.begin() + static_cast<std::ptrdiff_t>(i));
        for (std::size_t d = 0; d < other.start.size(); ++d) {
            const std::size_t first = std::max(rest.start[d], other.start[d]);
            const std::size_t last = std::min(end(rest, d), end(other, d));
            for (const auto& [from, to] : {std::pair(rest.start[d], first), std::pair(last, end(rest, d))}) {
                if (from < to) {
                    Box& part = boxes.emplace_back(rest);
                    part.start[d] = from;
                    part.count[d] = to - from;
                }
            }
            rest.start[d] = first;
            rest.count[d] = last - first;
        }
    }
}

}  // namespace slabio::interpose
