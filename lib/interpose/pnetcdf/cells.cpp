#include "interpose/pnetcdf/cells.hpp"

#include <algorithm>
#include <cstring>
#include <list>

namespace slabio::interpose::pnetcdf {
namespace {

constexpr std::array<MPI_Offset, max_dimensions> ones{1, 1, 1, 1, 1, 1, 1, 1};

/// What a call's boxes must lie in.
struct Limits {
    Limits(const Transfer& transfer, const Variable& variable, std::size_t records, Format format)
        : dimensions(variable.variable.shape.size()), grows(variable.has_records && transfer.puts) {
        std::ranges::copy(variable.variable.shape, lengths.begin());
        if (variable.has_records) {
            lengths[0] = grows ? INT64_MAX / 2 : static_cast<MPI_Offset>(records);
            last_start = format == Format::cdf5 ? last_start : NC_MAX_UINT;
        }
    }

    /// The checks are in the order of the stock library's. `count` may be null for one cell.
    [[nodiscard]] int check(const MPI_Offset* start, const MPI_Offset* count,
                            const MPI_Offset* stride) const {
        count = count != nullptr ? count : ones.data();
        stride = stride != nullptr ? stride : ones.data();
        for (std::size_t d = 0; d < dimensions; ++d) {
            if (start == nullptr || start[0] > last_start || start[d] < 0 || start[d] > lengths[d] ||
                (start[d] == lengths[d] && count[d] > 0)) {
                return NC_EINVALCOORDS;
            }
        }
        for (std::size_t d = 0; d < dimensions; ++d) {
            if (count[d] < 0) {
                return NC_ENEGATIVECNT;
            }
            if (count[d] > 1 &&
                count[d] - 1 > (lengths[d] - 1 - start[d]) / std::max<MPI_Offset>(stride[d], 1)) {
                return NC_EEDGE;
            }
        }
        return std::any_of(stride, stride + dimensions, [](MPI_Offset each) { return each <= 0; })
                   ? NC_ESTRIDE
                   : NC_NOERR;
    }

    std::size_t dimensions;
    bool grows;
    std::array<MPI_Offset, max_dimensions> lengths{};
    MPI_Offset last_start = INT64_MAX / 4;
};

const MPI_Offset* count_at(const Transfer& transfer, int box) {
    return transfer.counts != nullptr && transfer.counts[box] != nullptr ? transfer.counts[box] : ones.data();
}

template <std::size_t dimensions>
bool has_words(const Transfer& transfer, const MPI_Offset* words, MPI_Offset first_record) {
    for (int box = 0; box < transfer.number; ++box, words += 2 * dimensions) {
        const MPI_Offset* const start = transfer.starts[box];
        const MPI_Offset* const count = count_at(transfer, box);
        if (start == nullptr) {
            return false;
        }
        MPI_Offset difference = 0;
        for (std::size_t d = 0; d < dimensions; ++d) {
            difference |=
                (start[d] ^ (words[d] + (d == 0 ? first_record : 0))) | (count[d] ^ words[dimensions + d]);
        }
        if (difference != 0) {
            return false;
        }
    }
    return true;
}

bool is_list_of(const BoxList& list, const Transfer& transfer, const Shape& shape, MPI_Offset first_record) {
    constexpr std::array compare{has_words<1>, has_words<2>, has_words<3>, has_words<4>,
                                 has_words<5>, has_words<6>, has_words<7>, has_words<8>};
    return list.words.size() == 2 * shape.size() * static_cast<std::size_t>(transfer.number) &&
           list.shape == shape && compare.at(shape.size() - 1)(transfer, list.words.data(), first_record);
}

/// Adds the runs of a box, as flat indices in an array of this shape.
void add_runs(std::vector<Run>& runs, std::span<const std::size_t> shape, const MPI_Offset* start,
              const MPI_Offset* count) {
    const std::size_t length = shape.empty() ? 1 : static_cast<std::size_t>(count[shape.size() - 1]);
    for (std::array<MPI_Offset, max_dimensions> place{};;) {
        std::size_t index = 0;
        for (std::size_t d = 0; d < shape.size(); ++d) {
            index = index * shape[d] + static_cast<std::size_t>(start[d] + place[d]);
        }
        if (!runs.empty() && runs.back().start + runs.back().length == index) {
            runs.back().length += length;
        } else {
            runs.push_back({index, length});
        }
        std::size_t d = shape.empty() ? 0 : shape.size() - 1;
        for (; d > 0 && ++place[d - 1] == count[d - 1]; --d) {
            place[d - 1] = 0;
        }
        if (d == 0) {
            return;
        }
    }
}

void add_maps(BoxList& list) {
    const std::size_t dimensions = list.shape.size();
    const std::size_t skip = list.shape[0] == 0 ? 1 : 0;
    std::vector<Run> runs;
    MPI_Offset record = 0;
    const auto finish_part = [&] {
        if (!runs.empty()) {
            list.parts.push_back({record, IndexMap(runs)});
            runs.clear();
        }
    };
    for (std::size_t at = 0; at < list.words.size(); at += 2 * dimensions) {
        const MPI_Offset* const start = &list.words[at];
        const MPI_Offset* const count = start + dimensions;
        const MPI_Offset records = std::count(count, count + dimensions, 0) > 0 ? 0 : skip > 0 ? count[0] : 1;
        for (MPI_Offset i = 0; i < records; ++i) {
            if (skip > 0 && start[0] + i != record) {
                finish_part();
                record = start[0] + i;
            }
            add_runs(runs, std::span(list.shape.begin() + skip, list.shape.end()), start + skip,
                     count + skip);
        }
    }
    finish_part();
}

std::shared_ptr<const BoxList> make_list(const Transfer& transfer, const Shape& shape,
                                         MPI_Offset first_record) {
    constexpr std::size_t large_box_cells = 1024;
    const auto list = std::make_shared<BoxList>(BoxList{shape});
    list->words.reserve(2 * shape.size() * static_cast<std::size_t>(transfer.number));
    list->end_of_records = -first_record;
    for (int box = 0; box < transfer.number; ++box) {
        const MPI_Offset* const count = count_at(transfer, box);
        const MPI_Offset record = transfer.starts[box][0] - first_record;
        list->words.push_back(record);
        list->words.insert(list->words.end(), transfer.starts[box] + 1, transfer.starts[box] + shape.size());
        list->words.insert(list->words.end(), count, count + shape.size());
        std::size_t cells = 1;
        std::for_each(count, count + shape.size(),
                      [&](MPI_Offset each) { cells *= static_cast<std::size_t>(each); });
        list->lowest_record = std::min(list->lowest_record, record);
        list->highest_record = std::max(list->highest_record, record);
        if (cells > 0) {
            list->end_of_records =
                list->cells == 0 ? record + count[0] : std::max(list->end_of_records, record + count[0]);
        }
        list->cells += cells;
    }
    if (transfer.number > 1 && list->cells < large_box_cells * static_cast<std::size_t>(transfer.number)) {
        add_maps(*list);
    }
    return list;
}

/// The last few lists, latest first. They serve all files.
std::list<std::shared_ptr<const BoxList>>& known_lists() {
    thread_local std::list<std::shared_ptr<const BoxList>> lists;
    return lists;
}

void remember(const std::shared_ptr<const BoxList>& list) {
    constexpr std::size_t most_lists = 64;
    constexpr std::size_t fewest_lists = 8;
    constexpr std::size_t most_words = std::size_t{1} << 22U;
    auto& lists = known_lists();
    lists.push_front(list);
    std::size_t kept = 0;
    for (std::size_t words = 0; const auto& each : lists) {
        words += each->words.size();
        kept += kept < fewest_lists || (kept < most_lists && words <= most_words) ? 1 : 0;
    }
    lists.resize(kept);
}

}  // namespace

int Cells::select(const Transfer& transfer, const Variable& variable, std::size_t records, Format format) {
    const Shape& shape = variable.variable.shape;
    if (transfer.form == slabio_varn && (transfer.number == 0 || !shape.empty())) {
        return transfer.number > 0 ? select_list(transfer, variable, records, format) : NC_NOERR;
    }
    if (transfer.form == slabio_varn && transfer.number != 1) {
        return NC_EINVAL;
    }
    const bool is_whole = transfer.form == slabio_var || shape.empty();
    if (!is_whole) {
        const int status = Limits(transfer, variable, records, format)
                               .check(transfer.start, transfer.count, transfer.stride);
        if (status != NC_NOERR || (transfer.count == nullptr && transfer.form != slabio_var1)) {
            return status != NC_NOERR ? status : NC_EEDGE;
        }
    }
    select_box(transfer, variable, records, is_whole);
    return NC_NOERR;
}

void Cells::select_box(const Transfer& transfer, const Variable& variable, std::size_t records,
                       bool is_whole) {
    const Shape& shape = variable.variable.shape;
    box_ = {shape, shape, shape};
    for (std::size_t d = 0; d < shape.size(); ++d) {
        const std::size_t length = d == 0 && variable.has_records ? records : shape[d];
        box_.start[d] = is_whole ? 0 : static_cast<std::size_t>(transfer.start[d]);
        box_.count[d] = is_whole                    ? length
                        : transfer.count != nullptr ? static_cast<std::size_t>(transfer.count[d])
                                                    : 1;
        box_.stride[d] = transfer.stride != nullptr && box_.count[d] > 1
                             ? static_cast<std::size_t>(transfer.stride[d])
                             : 1;
    }
    size_ = box_.count.cells();
    records_ =
        variable.has_records && size_ > 0 ? box_.start[0] + (box_.count[0] - 1) * box_.stride[0] + 1 : 0;
}

int Cells::select_list(const Transfer& transfer, const Variable& variable, std::size_t records,
                       Format format) {
    if (transfer.starts == nullptr || transfer.starts[0] == nullptr) {
        return NC_ENULLSTART;
    }
    const Limits limits(transfer, variable, records, format);
    Shape shape = variable.variable.shape;
    shape[0] = variable.has_records ? 0 : shape[0];
    const MPI_Offset first = variable.has_records ? transfer.starts[0][0] : 0;
    auto& lists = known_lists();
    const auto known = std::ranges::find_if(
        lists, [&](const auto& each) { return is_list_of(*each, transfer, shape, first); });
    const bool is_checked = known != lists.end() && (!variable.has_records ||
                                                     (limits.grows && first + (*known)->lowest_record >= 0 &&
                                                      first <= limits.last_start - (*known)->highest_record));
    for (int box = 0; !is_checked && box < transfer.number; ++box) {
        const int status = transfer.starts[box] != nullptr
                               ? limits.check(transfer.starts[box], count_at(transfer, box), nullptr)
                               : NC_ENULLSTART;
        if (status != NC_NOERR) {
            return status;
        }
    }
    known != lists.end() ? lists.splice(lists.begin(), lists, known)
                         : remember(make_list(transfer, shape, first));
    list_ = lists.front();
    first_record_ = first;
    size_ = list_->cells;
    records_ =
        variable.has_records && size_ > 0 ? static_cast<std::size_t>(first + list_->end_of_records) : 0;
    return NC_NOERR;
}

StridedBox Cells::box_at(std::size_t word) const {
    const std::size_t dimensions = list_->shape.size();
    StridedBox box;
    for (std::size_t d = 0; d < dimensions; ++d) {
        box.start.push_back(list_->words[word + d] + (d == 0 ? first_record_ : 0));
        box.count.push_back(list_->words[word + dimensions + d]);
        box.stride.push_back(1);
    }
    return box;
}

void Cells::for_each_selection(
    const std::function<void(const Selection&, std::size_t, std::size_t)>& visit) const {
    if (!has_maps()) {
        for_each_box([&](const StridedBox& box, std::size_t before) {
            visit(selection_of(box), before, box.count.cells());
        });
        return;
    }
    for (std::size_t before = 0; const auto& [record, map] : list_->parts) {
        visit(list_->shape[0] == 0 ? at_step(first_record_ + record, map) : map, before, map.size());
        before += map.size();
    }
}

Box bounds_of(const StridedBox& cells) {
    Box box{cells.start, cells.count};
    for (std::size_t d = 0; d < box.count.size(); ++d) {
        box.count[d] = (cells.count[d] - 1) * cells.stride[d] + 1;
    }
    return box;
}

void copy_common(const StridedBox& from, const std::byte* source, const StridedBox& to, std::byte* target,
                 std::size_t cell_bytes) {
    // For each dimension, the offsets in the source and in the target of the indices that both have.
    std::array<std::vector<std::pair<std::size_t, std::size_t>>, max_dimensions> common;
    const std::size_t dimensions = to.start.size();
    for (std::size_t d = dimensions, from_step = cell_bytes, to_step = cell_bytes; d-- > 0;) {
        const std::size_t skipped = (std::max(from.start[d], to.start[d]) - to.start[d]) / to.stride[d];
        for (std::size_t i = skipped; i < to.count[d]; ++i) {
            const std::size_t index = to.start[d] + i * to.stride[d];
            if (index >= from.start[d] + from.count[d] * from.stride[d]) {
                break;
            }
            if (index >= from.start[d] && (index - from.start[d]) % from.stride[d] == 0) {
                common[d].emplace_back((index - from.start[d]) / from.stride[d] * from_step, i * to_step);
            }
        }
        if (common[d].empty()) {
            return;
        }
        from_step *= from.count[d];
        to_step *= to.count[d];
    }
    for (std::array<std::size_t, max_dimensions> place{};;) {
        std::pair<std::size_t, std::size_t> offsets;
        for (std::size_t d = 0; d < dimensions; ++d) {
            offsets = {offsets.first + common[d][place[d]].first,
                       offsets.second + common[d][place[d]].second};
        }
        source != nullptr ? std::memcpy(target + offsets.second, source + offsets.first, cell_bytes)
                          : std::memset(target + offsets.second, 0, cell_bytes);
        std::size_t d = dimensions;
        for (; d > 0 && ++place[d - 1] == common[d - 1].size(); --d) {
            place[d - 1] = 0;
        }
        if (d == 0) {
            return;
        }
    }
}

}  // namespace slabio::interpose::pnetcdf
