// A classic file's puts and gets. A rank with a bad argument still joins a collective call, as on stock.
#include <algorithm>
#include <cstring>

#include "interpose/conversion.hpp"
#include "interpose/pnetcdf/file.hpp"

namespace slabio::interpose::pnetcdf {
namespace {

int first_error(int earlier, int later) {
    return earlier != NC_NOERR ? earlier : later;
}

/// The cells of a box that lie in the first `records`. Their values come first.
StridedBox clipped(StridedBox cells, std::size_t records) {
    const std::size_t left = records - std::min(records, cells.start[0]);
    cells.count[0] = std::min(cells.count[0], (left + cells.stride[0] - 1) / cells.stride[0]);
    return cells;
}

StridedBox unstrided(const Box& box) {
    StridedBox cells{box.start, box.count, box.count};
    for (std::size_t d = 0; d < box.count.size(); ++d) {
        cells.stride[d] = 1;
    }
    return cells;
}

/// One of the transfers of an `mput` or an `mget`.
Transfer one_of(const Transfer& many, int i) {
    const auto at = [&](slabio_offset* const* lists) { return lists != nullptr ? lists[i] : nullptr; };
    Transfer one = many;
    one.varid = many.varids[i];
    one.start = at(many.starts);
    one.count = at(many.counts);
    one.stride = at(many.strides);
    one.imap = at(many.imaps);
    one.buffer = many.buffers[i];
    if (many.element == slabio_flexible) {
        one.items = many.item_counts[i];
        one.datatype = bits_of(static_cast<const MPI_Datatype*>(many.datatypes)[i]);
    }
    return one;
}

}  // namespace

int File::check_mode(bool is_collective) const {
    return is_defining_                       ? NC_EINDEFINE
           : is_collective != is_independent_ ? NC_NOERR
           : is_collective                    ? NC_EINDEP
                                              : NC_ENOTINDEP;
}

/// After an error other than NC_ERANGE, the request has no cells.
int File::prepare(const Transfer& transfer, Request& request) {
    // Stock copies a small put at once, to swap its bytes, and some programs count on that.
    constexpr std::size_t small_bytes = 4096;
    if (!has(transfer.varid)) {
        return transfer.varid == NC_GLOBAL ? NC_EGLOBAL : NC_ENOTVAR;
    }
    const Type stored = at(transfer.varid).variable.type;
    const bool is_buffered = transfer.timing == slabio_buffered;
    if (transfer.element != slabio_flexible &&
        (transfer.element == slabio_text) != (stored == Type::character)) {
        return NC_ECHAR;
    }
    if (is_buffered && !requests_.has_buffer() && (transfer.form != slabio_varn || transfer.number != 0)) {
        return NC_ENULLABUF;
    }
    request.puts = transfer.puts;
    request.varid = transfer.varid;
    int status = request.cells.select(transfer, at(transfer.varid), records_, format_);
    const bool is_void = transfer.element == slabio_flexible && transfer.items == 0 &&
                         handle_from<MPI_Datatype>(transfer.datatype) != MPI_DATATYPE_NULL;
    if (status != NC_NOERR || (is_void && (!transfer.is_collective || request.cells.size() == 0)) ||
        (transfer.form == slabio_varn && transfer.number == 0)) {
        request.cells = {};
        return status;
    }
    const std::size_t bytes = request.cells.size() * size_of(stored);
    status = request.buffer.describe(transfer, stored, request.cells, format_);
    if (status == NC_NOERR && is_buffered &&
        std::cmp_less(requests_.buffer_bytes() - requests_.used_bytes(), bytes)) {
        status = NC_EINSUFFBUF;
    }
    if (status != NC_NOERR || bytes == 0) {
        request.cells = {};
        return status;
    }
    const bool is_small =
        transfer.timing == slabio_nonblocking && size_of(stored) > 1 && bytes <= small_bytes;
    return transfer.puts ? take_values(request, is_buffered || is_small) : NC_NOERR;
}

int File::take_values(Request& request, bool must_copy) {
    const Buffer& buffer = request.buffer;
    const Type stored = at(request.varid).variable.type;
    const std::size_t count = request.cells.size();
    if (!buffer.is_dense()) {
        request.copy = make_bytes(count * size_of(buffer.type));
        buffer.copy(request.copy.get(), request.cells, true, ordered_.comm());
    } else if (must_copy && buffer.type == stored) {
        request.copy = make_bytes(count * size_of(stored));
        std::memcpy(request.copy.get(), buffer.address, count * size_of(stored));
    }
    if (buffer.type == stored) {
        return NC_NOERR;
    }
    Bytes converted = make_bytes(count * size_of(stored));
    bool fits = convert_ordinary(request.values(), buffer.type, converted.get(), stored, count);
    if (double fill = 0; !fits) {
        check(ncmpi_inq_var_fill(ncid_, request.varid, nullptr, &fill));
        fits = convert_or_fill(request.values(), buffer.type, converted.get(), stored, count, &fill, true);
    }
    request.copy = std::move(converted);
    return fits ? NC_NOERR : NC_ERANGE;
}

int File::transfer(const Transfer& transfer) {
    Request request;
    if (transfer.timing != slabio_blocking) {
        const int status = prepare(transfer, request);
        const std::size_t cells = request.cells.size();
        const std::size_t bytes = cells > 0 && transfer.timing == slabio_buffered
                                      ? cells * size_of(at(transfer.varid).variable.type)
                                      : 0;
        const int id =
            cells > 0 ? requests_.post(std::move(request), static_cast<MPI_Offset>(bytes)) : NC_REQ_NULL;
        if (transfer.request != nullptr) {
            *transfer.request = id;
        }
        return status;
    }
    if (const int status = check_mode(transfer.is_collective); status != NC_NOERR) {
        return status;
    }
    const int status = prepare(transfer, request);
    if (!transfer.is_collective || !transfer.puts || transfer.form == slabio_varn) {
        return first_error(status, complete({&request, 1}, transfer.is_collective));
    }
    // One box needs no fence, unless it overlaps another rank's earlier put.
    meet(Call::put, {.rows = static_cast<std::int64_t>(request.cells.records())});
    const bool has_cells = request.cells.size() > 0;
    const Numbered nothing;
    const Numbered& variable = has_cells ? at(request.varid) : nothing;
    ordered_.put_together(variable, request.cells.box(), has_cells ? request.values() : nullptr);
    bytes_moved_[1] += static_cast<MPI_Offset>(request.cells.size() * size_of(variable.variable.type));
    is_synced_ = false;
    ordered_.check_order();
    return status;
}

int File::transfer_many(const Transfer& transfers) {
    if (transfers.number == 0 && !transfers.is_collective) {
        return NC_NOERR;
    }
    check(check_mode(transfers.is_collective));
    std::vector<Request> requests;
    int status = NC_NOERR;
    for (int i = 0; i < transfers.number && (status == NC_NOERR || status == NC_ERANGE); ++i) {
        const int own = prepare(one_of(transfers, i), requests.emplace_back());
        status = own != NC_NOERR ? own : status;
    }
    if (status != NC_NOERR && status != NC_ERANGE) {
        requests.clear();
    }
    return first_error(status, complete(requests, transfers.is_collective));
}

int File::wait(bool is_collective, int count, int* ids, int* statuses) {
    check(check_mode(is_collective));
    std::vector<Request> requests;
    const int status = requests_.take(count, ids, statuses, requests);
    return first_error(status, complete(requests, is_collective));
}

/// Collective. Also fences if any rank is about to get.
void File::put_all_of(std::span<const Request> requests, const Note& own) {
    const Note all = meet(Call::wait, own);
    if (all.has_batch != 0) {
        ordered_.put_together(
            all, [&] { std::ranges::for_each(requests, [&](const Request& each) { put_among_all(each); }); });
        is_synced_ = false;
    }
    if (all.needs_fence != 0 && (all.has_puts != 0 || all.has_batch != 0)) {
        ordered_.fence();
    }
}

/// The puts come first.
int File::complete(std::span<Request> requests, bool is_collective) {
    Note own;
    for (const Request& request : requests) {
        if (const std::size_t cells = request.cells.size(); cells > 0) {
            (request.puts ? own.has_batch : own.needs_fence) = 1;
            own.rows =
                std::max(own.rows, static_cast<std::int64_t>(request.puts ? request.cells.records() : 0));
            bytes_moved_.at(request.puts ? 1 : 0) +=
                static_cast<MPI_Offset>(cells * size_of(at(request.varid).variable.type));
        }
        if (request.puts && !is_collective) {
            put_alone(request);
        }
    }
    if (is_collective) {
        put_all_of(requests, own);
    }
    int status = NC_NOERR;
    for (Request& request : requests) {
        const int own_status = !request.puts && request.cells.size() > 0 ? get(request) : NC_NOERR;
        if (request.status != nullptr) {
            *request.status = own_status;
        }
        status = first_error(status, own_status);
    }
    if (is_collective) {
        ordered_.check_order();
    }
    return status;
}

void File::put_alone(const Request& request) {
    request.cells.for_each_box([&](const StridedBox& cells, std::size_t before) {
        const Variable& variable = at(request.varid);
        const std::size_t bytes = size_of(variable.variable.type);
        const std::byte* const values = request.values() + before * bytes;
        if (request.cells.records() <= steps_) {
            ordered_.put(variable, cells, values);
            return;
        }
        const StridedBox stored = clipped(cells, steps_);
        StridedBox rest = cells;
        rest.start[0] += stored.count[0] * cells.stride[0];
        rest.count[0] -= stored.count[0];
        if (stored.count[0] > 0) {
            ordered_.put(variable, stored, values);
        }
        if (rest.count[0] > 0) {
            ordered_.note_put(variable, rest);
            held_.add(variable, rest, values + stored.count.cells() * bytes);
        }
    });
    records_ = std::max(records_, request.cells.records());
    is_synced_ = false;
}

void File::put_among_all(const Request& request) {
    const auto put = [&](const Selection& selection, std::size_t before, std::size_t count) {
        const AnyVariable& variable = at(request.varid).variable;
        ordered_.writer.value().put(
            variable, selection,
            AnyView(variable.type, request.values() + before * size_of(variable.type), count));
    };
    try {
        if (request.puts) {
            request.cells.for_each_selection(std::cref(put));
        }
    } catch (const Error& error) {
        if (error.code() != ErrorCode::invalid_argument) {
            throw;
        }
        // The boxes of a list overlap, which a map must not.
        request.cells.for_each_box([&](const StridedBox& box, std::size_t before) {
            put(selection_of(box), before, box.count.cells());
        });
    }
}

int File::fill_var_rec(int id, MPI_Offset record) {
    check(is_defining_ ? NC_EINDEFINE : id == NC_GLOBAL ? NC_EGLOBAL : !has(id) ? NC_ENOTVAR : NC_NOERR);
    check(!at(id).has_records ? NC_ENOTRECVAR : record < 0 ? NC_EINVALCOORDS : NC_NOERR);
    int number = 0;
    check(at(id).has_no_fill && ncmpi_inq_attid(ncid_, id, "_FillValue", &number) != NC_NOERR ? NC_ENOTFILL
                                                                                              : NC_NOERR);
    const Note all = meet(Call::put, {.rows = record + 1});
    ordered_.put_together(all, [&] { fill_records(id, static_cast<std::size_t>(record), 1); });
    is_synced_ = false;
    ordered_.check_order();
    return NC_NOERR;
}

void File::fill_records(int id, std::size_t first, std::size_t count) {
    const AnyVariable& variable = at(id).variable;
    double fill = 0;
    check(ncmpi_inq_var_fill(ncid_, id, nullptr, &fill));
    Box box = whole(variable.shape);
    box.start[0] = first;
    box.count[0] = count;
    ordered_.fill_share(variable, box, &fill);
}

int File::get(Request& request) {
    const Buffer& buffer = request.buffer;
    const Type stored = at(request.varid).variable.type;
    const std::size_t count = request.cells.size();
    const Bytes dense = buffer.is_dense() ? nullptr : make_bytes(count * size_of(buffer.type));
    std::byte* const result = dense ? dense.get() : static_cast<std::byte*>(buffer.address);
    const Bytes raw = buffer.type == stored ? nullptr : make_bytes(count * size_of(stored));
    read(request.varid, request.cells, raw ? raw.get() : result);
    bool fits = !raw || convert_ordinary(raw.get(), stored, result, buffer.type, count);
    if (!fits) {
        const AttributeValue fill =
            buffer.element == MPI_LONG ? AttributeValue(long{NC_FILL_INT}) : default_fill_value(buffer.type);
        fits = convert_or_fill(raw.get(), stored, result, buffer.type, count, fill.bytes().data(), false);
    }
    if (dense) {
        buffer.copy(dense.get(), request.cells, false, ordered_.comm());
    }
    return fits ? NC_NOERR : NC_ERANGE;
}

void File::read(int id, const Cells& cells, std::byte* values) {
    const AnyVariable& variable = at(id).variable;
    const std::size_t bytes = size_of(variable.type);
    if (cells.has_maps() && !is_independent_) {
        try {
            cells.for_each_selection([&](const Selection& selection, std::size_t before, std::size_t count) {
                ordered_.writer.value().get(variable, selection,
                                            AnyView(variable.type, values + before * bytes, count, true));
            });
            return;
        } catch (const Error& error) {
            if (error.code() != ErrorCode::missing_data) {
                throw;
            }
        }
    }
    cells.for_each_box(
        [&](const StridedBox& box, std::size_t before) { read_box(id, box, values + before * bytes); });
}

// A cell that nobody has put is zero in a record. In a fixed variable it depends on the fill mode of the run
// that made the file, so it is read from there.
void File::read_box(int id, const StridedBox& cells, std::byte* values) {
    const Variable& variable = at(id);
    const std::size_t bytes = size_of(variable.variable.type);
    if (is_independent_) {
        ordered_.note_get(variable, cells);
    }
    const StridedBox stored = variable.has_records ? clipped(cells, steps_) : cells;
    std::memset(values + stored.count.cells() * bytes, 0,
                (cells.count.cells() - stored.count.cells()) * bytes);
    if (stored.count.cells() > 0) {
        ordered_.read(variable, stored, values);
        for (const Box& hole : ordered_.writer.value().missing(variable.variable, bounds_of(stored))) {
            const Bytes found = variable.has_records ? nullptr : make_bytes(hole.cells() * bytes);
            if (found) {
                const std::vector<MPI_Offset> start(hole.start.begin(), hole.start.end());
                const std::vector<MPI_Offset> count(hole.count.begin(), hole.count.end());
                check(ncmpi_get_vara_all(ncid_for_offsets(), id, start.data(), count.data(), found.get(), 0,
                                         MPI_DATATYPE_NULL));
            }
            copy_common(unstrided(hole), found.get(), cells, values, bytes);
        }
    }
    held_.lay_over(variable, cells, values);
}

}  // namespace slabio::interpose::pnetcdf
