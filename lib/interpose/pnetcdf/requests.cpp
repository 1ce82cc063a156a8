#include "interpose/pnetcdf/requests.hpp"

#include <algorithm>

namespace slabio::interpose::pnetcdf {
namespace {

/// Gives the id.
int post_to_stock(int ncid, const Request& request) {
    std::vector<std::vector<MPI_Offset>> numbers;  // each box's start, count and stride
    request.cells.for_each_box([&](const StridedBox& box, std::size_t /*before*/) {
        for (const Shape& each : {box.start, box.count, box.stride}) {
            numbers.emplace_back(each.begin(), each.end());
        }
    });
    std::vector<MPI_Offset*> starts;
    std::vector<MPI_Offset*> counts;
    for (std::size_t i = 0; i < numbers.size(); i += 3) {
        starts.push_back(numbers[i].data());
        counts.push_back(numbers[i + 1].data());
    }
    const Buffer& buffer = request.buffer;
    void* const address = request.copy ? request.copy.get() : buffer.address;
    MPI_Datatype datatype = request.puts      ? MPI_DATATYPE_NULL
                            : buffer.datatype ? *buffer.datatype
                                              : buffer.element;
    const MPI_Offset* const imap = request.puts || buffer.imap.empty() ? nullptr : buffer.imap.data();
    const MPI_Offset items = request.puts ? 1 : buffer.items;
    int id = NC_REQ_NULL;
    const auto post = [&](auto post_list, auto post_box) {
        return request.cells.is_list()
                   ? post_list(ncid, request.varid, static_cast<int>(starts.size()), starts.data(),
                               counts.data(), address, items, datatype, &id)
                   : post_box(ncid, request.varid, starts[0], counts[0], numbers[2].data(), imap, address,
                              items, datatype, &id);
    };
    check(request.puts ? post(ncmpi_iput_varn, ncmpi_iput_varm) : post(ncmpi_iget_varn, ncmpi_iget_varm));
    return id;
}

}  // namespace

int Requests::attach(MPI_Offset bytes) {
    const int status = bytes <= 0 ? NC_ENULLBUF : has_buffer() ? NC_EPREVATTACHBUF : NC_NOERR;
    buffer_bytes_ = status == NC_NOERR ? bytes : buffer_bytes_;
    return status;
}

int Requests::detach() {
    const int status = !has_buffer() ? NC_ENULLABUF : !ends_.empty() ? NC_EPENDINGBPUT : NC_NOERR;
    buffer_bytes_ = status == NC_NOERR ? 0 : buffer_bytes_;
    return status;
}

int Requests::post(Request request, MPI_Offset buffered_bytes) {
    const std::size_t kind = request.puts ? 0 : 1;
    std::map<int, Request>& pending = pending_.at(kind);
    const int id = last_ids_.at(kind) = pending.empty() ? static_cast<int>(kind) : last_ids_.at(kind) + 2;
    pending.emplace_hint(pending.end(), id, std::move(request));
    if (buffered_bytes > 0) {
        ends_.emplace_hint(ends_.end(), id, used_bytes() + buffered_bytes);
    }
    return id;
}

Request Requests::take_one(int id) {
    ends_.erase(id);
    return std::move(pending_.at(id & 1).extract(id).mapped());
}

void Requests::take_all(bool gets, int* statuses, std::vector<Request>& taken) {
    for (const std::map<int, Request>& pending = pending_.at(gets ? 1 : 0); !pending.empty();) {
        taken.emplace_back(take_one(pending.begin()->first)).status =
            statuses != nullptr ? statuses++ : nullptr;
    }
}

int Requests::take(int count, int* ids, int* statuses, std::vector<Request>& taken) {
    if (statuses != nullptr) {
        std::fill_n(statuses, count, NC_NOERR);
    }
    // Stock does not look at the ids if there are as many as requests, so some programs pass any.
    const bool is_all =
        std::cmp_equal(count, size()) && (statuses == nullptr || pending_[0].empty() || pending_[1].empty());
    if (count < 0 || is_all) {
        taken.reserve(size());
        std::fill_n(ids, count, NC_REQ_NULL);
        for (const bool gets : {false, true}) {
            if (is_all || count == NC_REQ_ALL || count == (gets ? NC_GET_REQ_ALL : NC_PUT_REQ_ALL)) {
                take_all(gets, is_all ? statuses : nullptr, taken);
            }
        }
        return NC_NOERR;
    }
    return take_named(count, ids, statuses, taken);
}

int Requests::take_named(int count, int* ids, int* statuses, std::vector<Request>& taken) {
    int status = NC_NOERR;
    for (int i = 0; i < count; ++i) {
        if (ids[i] != NC_REQ_NULL && !has(ids[i])) {
            status = NC_EINVAL_REQUEST;
            (statuses != nullptr ? statuses[i] : status) = NC_EINVAL_REQUEST;
        }
    }
    for (int i = 0; status == NC_NOERR && i < count; ++i) {
        if (const int id = std::exchange(ids[i], NC_REQ_NULL); has(id)) {
            taken.emplace_back(take_one(id)).status = statuses != nullptr ? &statuses[i] : nullptr;
        }
    }
    return status;
}

int Requests::cancel(int count, int* ids, int* statuses) {
    if (std::vector<Request> dropped; count < 0) {
        return count < NC_PUT_REQ_ALL ? NC_EINVAL : take(count, nullptr, nullptr, dropped);
    }
    int status = NC_NOERR;
    for (int i = 0; i < count; ++i) {
        const int own = ids[i] == NC_REQ_NULL || has(ids[i]) ? NC_NOERR : NC_EINVAL_REQUEST;
        if (has(ids[i])) {
            take_one(std::exchange(ids[i], NC_REQ_NULL));
        }
        if (statuses != nullptr) {
            statuses[i] = own;
        }
        status = std::min(status, own);
    }
    return status;
}

// Stock counts its ids up for as long as any request is pending, so a request is posted until it has its own.
void Requests::post_to(int ncid) const {
    check(has_buffer() ? ncmpi_buffer_attach(ncid, buffer_bytes_) : NC_NOERR);
    for (const std::map<int, Request>& pending : pending_) {
        for (const auto& [id, request] : pending) {
            for (int given = post_to_stock(ncid, request); given < id;) {
                int earlier = std::exchange(given, post_to_stock(ncid, request));
                check(ncmpi_cancel(ncid, 1, &earlier, nullptr));
            }
        }
    }
}

}  // namespace slabio::interpose::pnetcdf
