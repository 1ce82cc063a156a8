#include "formats/hdf5/scales.hpp"

#include <algorithm>
#include <cstddef>
#include <set>

#include "formats/hdf5/describe.hpp"

namespace slabio::detail {
namespace {

constexpr const char* number_attribute = "_Netcdf4Dimid";
constexpr const char* numbers_attribute = "_Netcdf4Coordinates";
constexpr const char* scales_attribute = "DIMENSION_LIST";
constexpr const char* users_attribute = "REFERENCE_LIST";

hobj_ref_t reference_to(hid_t object) {
    hobj_ref_t reference{};
    check_hdf5(H5Rcreate(&reference, object, ".", H5R_OBJECT, -1));
    return reference;
}

void write_list(hid_t object, const char* name, hid_t type, const Lengths& lengths, const void* values) {
    const Handle attribute(H5Acreate2(object, name, type, make_space(lengths), H5P_DEFAULT, H5P_DEFAULT));
    check_hdf5(H5Awrite(attribute, type, values));
}

template <class Item>
std::vector<Item> read_list(hid_t object, const char* name, hid_t type) {
    if (check_hdf5(H5Aexists(object, name)) == 0) {
        return {};
    }
    const Handle attribute(H5Aopen(object, name, H5P_DEFAULT));
    std::vector<Item> items(
        static_cast<std::size_t>(check_hdf5(H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute))))));
    check_hdf5(H5Aread(attribute, type, items.data()));
    return items;
}

}  // namespace

Scale scale_of(hid_t dataset) {
    const auto numbers = read_list<int>(dataset, number_attribute, H5T_NATIVE_INT);
    return {reference_to(dataset), numbers.empty() ? std::nullopt : std::optional(numbers[0])};
}

std::vector<int> dimension_numbers_of(hid_t dataset) {
    return read_list<int>(dataset, numbers_attribute, H5T_NATIVE_INT);
}

// NetCDF numbers the scales that have no number as it meets them.
int next_dimension_number(hid_t file) {
    int count = 0;
    int next = 0;
    for (const Link& link : all_links(file)) {
        const Handle object = link.hard ? Handle(H5Oopen(file, link.path.c_str(), H5P_DEFAULT)) : Handle();
        if (link.hard && H5Iget_type(object) == H5I_DATASET && is_scale(object)) {
            next = std::max({next, ++count, scale_of(object).number.value_or(0) + 1});
        }
    }
    return next;
}

void set_dimension_number(hid_t dataset, int number) {
    write_list(dataset, number_attribute, H5T_NATIVE_INT, {}, &number);
}

void ScaleUsers::attach(hid_t dataset, std::span<const Scale> scales) {
    const hobj_ref_t own = reference_to(dataset);
    std::vector<hvl_t> lists;
    std::vector<int> numbers;
    for (const Scale& scale : scales) {
        users_[scale.reference].push_back({own, static_cast<int>(lists.size())});
        lists.push_back({1, const_cast<hobj_ref_t*>(&scale.reference)});  // It is only read.
        numbers.insert(numbers.end(), scale.number ? 1 : 0, scale.number.value_or(0));
    }
    write_list(dataset, scales_attribute, Handle(H5Tvlen_create(H5T_STD_REF_OBJ)), {lists.size()},
               lists.data());
    if (numbers.size() == scales.size()) {  // With these, NetCDF need not follow the references.
        write_list(dataset, numbers_attribute, H5T_NATIVE_INT, {numbers.size()}, numbers.data());
    }
}

void ScaleUsers::add(hid_t dataset) {
    const Handle type(H5Tvlen_create(H5T_STD_REF_OBJ));
    std::vector<hvl_t> lists = read_list<hvl_t>(dataset, scales_attribute, type);
    for (std::size_t axis = 0; axis < lists.size(); ++axis) {
        for (const hobj_ref_t scale :
             std::span(static_cast<const hobj_ref_t*>(lists[axis].p), lists[axis].len)) {
            users_[scale].push_back({reference_to(dataset), static_cast<int>(axis)});
        }
    }
    if (!lists.empty()) {
        reclaim(type, make_space({lists.size()}), lists.data());
    }
}

void ScaleUsers::write(hid_t file) {
    const Handle type(H5Tcreate(H5T_COMPOUND, sizeof(User)));
    check_hdf5(H5Tinsert(type, "dataset", offsetof(User, dataset), H5T_STD_REF_OBJ));
    check_hdf5(H5Tinsert(type, "dimension", offsetof(User, axis), H5T_NATIVE_INT));
    for (const auto& [reference, users] : std::exchange(users_, {})) {
        const Handle scale(H5Rdereference2(file, H5P_DEFAULT, H5R_OBJECT, &reference));
        std::vector<User> list = read_list<User>(scale, users_attribute, type);
        const std::set<User> listed(list.begin(), list.end());
        const std::size_t before = list.size();
        std::ranges::copy_if(users, std::back_inserter(list),
                             [&](const User& user) { return !listed.contains(user); });
        if (list.size() == before) {
            continue;
        }
        if (before > 0) {
            check_hdf5(H5Adelete(scale, users_attribute));
        }
        write_list(scale, users_attribute, type, {list.size()}, list.data());
    }
}

}  // namespace slabio::detail
