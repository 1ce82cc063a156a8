#include "indexing.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace slabio::python {
namespace {

nb::tuple entries_of(nb::handle key) {
    return nb::isinstance<nb::tuple>(key) ? nb::borrow<nb::tuple>(key) : nb::make_tuple(key);
}

bool names_a_dimension(nb::handle entry) {
    return !entry.is_none() && entry.ptr() != Py_Ellipsis;
}

class Indexer {
public:
    Indexer(const std::string& variable, const Shape& shape) : variable_(variable), shape_(shape) {}

    Indexed index(nb::handle key) {
        const std::size_t named = named_dimensions(key);
        if (named > shape_.size()) {
            refuse(fmt::format("it has {} dimensions, and there are {} indices", shape_.size(), named));
        }
        bool has_ellipsis = false;
        for (const nb::handle entry : entries_of(key)) {
            if (PySlice_Check(entry.ptr())) {
                add_slice(entry);
            } else if (entry.is_none()) {
                indexed_.result_shape.push_back(1);
            } else if (names_a_dimension(entry)) {
                add_integer(entry);
            } else if (std::exchange(has_ellipsis, true)) {
                refuse("an index can have one ... at most");
            } else {
                add_whole(shape_.size() - named);
            }
        }
        add_whole(shape_.size() - next());
        return std::move(indexed_);
    }

private:
    [[noreturn]] void refuse(const std::string& why) const {
        throw BadIndex(fmt::format("variable \"{}\": {}", variable_, why));
    }

    [[nodiscard]] std::size_t next() const { return indexed_.cells.start.size(); }
    [[nodiscard]] Py_ssize_t length() const { return static_cast<Py_ssize_t>(shape_[next()]); }

    void add(Py_ssize_t start, Py_ssize_t count, Py_ssize_t stride) {
        indexed_.cells.start.push_back(count > 0 ? start : 0);
        indexed_.cells.count.push_back(count);
        indexed_.cells.stride.push_back(count > 1 ? stride : 1);
    }

    void add_whole(std::size_t dimensions) {
        for (; dimensions > 0; --dimensions) {
            indexed_.result_shape.push_back(shape_[next()]);
            add(0, length(), 1);
        }
    }

    void add_slice(nb::handle slice) {
        Py_ssize_t start = 0;
        Py_ssize_t stop = 0;
        Py_ssize_t step = 0;
        if (PySlice_Unpack(slice.ptr(), &start, &stop, &step) < 0) {
            throw nb::python_error();
        }
        const Py_ssize_t count = PySlice_AdjustIndices(length(), &start, &stop, step);
        indexed_.is_reversed.at(next()) = step < 0 && count > 1;
        indexed_.result_shape.push_back(static_cast<std::size_t>(count));
        add(step < 0 && count > 0 ? start + (count - 1) * step : start, count, std::abs(step));
    }

    void add_integer(nb::handle entry) {
        const nb::object integer =
            nb::steal(PyBool_Check(entry.ptr()) ? nullptr : PyNumber_Index(entry.ptr()));
        if (!integer.is_valid()) {
            PyErr_Clear();
            refuse(fmt::format("an index is an integer, a slice, ... or None, not {}",
                               nb::inst_name(entry).c_str()));
        }
        const Py_ssize_t index = PyNumber_AsSsize_t(integer.ptr(), nullptr);
        if (index < -length() || index >= length()) {
            refuse(fmt::format("index {} is outside dimension {}, whose length is {}",
                               nb::str(integer).c_str(), next(), length()));
        }
        add(index < 0 ? index + length() : index, 1, 1);
    }

    const std::string& variable_;
    const Shape& shape_;
    Indexed indexed_;
};

}  // namespace

bool Indexed::is_box() const {
    return std::ranges::all_of(cells.stride, [](std::size_t stride) { return stride == 1; });
}

std::size_t named_dimensions(nb::handle key) {
    std::size_t named = 0;
    for (const nb::handle entry : entries_of(key)) {
        named += names_a_dimension(entry) ? 1U : 0U;
    }
    return named;
}

Indexed index_into(const std::string& variable, const Shape& shape, nb::handle key) {
    return Indexer(variable, shape).index(key);
}

Box box_in(const std::string& variable, const Shape& shape, nb::handle key) {
    const Indexed indexed = index_into(variable, shape, key);
    if (!indexed.is_box()) {
        throw BadIndex(fmt::format("variable \"{}\": the slices of a box have no steps", variable));
    }
    return indexed.box();
}

}  // namespace slabio::python
