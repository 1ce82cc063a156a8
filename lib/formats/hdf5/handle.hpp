#pragma once

#include <hdf5.h>

#include <mutex>
#include <utility>
#include <vector>

#include <slabio/error.hpp>
#include <slabio/shape.hpp>

#include "formats/address_map.hpp"
#include "formats/backend.hpp"

namespace slabio::detail {

/// Throws the innermost message of HDF5's error stack.
[[noreturn]] void fail_hdf5(ErrorCode code);

/// Passes on the result of an HDF5 call, unless it is negative.
template <class Result>
Result check_hdf5(Result result, ErrorCode code = ErrorCode::io) {
    if (static_cast<long long>(result) < 0) {
        fail_hdf5(code);
    }
    return result;
}

/// Stands around all calls of HDF5. While it lives, slabio's other threads stay out of the libraries, and
/// HDF5 prints no errors. Then it restores what the program had set.
class QuietHdf5 {
public:
    QuietHdf5();
    ~QuietHdf5();
    QuietHdf5(const QuietHdf5&) = delete;
    QuietHdf5& operator=(const QuietHdf5&) = delete;

private:
    std::unique_lock<std::recursive_mutex> lock_;
    H5E_auto2_t handler_ = nullptr;
    void* data_ = nullptr;
};

/// Owns an HDF5 identifier of any kind.
class Handle {
public:
    Handle() = default;
    explicit Handle(hid_t id, ErrorCode code = ErrorCode::io) : id_(check_hdf5(id, code)) {}
    ~Handle();
    Handle(Handle&& other) noexcept : id_(other.release()) {}
    Handle& operator=(Handle&& other) noexcept {
        std::swap(id_, other.id_);
        return *this;
    }
    Handle(const Handle&) = delete;
    Handle& operator=(const Handle&) = delete;

    operator hid_t() const { return id_; }
    hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

private:
    hid_t id_ = H5I_INVALID_HID;
};

using Lengths = std::vector<hsize_t>;

inline Lengths lengths_of(const Shape& shape) {
    return {shape.begin(), shape.end()};
}

/// A scalar dataspace if there are no lengths.
Handle make_space(const Lengths& lengths, const hsize_t* limits = nullptr);
Lengths extent_of(hid_t space);
/// How far each dimension can grow.
Lengths limits_of(hid_t space);

/// The same for all handles of one object.
std::string identity_of(hid_t object);
/// Frees what HDF5 has allocated for values of varying length.
void reclaim(hid_t type, hid_t space, void* values);

/// Both are empty unless a dataset is chunked.
struct ChunkStorage {
    Lengths chunk;
    std::vector<FilterStep> steps;

    [[nodiscard]] Filters filters() const;
};

/// From a dataset's creation properties, which take HDF5 half as long to copy as the dataset to open.
ChunkStorage chunk_storage_in(hid_t creation);
inline ChunkStorage chunk_storage_of(hid_t dataset) {
    return chunk_storage_in(Handle(H5Dget_create_plist(dataset)));
}

/// Sets the version of the format and the alignment of what is added to a file.
void set_layout(hid_t access, const Hints& hints);

}  // namespace slabio::detail
