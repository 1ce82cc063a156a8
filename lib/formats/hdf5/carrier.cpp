#include "formats/hdf5/carrier.hpp"

#include <algorithm>
#include <cstring>

#include "formats/hdf5/values.hpp"
#include "support/fail.hpp"
#include "support/status.hpp"

namespace slabio::detail {
namespace {

constexpr std::size_t slab_bytes = 16 * mebibyte;

bool has_class(hid_t type, H5T_class_t kind) {
    return check_hdf5(H5Tdetect_class(type, kind)) > 0;
}

/// HDF5's copy also leaves a fill value of varying length pointing into the original.
bool passes_through_memory(hid_t dataset) {
    const Handle type(H5Dget_type(dataset));
    const Handle creation(H5Dget_create_plist(dataset));
    return H5Pget_layout(creation) != H5D_VIRTUAL && H5Pget_external_count(creation) == 0 &&
           (H5Tcommitted(type) > 0 || has_class(type, H5T_REFERENCE) || has_class(type, H5T_VLEN) ||
            has_class(type, H5T_STRING));
}

std::size_t points_in(hid_t space) {
    return static_cast<std::size_t>(check_hdf5(H5Sget_simple_extent_npoints(space)));
}

}  // namespace

hid_t Carrier::copy_of(hid_t object) const {
    const auto found = copies_.find(identity_of(object));
    return found != copies_.end() ? static_cast<hid_t>(found->second) : H5I_INVALID_HID;
}

hid_t Carrier::note(hid_t object, Handle copy) {
    return copies_[identity_of(object)] = std::move(copy);
}

hid_t Carrier::type_for(hid_t type) {
    if (check_hdf5(H5Tcommitted(type)) == 0) {
        return type;
    }
    if (const hid_t made = copy_of(type); made >= 0) {
        return made;
    }
    Handle copy(H5Tcopy(type));
    check_hdf5(H5Tcommit_anon(file_, copy, H5P_DEFAULT, H5P_DEFAULT));
    return note(type, std::move(copy));
}

Handle Carrier::start_dataset(hid_t dataset, const std::string& path, const Lengths& extent) {
    if (!passes_through_memory(dataset)) {
        const Handle options(H5Pcreate(H5P_OBJECT_COPY));
        check_hdf5(H5Pset_copy_object(options, H5O_COPY_WITHOUT_ATTR_FLAG));
        check_hdf5(H5Ocopy(original_, path.c_str(), file_, path.c_str(), options, H5P_DEFAULT),
                   ErrorCode::unsupported);
        return Handle(H5Oopen(file_, path.c_str(), H5P_DEFAULT));
    }
    Handle space(H5Dget_space(dataset));
    if (!extent.empty()) {
        space = make_space(extent, limits_of(space).data());
    }
    return Handle(H5Dcreate2(file_, path.c_str(), type_for(Handle(H5Dget_type(dataset))), space, H5P_DEFAULT,
                             Handle(H5Dget_create_plist(dataset)), H5P_DEFAULT),
                  ErrorCode::unsupported);
}

void Carrier::finish_dataset(hid_t dataset) {
    if (!passes_through_memory(dataset) || H5Dget_storage_size(dataset) == 0) {
        return;
    }
    const hid_t copy = copy_of(dataset);
    const Handle type(H5Tcopy(dataset));
    const Handle from(H5Dget_space(dataset));
    const Handle to(H5Dget_space(copy));
    Lengths count = extent_of(to);
    const std::size_t rows = count.empty() ? 1 : count[0];
    const std::size_t row_bytes = points_in(to) / std::max<std::size_t>(rows, 1) * H5Tget_size(type);
    Lengths start(count.size());
    for (std::size_t row = 0; row_bytes > 0 && row < rows; row += divide_up(slab_bytes, row_bytes)) {
        if (!count.empty()) {
            start[0] = row;
            count[0] = std::min(rows - row, divide_up(slab_bytes, row_bytes));
            for (const hid_t space : {static_cast<hid_t>(from), static_cast<hid_t>(to)}) {
                check_hdf5(
                    H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr));
            }
        }
        const Handle slab = make_space(count);
        pass(
            type, slab, [&](void* values) { return H5Dread(dataset, type, slab, from, H5P_DEFAULT, values); },
            [&](const void* values) { return H5Dwrite(copy, type, slab, to, H5P_DEFAULT, values); });
    }
}

void Carrier::copy_attribute(hid_t object, const std::string& name) {
    const Handle attribute(H5Aopen(object, name.c_str(), H5P_DEFAULT), ErrorCode::bad_file);
    const Handle stored(H5Aget_type(attribute));
    const Handle type(H5Tcopy(stored));
    const Handle space(H5Aget_space(attribute));
    const Handle copy(H5Acreate2(copy_of(object), name.c_str(), type_for(stored), space,
                                 Handle(H5Aget_create_plist(attribute)), H5P_DEFAULT),
                      ErrorCode::unsupported);
    pass(
        type, space, [&](void* values) { return H5Aread(attribute, type, values); },
        [&](const void* values) { return H5Awrite(copy, type, values); });
}

void Carrier::pass(hid_t type, hid_t space, const std::function<herr_t(void*)>& read,
                   const std::function<herr_t(const void*)>& write) {
    const std::size_t count = points_in(space);
    Bytes values(Shape(count, H5Tget_size(type)).cells());
    if (values.empty()) {
        return;
    }
    check_hdf5(read(values.data()), ErrorCode::bad_file);
    Status status;
    status.insist([&] {
        redirect(type, values.data(), count);
        check_hdf5(write(values.data()));
    });
    reclaim(type, space, values.data());
    status.throw_if_failed();
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the type is nested
void Carrier::redirect(hid_t type, std::byte* values, std::size_t count) const {
    if (!has_class(type, H5T_REFERENCE)) {
        return;
    }
    const H5T_class_t kind = H5Tget_class(type);
    const std::size_t size = H5Tget_size(type);
    const Handle base = kind == H5T_VLEN || kind == H5T_ARRAY ? Handle(H5Tget_super(type)) : Handle();
    for (std::byte* value = values; value < values + count * size; value += size) {
        if (kind == H5T_REFERENCE) {
            redirect_reference(type, value);
        } else if (kind == H5T_ARRAY) {
            redirect(base, value, size / H5Tget_size(base));
        } else if (kind == H5T_VLEN) {
            hvl_t list{};
            std::memcpy(&list, value, sizeof list);
            redirect(base, static_cast<std::byte*>(list.p), list.len);
        }
        for (int member = 0; kind == H5T_COMPOUND && member < H5Tget_nmembers(type); ++member) {
            const auto number = static_cast<unsigned>(member);
            redirect(Handle(H5Tget_member_type(type, number)), value + H5Tget_member_offset(type, number), 1);
        }
    }
}

/// One that leads nowhere, or to an object that has no name any more, becomes null.
void Carrier::redirect_reference(hid_t type, std::byte* reference) const {
    const bool is_region = H5Tequal(type, H5T_STD_REF_DSETREG) > 0;
    if (!is_region && H5Tequal(type, H5T_STD_REF_OBJ) <= 0) {
        fail(ErrorCode::unsupported, "it has references of the kind that came with HDF5 1.12");
    }
    const H5R_type_t kind = is_region ? H5R_DATASET_REGION : H5R_OBJECT;
    const std::span place(reference, H5Tget_size(type));
    Bytes own(place.begin(), place.end());  // It may not be aligned where it is.
    std::ranges::fill(place, std::byte{0});
    const hid_t id = H5Rdereference2(original_, H5P_DEFAULT, kind, own.data());
    if (const hid_t copy = id >= 0 ? copy_of(Handle(id)) : id; copy >= 0) {
        const Handle region = is_region ? Handle(H5Rget_region(original_, kind, own.data())) : Handle();
        check_hdf5(H5Rcreate(own.data(), copy, ".", kind, region));
        std::ranges::copy(own, place.begin());
    }
}

}  // namespace slabio::detail
