#pragma once

#include <map>

#include "interpose/pnetcdf/buffers.hpp"

namespace slabio::interpose::pnetcdf {

/// A put or a get whose arguments have been checked.
struct Request {
    bool puts = false;
    int varid = 0;
    Cells cells{};
    Buffer buffer{};
    Bytes copy{};           ///< of a put's values, in the variable's type, unless the buffer serves
    int* status = nullptr;  ///< where a wait is to note an error

    [[nodiscard]] const std::byte* values() const {
        return copy ? copy.get() : static_cast<const std::byte*>(buffer.address);
    }
};

/// A file's non-blocking puts and gets, with stock's ids and its accounts of the attached buffer. The
/// functions give stock's statuses.
class Requests {
public:
    int attach(MPI_Offset bytes);
    int detach();
    [[nodiscard]] bool has_buffer() const { return buffer_bytes_ > 0; }
    [[nodiscard]] MPI_Offset buffer_bytes() const { return buffer_bytes_; }
    [[nodiscard]] MPI_Offset used_bytes() const { return ends_.empty() ? 0 : ends_.rbegin()->second; }
    [[nodiscard]] std::size_t size() const { return pending_[0].size() + pending_[1].size(); }

    /// Gives its id. `buffered_bytes` is what it takes of the attached buffer.
    int post(Request request, MPI_Offset buffered_bytes);
    /// Moves those that a wait names to `taken`, or none if an id is bad.
    int take(int count, int* ids, int* statuses, std::vector<Request>& taken);
    int cancel(int count, int* ids, int* statuses);
    /// Posts all to a stock file, under their ids. This must outlive the file.
    void post_to(int ncid) const;

private:
    void take_all(bool gets, int* statuses, std::vector<Request>& taken);
    int take_named(int count, int* ids, int* statuses, std::vector<Request>& taken);
    Request take_one(int id);
    [[nodiscard]] bool has(int id) const { return id >= 0 && pending_.at(id & 1).contains(id); }

    std::array<std::map<int, Request>, 2> pending_;  ///< puts, which have even ids, and gets
    std::array<int, 2> last_ids_{};
    MPI_Offset buffer_bytes_ = 0;
    /// Of the buffered puts, by id. Stock uses room again only once all that lies behind it is free.
    std::map<int, MPI_Offset> ends_;
};

}  // namespace slabio::interpose::pnetcdf
