#include "formats/hdf5/handle.hpp"

#include <algorithm>

#include "formats/libraries.hpp"
#include "support/fail.hpp"

namespace slabio::detail {

void fail_hdf5(ErrorCode code) {
    std::string message;
    const auto keep_first = [](unsigned /*depth*/, const H5E_error2_t* error, void* text) -> herr_t {
        auto& kept = *static_cast<std::string*>(text);
        if (kept.empty() && error->desc != nullptr) {
            kept = error->desc;
        }
        return 0;
    };
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, &message);
    fail_in_library(code, "HDF5", message.empty() ? "no reason given" : message);
}

QuietHdf5::QuietHdf5() : lock_(lock_libraries()) {
    H5Eget_auto2(H5E_DEFAULT, &handler_, &data_);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

QuietHdf5::~QuietHdf5() {
    H5Eset_auto2(H5E_DEFAULT, handler_, data_);
}

Handle::~Handle() {
    if (id_ >= 0) {
        const auto lock = lock_libraries();
        H5Idec_ref(id_);
    }
}

Handle make_space(const Lengths& lengths, const hsize_t* limits) {
    return Handle(lengths.empty()
                      ? H5Screate(H5S_SCALAR)
                      : H5Screate_simple(static_cast<int>(lengths.size()), lengths.data(), limits));
}

Lengths extent_of(hid_t space) {
    Lengths lengths(static_cast<std::size_t>(check_hdf5(H5Sget_simple_extent_ndims(space))));
    check_hdf5(H5Sget_simple_extent_dims(space, lengths.data(), nullptr));
    return lengths;
}

std::string identity_of(hid_t object) {
    H5O_info_t info{};
#if H5_VERSION_GE(1, 12, 0)
    check_hdf5(H5Oget_info(object, &info, H5O_INFO_BASIC));
    return text_of(std::as_bytes(std::span(&info.token, 1)));
#else
    check_hdf5(H5Oget_info(object, &info));
    return std::to_string(info.addr);
#endif
}

Lengths limits_of(hid_t space) {
    Lengths limits = extent_of(space);
    check_hdf5(H5Sget_simple_extent_dims(space, nullptr, limits.data()));
    return limits;
}

void reclaim(hid_t type, hid_t space, void* values) {
#if H5_VERSION_GE(1, 12, 0)
    H5Treclaim(type, space, H5P_DEFAULT, values);
#else
    H5Dvlen_reclaim(type, space, H5P_DEFAULT, values);
#endif
}

Filters ChunkStorage::filters() const {
    Filters ids(steps.size());
    std::ranges::transform(steps, ids.begin(), &FilterStep::id);
    return ids;
}

ChunkStorage chunk_storage_in(hid_t creation) {
    if (H5Pget_layout(creation) != H5D_CHUNKED) {
        return {};
    }
    Lengths chunk(H5S_MAX_RANK);
    chunk.resize(static_cast<std::size_t>(check_hdf5(H5Pget_chunk(creation, H5S_MAX_RANK, chunk.data()))));
    std::vector<FilterStep> steps(static_cast<std::size_t>(check_hdf5(H5Pget_nfilters(creation))));
    for (unsigned i = 0; i < steps.size(); ++i) {
        std::size_t count = 32;
        steps[i].parameters.resize(count);
        steps[i].id = static_cast<unsigned>(check_hdf5(
            H5Pget_filter2(creation, i, nullptr, &count, steps[i].parameters.data(), 0, nullptr, nullptr)));
        steps[i].parameters.resize(count);
    }
    return {std::move(chunk), std::move(steps)};
}

void set_layout(hid_t access, const Hints& hints) {
    // The 1.8 format has no "open for writing" flag that a killed writer would leave set.
    check_hdf5(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18));
    const Alignment alignment = alignment_for(hints);
    check_hdf5(H5Pset_alignment(access, alignment.from_bytes, alignment.boundary));
}

}  // namespace slabio::detail
