#include "interpose/ordered_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <climits>

namespace slabio::interpose {
namespace {

constexpr std::array<std::string_view, 8> call_titles{"ends its definitions",   "makes a definition",
                                                      "makes a collective put", "makes a collective get",
                                                      "waits for requests",     "syncs",
                                                      "changes an access mode", "closes the file"};
constexpr std::string_view advice = "Have all ranks sync the file in between, or use `slabio run --strict`";

bool has_strides(const StridedBox& cells) {
    return std::ranges::any_of(cells.stride, [](std::size_t stride) { return stride != 1; });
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

Selection selection_of(const StridedBox& cells) {
    return has_strides(cells) ? Selection(cells) : Selection(Box{cells.start, cells.count});
}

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

void OrderedWriter::check_is_open() const {
    if (end_) {
        throw Error(*end_);
    }
}

Note OrderedWriter::with_own_state(Call call, Note own, std::size_t variable) const {
    check_is_open();
    own.call = static_cast<std::int64_t>(variable * call_titles.size()) + static_cast<std::int64_t>(call);
    own.has_puts = puts_.empty() && !has_unlogged_puts_ ? 0 : 1;
    own.has_gets = gets_.empty() ? 0 : 1;
    return own;
}

Note OrderedWriter::meet(Call call, Note own, std::size_t variable) {
    own = with_own_state(call, own, variable);
    const Note all = meetings_.meet(own);
    was_fenced_ = false;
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
    if (failure_ || disorder_) {
        throw Error(failure_ ? *failure_ : disorder_.value());
    }
}

void OrderedWriter::note_fence() {
    puts_.clear();
    has_collective_puts_.clear();
    has_unlogged_puts_ = false;
    was_fenced_ = true;
}

void OrderedWriter::fence() {
    writer.value().put_all({});
    note_fence();
}

void OrderedWriter::try_to_fence() {
    if (const std::optional<Note> all = meetings_.try_to_meet(with_own_state(Call::change_access, {}, 0));
        all && all->calls_differ == 0) {
        check_gets(*all);
        all->has_puts != 0 ? fence() : note_fence();
    }
}

bool OrderedWriter::has_collective_puts(std::optional<std::size_t> variable) const {
    return variable ? *variable < has_collective_puts_.size() && has_collective_puts_[*variable]
                    : !has_collective_puts_.empty() || has_unlogged_puts_;
}

void OrderedWriter::log_put(const Numbered& variable, const StridedBox& cells) {
    if (!puts_.has(variable.number)) {
        names_.resize(std::max(names_.size(), variable.number + 1));
        names_[variable.number] = variable.variable.name;
    }
    puts_.add(variable.number, cells);
}

void OrderedWriter::note_put(const Numbered& variable, const StridedBox& cells) {
    check_is_open();
    is_independent_.resize(std::max(is_independent_.size(), variable.number + 1));
    is_independent_[variable.number] = true;
    log_put(variable, cells);
}

void OrderedWriter::store(const Numbered& variable, const StridedBox& cells, const void* values) {
    writer.value().put(variable.variable, selection_of(cells),
                       AnyView(variable.variable.type, values, cells.count.cells()));
}

void OrderedWriter::put(const Numbered& variable, const StridedBox& cells, const void* values) {
    note_put(variable, cells);
    store(variable, cells, values);
}

void OrderedWriter::note_get(const Numbered& variable, const StridedBox& cells) {
    check_is_open();
    // If another rank has put other values there too, closing finds that.
    if (!puts_.has_lately(variable.number, cells)) {
        gets_.add(variable.number, cells);
    }
}

void OrderedWriter::read(const Numbered& variable, const StridedBox& cells, void* values) {
    writer.value().get(variable.variable, selection_of(cells),
                       AnyView(variable.variable.type, values, cells.count.cells(), true), Missing::fill);
}

void OrderedWriter::fill_share(const AnyVariable& variable, Box box, const void* value) {
    const auto d = static_cast<std::size_t>(std::ranges::max_element(box.count) - box.count.begin());
    const auto end_of_share = [&, length = box.count[d]](int rank) {
        return length * static_cast<std::size_t>(rank) / static_cast<std::size_t>(ranks_);
    };
    box.start[d] += end_of_share(rank_);
    box.count[d] = end_of_share(rank_ + 1) - end_of_share(rank_);
    writer.value().put(variable, box,
                       AnyView::strided(variable.type, value, box.cells(), 0, size_of(variable.type)));
}

void OrderedWriter::attempt(const std::function<void()>& put) {
    try {
        put();
    } catch (const std::exception& error) {
        failure_ = Error(ErrorCode::io, error.what());
    }
}

void OrderedWriter::put_together(const Note& all, const std::function<void()>& put) {
    if (all.has_puts != 0 && !was_fenced_) {
        fence();
    }
    attempt(put);
    has_unlogged_puts_ = true;
}

void OrderedWriter::put_together(const Numbered& variable, const StridedBox& cells, const void* values) {
    boxes_.resize(static_cast<std::size_t>(ranks_));
    const Told own =
        boxes_[static_cast<std::size_t>(rank_)] = {values != nullptr ? variable.number + 1 : 0, cells};
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, boxes_.data(), sizeof own, MPI_BYTE, comm());

    const Box box{cells.start, cells.count};
    std::vector<Box> parts(values != nullptr ? 1 : 0, box);
    int needs_fence = has_unlogged_puts_ ? 1 : 0;
    for (int rank = 0; const auto& [after, others] : boxes_) {
        if (rank++ == rank_ || after == 0) {
            continue;
        }
        needs_fence |= puts_.may_overlap(after - 1, others) ? 1 : 0;
        if (rank <= rank_ || after != own.after) {
            continue;
        }
        if (!has_strides(cells) && !has_strides(others)) {
            cut_out(parts, {others.start, others.count});
        } else if (box == Box{others.start, others.count} && cells.stride == others.stride) {
            parts.clear();
        }
    }
    MPI_Allreduce(MPI_IN_PLACE, &needs_fence, 1, MPI_INT, MPI_MAX, comm());
    if (needs_fence != 0) {
        fence();
    }
    for (const Told& told : boxes_) {
        has_collective_puts_.resize(std::max(has_collective_puts_.size(), told.after));
        if (told.after > 0) {
            has_collective_puts_[told.after - 1] = true;
        }
    }
    for (const Box& part : parts) {
        part == box
            ? store(variable, cells, values)
            : writer.value().put(variable.variable, part, view_of(part, box, variable.variable.type, values));
        log_put(variable, {part.start, part.count, cells.stride});
    }
}

void OrderedWriter::prepare_gets(std::size_t variable) {
    if (meet(Call::get, {.needs_fence = puts_.has(variable) ? 1 : 0}, variable).needs_fence != 0) {
        fence();
    }
}

void OrderedWriter::sync(const Note& own, bool insists, const std::function<void(const Note& all)>& prepare) {
    const std::optional<Note> all =
        insists ? meet(Call::sync, own) : meetings_.try_to_meet(with_own_state(Call::sync, own, 0));
    if (!all || all->calls_differ != 0) {
        writer.value().save();
        return;
    }
    if (!insists) {
        check_gets(*all);
    }
    prepare(*all);
    writer.value().checkpoint();
    note_fence();
}

/// Collective. Stock does not order the puts of one collective call either.
void OrderedWriter::check_overlaps(const CloseReport& report) const {
    if (report.overlaps.empty() || report.overlaps[0].same_values) {
        return;
    }
    const bool has_more =
        report.overlap_count > report.overlaps.size() && !report.overlaps.back().same_values;
    int first = has_more && !is_independent_.empty() ? static_cast<int>(report.overlaps.size()) - 1 : INT_MAX;
    for (int i = 0; const Overlap& overlap : report.overlaps) {
        const auto number =
            static_cast<std::size_t>(std::ranges::find(names_, overlap.variable) - names_.begin());
        if (!overlap.same_values && number < is_independent_.size() && is_independent_[number]) {
            first = std::min(first, i);
        }
        ++i;
    }
    MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, comm());
    if (first != INT_MAX) {
        const Overlap& overlap = report.overlaps[static_cast<std::size_t>(first)];
        throw Error(
            ErrorCode::usage,
            fmt::format("{}: ranks {} and {} both put {} of \"{}\", and the earlier put may have won. {}",
                        name_, overlap.rank, overlap.other_rank, to_string(overlap.box), overlap.variable,
                        advice));
    }
}

void OrderedWriter::close_writer() {
    std::optional<Writer> last = std::exchange(writer, std::nullopt);
    end_ = end_.value_or(Error(ErrorCode::usage, name_ + ": the file was closed after an error"));
    check_overlaps(last ? last->close() : CloseReport());
    check_order();
}

}  // namespace slabio::interpose
