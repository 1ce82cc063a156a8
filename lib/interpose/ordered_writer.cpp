#include "interpose/ordered_writer.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace slabio::interpose {
namespace {

constexpr std::array<std::string_view, 7> call_titles{"ends its definitions",
                                                      "makes a definition",
                                                      "makes a collective put",
                                                      "makes a collective get",
                                                      "syncs",
                                                      "changes an access mode",
                                                      "closes the file"};
constexpr std::string_view advice = "Have all ranks call nc_sync in between, or use `slabio run --strict`";

bool has_strides(const StridedBox& cells) {
    return std::ranges::any_of(cells.stride, [](std::size_t stride) { return stride != 1; });
}

Selection selection_of(const StridedBox& cells) {
    return has_strides(cells) ? Selection(cells) : Selection(Box{cells.start, cells.count});
}

/// The values of `part`, among those of `box`.
AnyView view_of(const Box& part, const Box& box, Type type, const void* values) {
    std::vector<std::size_t> strides(box.count.size());
    std::size_t first = 0;
    for (std::size_t d = strides.size(), stride = 1; d-- > 0; stride *= box.count[d]) {
        strides[d] = stride;
        first += (part.start[d] - box.start[d]) * stride;
    }
    return AnyView::strided(type, static_cast<const std::byte*>(values) + first * size_of(type), part.count,
                            strides, size_of(type));
}

}  // namespace

OrderedWriter::OrderedWriter(MPI_Comm comm, std::string name)
    : name_(std::move(name)), meetings_(comm, name_, [this] {
          try {
              return writer && writer->progress();
          } catch (const Error&) {
              return false;  // Its next call throws that again.
          }
      }) {
    MPI_Comm_rank(comm, &rank_);
    MPI_Comm_size(comm, &ranks_);
}

Note OrderedWriter::with_own_state(Call call, Note own, std::size_t variable) const {
    if (end_) {
        throw Error(*end_);
    }
    own.call = static_cast<std::int64_t>(variable * call_titles.size()) + static_cast<std::int64_t>(call);
    own.has_puts = puts_.empty() ? 0 : 1;
    own.has_gets = gets_.empty() ? 0 : 1;
    return own;
}

Note OrderedWriter::meet(Call call, Note own, std::size_t variable) {
    own = with_own_state(call, own, variable);
    const Note all = meetings_.meet(own);
    if (all.calls_differ != 0) {
        std::array<std::int64_t, 2> calls{own.call, all.call};
        MPI_Allreduce(MPI_IN_PLACE, calls.data(), 1, MPI_INT64_T, MPI_MIN, comm());
        const auto title = [](std::int64_t each) {
            return call_titles.at(static_cast<std::size_t>(each) % call_titles.size());
        };
        end_ = Error(
            ErrorCode::usage,
            fmt::format("{}: one rank {} while another {}{}; the file was closed with all that had been put",
                        name_, title(calls[0]), title(calls[1]),
                        title(calls[0]) == title(calls[1]) ? " of another variable" : ""));
        close_writer();
        throw Error(*end_);
    }
    check_gets(all);
    return all;
}

void OrderedWriter::check_gets(const Note& all) {
    constexpr std::uint64_t skew_between_hosts = 1'000'000'000;
    if (all.has_gets != 0 && all.has_puts != 0 && !disorder_) {
        const auto stale = puts_.stale_get(comm(), gets_, all.hosts_differ != 0 ? skew_between_hosts : 0);
        int finder = stale ? rank_ : ranks_;
        MPI_Allreduce(MPI_IN_PLACE, &finder, 1, MPI_INT, MPI_MIN, comm());
        if (finder < ranks_) {
            std::array<char, 1024> cells{};
            if (stale) {
                fmt::format_to_n(cells.data(), cells.size() - 1, "{} of \"{}\"", to_string(stale->bounds),
                                 names_[stale->variable]);
            }
            MPI_Bcast(cells.data(), cells.size(), MPI_CHAR, finder, comm());
            disorder_ = Error(
                ErrorCode::usage,
                fmt::format("{}: an independent get of {} may have missed values that rank {} had put. {}",
                            name_, cells.data(), finder, advice));
        }
    }
    gets_.clear();
}

void OrderedWriter::check_order() const {
    if (disorder_) {
        throw Error(*disorder_);
    }
}

void OrderedWriter::note_fence() {
    puts_.clear();
    has_collective_puts_.clear();
}

void OrderedWriter::fence() {
    writer.value().put_all({});
    note_fence();
}

void OrderedWriter::put(const Numbered& variable, const StridedBox& cells, const void* values) {
    if (end_) {
        throw Error(*end_);
    }
    if (const std::size_t size = cells.count.cells(); size > 0) {
        if (values != nullptr) {
            writer.value().put(variable.variable, selection_of(cells),
                               AnyView(variable.variable.type, values, size));
        }
        if (!puts_.has(variable.number)) {
            names_.resize(std::max(names_.size(), variable.number + 1));
            names_[variable.number] = variable.variable.name;
        }
        puts_.add(variable.number, cells);
    }
}

void OrderedWriter::get(const Numbered& variable, const StridedBox& cells, void* values) {
    if (end_) {
        throw Error(*end_);
    }
    if (const std::size_t size = cells.count.cells(); size > 0) {
        // If another rank has put other values there too, closing finds that.
        if (!puts_.has_lately(variable.number, cells)) {
            gets_.add(variable.number, cells);
        }
        writer.value().get(variable.variable, selection_of(cells),
                           AnyView(variable.variable.type, values, size, true), Missing::fill);
    }
}

void OrderedWriter::put_together(const Numbered& variable, const StridedBox& cells, const void* values) {
    const std::size_t dimensions = cells.start.size();
    const std::size_t words = 1 + 3 * dimensions;
    boxes_.resize(words * static_cast<std::size_t>(ranks_));
    std::uint64_t* const own = &boxes_[words * static_cast<std::size_t>(rank_)];
    own[0] = values != nullptr ? cells.count.cells() : 0;
    std::ranges::copy(cells.stride,
                      std::ranges::copy(cells.count, std::ranges::copy(cells.start, own + 1).out).out);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, boxes_.data(), static_cast<int>(words), MPI_UINT64_T,
                  comm());

    const Box box{cells.start, cells.count};
    std::vector<Box> parts(own[0] > 0 ? 1 : 0, box);
    int needs_fence = 0;
    StridedBox others = cells;
    for (int rank = 0; rank < ranks_; ++rank) {
        const std::uint64_t* const told = &boxes_[words * static_cast<std::size_t>(rank)];
        if (rank == rank_ || told[0] == 0) {
            continue;
        }
        for (std::size_t d = 0; d < dimensions; ++d) {
            others.start[d] = told[1 + d];
            others.count[d] = told[1 + dimensions + d];
            others.stride[d] = told[1 + 2 * dimensions + d];
        }
        needs_fence |= puts_.may_overlap(variable.number, others) ? 1 : 0;
        if (rank > rank_ && !has_strides(cells) && !has_strides(others)) {
            cut_out(parts, {others.start, others.count});
        } else if (rank > rank_ && std::equal(own, own + words, told)) {
            parts.clear();
        }
    }
    MPI_Allreduce(MPI_IN_PLACE, &needs_fence, 1, MPI_INT, MPI_MAX, comm());
    if (needs_fence != 0) {
        fence();
    }
    has_collective_puts_.resize(std::max(has_collective_puts_.size(), variable.number + 1));
    has_collective_puts_[variable.number] = true;
    if (parts.size() == 1 && parts[0] == box) {
        put(variable, cells, values);
        return;
    }
    for (const Box& part : parts) {
        writer.value().put(variable.variable, part, view_of(part, box, variable.variable.type, values));
        put(variable, {part.start, part.count, cells.stride}, nullptr);
    }
}

void OrderedWriter::get_together(const Numbered& variable, const StridedBox& cells, void* values) {
    if (meet(Call::get, {.needs_fence = puts_.has(variable.number) ? 1 : 0}, variable.number).needs_fence !=
        0) {
        fence();
    }
    if (values != nullptr) {
        get(variable, cells, values);
        gets_.clear();
    }
}

void OrderedWriter::leave_collective_access(const Numbered& variable) {
    if (variable.number < has_collective_puts_.size() && has_collective_puts_[variable.number]) {
        if (const std::optional<Note> all = meetings_.try_to_meet(with_own_state(Call::change_access, {}, 0));
            all && all->calls_differ == 0) {
            check_gets(*all);
            fence();
        }
    }
}

void OrderedWriter::sync(bool has_changes, const std::function<void()>& define) {
    const std::optional<Note> all =
        meetings_.try_to_meet(with_own_state(Call::sync, {.has_changes = has_changes ? 1 : 0}, 0));
    if (!all || all->calls_differ != 0) {
        writer.value().save();
        return;
    }
    check_gets(*all);
    if (all->has_changes != 0) {
        define();
    }
    writer.value().checkpoint();
    note_fence();
}

void OrderedWriter::close_writer() {
    std::optional<Writer> last = std::exchange(writer, std::nullopt);
    end_ = end_.value_or(Error(ErrorCode::usage, name_ + ": the file was closed after an error"));
    if (const CloseReport report = last ? last->close() : CloseReport();
        !report.overlaps.empty() && !report.overlaps[0].same_values) {
        const Overlap& overlap = report.overlaps[0];
        throw Error(
            ErrorCode::usage,
            fmt::format("{}: ranks {} and {} both put {} of \"{}\", and the earlier put may have won. {}",
                        name_, overlap.rank, overlap.other_rank, to_string(overlap.box), overlap.variable,
                        advice));
    }
    check_order();
}

}  // namespace slabio::interpose
