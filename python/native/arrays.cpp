#include "arrays.hpp"

#include <fmt/ranges.h>
#include <nanobind/ndarray.h>

#include <algorithm>
#include <numeric>

#include "support/fail.hpp"

namespace slabio::python {
namespace {

using detail::fail;

std::size_t size_of_array(const std::vector<std::size_t>& shape) {
    return std::reduce(shape.begin(), shape.end(), std::size_t{1}, std::multiplies());
}

std::vector<std::ptrdiff_t> strides_in_c_order(const std::vector<std::size_t>& shape, std::ptrdiff_t last) {
    std::vector<std::ptrdiff_t> strides(shape.size());
    for (std::size_t d = shape.size(); d-- > 0; last *= static_cast<std::ptrdiff_t>(shape[d])) {
        strides[d] = last;
    }
    return strides;
}

/// Those of its dimensions that are longer than 1, or of 0.
template <class Value>
std::vector<Value> where_long(const std::vector<Value>& values, const std::vector<std::size_t>& shape) {
    std::vector<Value> kept;
    for (std::size_t d = 0; d < shape.size(); ++d) {
        if (shape[d] != 1) {
            kept.push_back(values[d]);
        }
    }
    return kept;
}

/// Nothing unless NumPy would broadcast the array to the shape.
std::optional<std::vector<std::ptrdiff_t>> broadcast_strides(const Array& array,
                                                             const std::vector<std::size_t>& shape) {
    std::vector<std::ptrdiff_t> strides(shape.size());
    for (std::size_t back = 1; back <= array.shape.size(); ++back) {
        if (const std::size_t length = array.shape[array.shape.size() - back]; length != 1) {
            if (back > shape.size() || shape[shape.size() - back] != length) {
                return std::nullopt;
            }
            strides[shape.size() - back] = array.strides[array.shape.size() - back];
        }
    }
    return strides;
}

/// For each dimension of the shape whose length is not 1.
std::vector<std::ptrdiff_t> strides_for(const Array& array, const std::string& variable,
                                        const std::vector<std::size_t>& shape) {
    if (const auto strides = broadcast_strides(array, shape)) {
        return where_long(*strides, shape);
    }
    if (where_long(array.shape, array.shape) == where_long(shape, shape)) {
        return where_long(array.strides, array.shape);
    }
    if (array.shape.size() != 1 || array.shape[0] != size_of_array(shape)) {
        fail(ErrorCode::invalid_argument,
             "variable \"{}\": the values have the shape ({}), and the cells that are selected ({})",
             variable, fmt::join(array.shape, ", "), fmt::join(shape, ", "));
    }
    return where_long(strides_in_c_order(shape, array.strides[0]), shape);
}

AnyView strided_view(const Array& array, const std::byte* first, const Shape& shape, const Strides& strides) {
    const AnyView view = AnyView::strided(array.type, first, shape, strides, 1, array.is_writable);
    return array.stream ? AnyView::on_device(view, *array.stream) : view;
}

Array from_buffer(nb::handle object, int type) {
    const auto release = [](Py_buffer* held) {
        PyBuffer_Release(held);
        delete held;
    };
    const std::shared_ptr<Py_buffer> buffer(new Py_buffer{}, release);
    if (PyObject_GetBuffer(object.ptr(), buffer.get(), PyBUF_STRIDED_RO) < 0) {
        throw nb::python_error();
    }
    if (type < 0 || type > static_cast<int>(Type::character) ||
        std::cmp_not_equal(size_of(static_cast<Type>(type)), buffer->itemsize)) {
        fail(ErrorCode::invalid_argument, "the elements of the buffer are not of type number {}", type);
    }
    return {static_cast<Type>(type),
            static_cast<const std::byte*>(buffer->buf),
            {buffer->shape, buffer->shape + buffer->ndim},
            {buffer->strides, buffer->strides + buffer->ndim},
            buffer->readonly == 0,
            {},
            buffer};
}

Array on_gpu(const std::string& type, std::uintptr_t address, const std::vector<std::size_t>& shape,
             const std::optional<std::vector<std::ptrdiff_t>>& strides, std::uintptr_t stream,
             nb::object owner) {
    if (strides && strides->size() != shape.size()) {
        fail(ErrorCode::invalid_argument, "the array has {} lengths and {} strides", shape.size(),
             strides->size());
    }
    const Type own = type_named(type);
    // NOLINTBEGIN(performance-no-int-to-ptr): the interface has them as integers
    return {own,
            reinterpret_cast<const std::byte*>(address),
            shape,
            strides.value_or(strides_in_c_order(shape, static_cast<std::ptrdiff_t>(size_of(own)))),
            false,
            reinterpret_cast<void*>(stream),
            std::make_shared<nb::object>(std::move(owner))};
    // NOLINTEND(performance-no-int-to-ptr)
}

Type type_from(const nb::dlpack::dtype& dtype) {
    using Code = nb::dlpack::dtype_code;
    for (const auto& [code, name] : {std::pair(Code::Int, "int"),
                                     {Code::Bool, "int"},
                                     {Code::UInt, "uint"},
                                     {Code::Float, "float"},
                                     {Code::Complex, "complex"}}) {
        if (dtype.code == static_cast<std::uint8_t>(code) && dtype.lanes == 1) {
            return type_named(fmt::format("{}{}", name, dtype.bits));
        }
    }
    fail(ErrorCode::invalid_argument, "slabio has no type for DLPack's number {}", dtype.code);
}

/// Its producer has ordered its work before the legacy default stream.
Array from_dlpack(const nb::ndarray<nb::ro>& tensor) {
    Array array{type_from(tensor.dtype()), static_cast<const std::byte*>(tensor.data())};
    for (std::size_t d = 0; d < tensor.ndim(); ++d) {
        array.shape.push_back(tensor.shape(d));
        array.strides.push_back(tensor.stride(d) * static_cast<std::ptrdiff_t>(size_of(array.type)));
    }
    array.stream.emplace(nullptr);
    array.owner = std::make_shared<nb::ndarray<nb::ro>>(tensor);
    return array;
}

}  // namespace

AnyView Array::view_for(const std::string& variable, const Indexed& indexed) const {
    const std::vector<std::ptrdiff_t> long_strides = strides_for(*this, variable, indexed.result_shape);
    const Shape& count = indexed.cells.count;
    const std::byte* first = data;
    Strides own;
    for (std::size_t d = 0, next = 0; d < count.size(); ++d) {
        const std::ptrdiff_t stride = count[d] != 1 ? long_strides[next++] : 0;
        first += indexed.is_reversed.at(d) ? stride * static_cast<std::ptrdiff_t>(count[d] - 1) : 0;
        own.push_back(indexed.is_reversed.at(d) ? -stride : stride);
    }
    return strided_view(*this, first, count, own);
}

AnyView Array::view() const {
    return strided_view(*this, data, where_long(shape, shape), where_long(strides, shape));
}

void bind_arrays(nb::module_& module) {
    using namespace nb::literals;
    nb::class_<Array>(module, "Array")
        .def_static("from_buffer", from_buffer)
        .def_static("on_gpu", on_gpu, "type"_a, "address"_a, "shape"_a, "strides"_a.none(), "stream"_a,
                    "owner"_a)
        .def_static("from_dlpack", from_dlpack);
    nb::class_<IndexMap>(module, "IndexMap")
        .def("__init__",
             [](IndexMap* self, const nb::ndarray<const std::int64_t, nb::ndim<1>, nb::c_contig>& indices) {
                 unlocked([&] { new (self) IndexMap(std::span(indices.data(), indices.size())); });
             })
        .def("__len__", &IndexMap::size);
}

}  // namespace slabio::python
