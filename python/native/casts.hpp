#pragma once

// Between slabio's values and Python's.

#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <string>

#include <slabio/slabio.hpp>

// NOLINTBEGIN(readability-identifier-naming): nanobind's names
namespace nanobind::detail {

/// A file's names need not be UTF-8, and come back as they were.
template <>
struct type_caster<std::string> {
    NB_TYPE_CASTER(std::string, const_name("str"))

    bool from_python(handle source, std::uint8_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
        const object encoded = steal(PyUnicode_AsEncodedString(source.ptr(), "utf-8", "surrogateescape"));
        if (!encoded.is_valid()) {
            PyErr_Clear();
            return false;
        }
        value.assign(PyBytes_AsString(encoded.ptr()), static_cast<std::size_t>(PyBytes_Size(encoded.ptr())));
        return true;
    }

    static handle from_cpp(const std::string& text, rv_policy /*policy*/,
                           cleanup_list* /*cleanup*/) noexcept {
        return PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "surrogateescape");
    }
};

}  // namespace nanobind::detail
// NOLINTEND(readability-identifier-naming)

namespace slabio::python {

namespace nb = nanobind;

/// Runs `work` while Python's other threads go on.
template <class Work>
decltype(auto) unlocked(Work&& work) {
    const nb::gil_scoped_release release;
    return std::forward<Work>(work)();
}

template <class Items, class Convert>
nb::list list_of(const Items& items, Convert convert) {
    nb::list list;
    for (const auto& item : items) {
        list.append(convert(item));
    }
    return list;
}

inline nb::tuple tuple_of(const Shape& shape) {
    return nb::tuple(list_of(shape, [](std::size_t length) { return length; }));
}

/// A tuple of slices.
inline nb::tuple slices_of(const Box& box) {
    nb::list slices;
    for (std::size_t d = 0; d < box.start.size(); ++d) {
        slices.append(nb::slice(nb::int_(box.start[d]), nb::int_(box.start[d] + box.count[d]), nb::none()));
    }
    return nb::tuple(slices);
}

/// By the name that `to_string` gives it.
Type type_named(const std::string& name);

/// The name of its type and its bytes, or a list of bytes for one of strings.
nb::object raw_value_of(const AttributeValue& value);
AttributeValue value_from(nb::handle raw);
nb::dict raw_attributes_of(const std::vector<Attribute>& attributes);
/// What a variable's stored values mean. `own_fill` is as for `masking_of`.
nb::dict describe_values(const VariableDefinition& variable, std::span<const std::byte> own_fill);

void bind_arrays(nb::module_& module);
void bind_schema(nb::module_& module);
void bind_reader(nb::module_& module);
void bind_writer(nb::module_& module);

}  // namespace slabio::python
