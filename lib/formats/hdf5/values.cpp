#include "formats/hdf5/values.hpp"

#include <hdf5_hl.h>

#include <algorithm>
#include <array>
#include <bit>

#include <fmt/ranges.h>
#include "formats/libraries.hpp"
#include "schema/names.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

hid_t native_type(Type real) {
    const std::array natives{H5T_NATIVE_INT8,  H5T_NATIVE_UINT8,  H5T_NATIVE_INT16, H5T_NATIVE_UINT16,
                             H5T_NATIVE_INT32, H5T_NATIVE_UINT32, H5T_NATIVE_INT64, H5T_NATIVE_UINT64,
                             H5T_NATIVE_FLOAT, H5T_NATIVE_DOUBLE};
    return natives.at(static_cast<std::size_t>(real));
}

Handle complex_type(Type type, const std::string& real_name, const std::string& imaginary_name) {
    Handle compound(H5Tcreate(H5T_COMPOUND, size_of(type)));
    check_hdf5(H5Tinsert(compound, real_name.c_str(), 0, native_type(part_type(type))));
    check_hdf5(H5Tinsert(compound, imaginary_name.c_str(), size_of(type) / 2, native_type(part_type(type))));
    return compound;
}

std::optional<Type> real_type(hid_t stored) {
    const std::size_t size = H5Tget_size(stored);
    const H5T_class_t kind = H5Tget_class(stored);
    if (kind == H5T_INTEGER && std::has_single_bit(size) && size <= 8) {
        return static_cast<Type>(2 * std::countr_zero(size) + (H5Tget_sign(stored) == H5T_SGN_NONE ? 1 : 0));
    }
    if (kind == H5T_FLOAT && (size == 4 || size == 8)) {
        return size == 4 ? Type::float32 : Type::float64;
    }
    return std::nullopt;
}

std::optional<MemoryType> stored_complex(hid_t stored) {
    if (H5Tget_class(stored) != H5T_COMPOUND || H5Tget_nmembers(stored) != 2) {
        return std::nullopt;
    }
    std::array<std::string, 2> names;
    std::array<std::optional<Type>, 2> parts;
    for (const unsigned field : {0U, 1U}) {
        names.at(field) = member_name(stored, field);
        parts.at(field) = real_type(Handle(H5Tget_member_type(stored, field)));
    }
    if (!names_complex_part(names[0], 0) || !names_complex_part(names[1], 1) || parts[0] != parts[1] ||
        (parts[0] != Type::float32 && parts[0] != Type::float64)) {
        return std::nullopt;
    }
    return MemoryType{complex_of(*parts[0]), complex_type(complex_of(*parts[0]), names[0], names[1])};
}

AttributeValue read_text(hid_t attribute, hid_t stored, std::size_t count, bool is_list) {
    std::vector<std::string> strings;
    if (check_hdf5(H5Tis_variable_str(stored)) > 0) {
        std::vector<char*> pointers(count);
        if (count > 0) {
            check_hdf5(H5Aread(attribute, stored, pointers.data()));
        }
        for (char* each : pointers) {
            strings.emplace_back(each != nullptr ? each : "");
            H5free_memory(each);
        }
        return strings;
    }
    const std::size_t size = H5Tget_size(stored);
    std::string text(count * size, '\0');
    if (count > 0) {
        check_hdf5(H5Aread(attribute, stored, text.data()));
    }
    if (!is_list) {
        return text;
    }
    for (std::size_t i = 0; i < count; ++i) {
        strings.push_back(AttributeValue(text.substr(i * size, size)).text());
    }
    return strings;
}

/// An attribute's value as HDF5 takes it. Text is one string of its own length.
class AttributeForm {
public:
    AttributeForm(const AttributeValue& value, Format format) : data_(value.bytes().data()) {
        const bool is_hdf5 = format == Format::hdf5;
        const bool is_text = value.type() == Type::character && !value.is_string_list();
        const bool is_scalar = is_text || (is_hdf5 && value.size() == 1 && !value.is_array());
        space = value.size() == 0 ? Handle(H5Screate(H5S_NULL))
                                  : make_space(is_scalar ? Lengths() : Lengths{value.size()});
        if (!value.is_string_list()) {
            type = is_text ? string_type(std::max<std::size_t>(value.size(), 1), format)
                           : make_type(value.type());
            return;
        }
        std::size_t length = 1;
        for (const std::string& each : value.strings()) {
            length = std::max(length, each.size());
        }
        const bool is_fixed = is_hdf5 && value.has_fixed_length();
        type = string_type(is_fixed ? length : H5T_VARIABLE, format);
        data_ = strings_.emplace(value.strings(), is_fixed ? length : 0).data();
    }

    void write_to(hid_t attribute) const {
        if (H5Sget_simple_extent_npoints(space) > 0) {
            check_hdf5(H5Awrite(attribute, type, data_));
        }
    }

    Handle type;
    Handle space;

private:
    std::optional<StringBuffer> strings_;
    const void* data_;
};

}  // namespace

Handle string_type(std::size_t size, Format format) {
    Handle type(H5Tcopy(H5T_C_S1));
    check_hdf5(H5Tset_size(type, size));
    if (size == H5T_VARIABLE) {
        check_hdf5(H5Tset_cset(type, H5T_CSET_UTF8));
    } else if (format == Format::hdf5) {
        check_hdf5(H5Tset_strpad(type, H5T_STR_NULLPAD));
    }
    return type;
}

StringBuffer::StringBuffer(std::span<const std::string> strings, std::size_t length) : is_fixed_(length > 0) {
    for (const std::string& each : strings) {
        if (is_fixed_) {
            padded_.append(each).append(length - each.size(), '\0');
        } else {
            pointers_.push_back(each.c_str());
        }
    }
}

std::string member_name(hid_t type, unsigned member) {
    char* name = H5Tget_member_name(type, member);
    std::string own = name != nullptr ? name : "";
    H5free_memory(name);
    return own;
}

Handle make_boolean_type() {
    Handle type(H5Tenum_create(H5T_NATIVE_INT8));
    for (const auto& [name, value] : {std::pair<const char*, std::int8_t>("FALSE", 0), {"TRUE", 1}}) {
        check_hdf5(H5Tenum_insert(type, name, &value));
    }
    return type;
}

bool is_boolean_type(hid_t type) {
    return H5Tget_class(type) == H5T_ENUM && H5Tequal(type, make_boolean_type()) > 0;
}

Handle make_type(Type type, Format format) {
    if (type == Type::character) {
        return string_type(1, format);
    }
    return is_complex(type) ? complex_type(type, "r", "i") : Handle(H5Tcopy(native_type(type)));
}

MemoryType memory_type(hid_t stored) {
    if (const auto type = real_type(stored)) {
        return {*type, make_type(*type)};
    }
    if (auto complex = stored_complex(stored)) {
        return std::move(*complex);
    }
    if (H5Tget_class(stored) == H5T_ENUM) {
        if (const auto type = real_type(Handle(H5Tget_super(stored)))) {
            return {*type, Handle(H5Tget_native_type(stored, H5T_DIR_DEFAULT))};
        }
    }
    if (H5Tget_class(stored) != H5T_STRING || H5Tis_variable_str(stored) > 0 || H5Tget_size(stored) != 1) {
        fail(ErrorCode::unsupported, "its type is {}", type_in_words(stored));
    }
    return {Type::character, Handle(H5Tcopy(stored))};
}

// NOLINTNEXTLINE(misc-no-recursion): once, for an enum's integers
std::optional<std::size_t> swapped_bytes_of(hid_t stored) {
    if (H5Tget_class(stored) == H5T_ENUM) {
        return swapped_bytes_of(Handle(H5Tget_super(stored)));
    }
    const MemoryType memory = memory_type(stored);
    if (check_hdf5(H5Tequal(stored, memory.handle)) > 0) {
        return 0;
    }
    check_hdf5(H5Tset_order(memory.handle, H5T_ORDER_BE));
    return check_hdf5(H5Tequal(stored, memory.handle)) > 0 ? std::optional(size_of(part_type(memory.type)))
                                                           : std::nullopt;
}

std::vector<std::string> attribute_names(hid_t object) {
    std::vector<std::string> names;
    const auto add = [](hid_t, const char* name, const H5A_info_t*, void* list) -> herr_t {
        static_cast<std::vector<std::string>*>(list)->emplace_back(name);
        return 0;
    };
    if (H5Aiterate2(object, H5_INDEX_CRT_ORDER, H5_ITER_INC, nullptr, add, &names) < 0) {
        names.clear();
        check_hdf5(H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_INC, nullptr, add, &names));
    }
    return names;
}

AttributeValue read_attribute(hid_t object, const std::string& name) {
    const Handle attribute(H5Aopen(object, name.c_str(), H5P_DEFAULT), ErrorCode::bad_file);
    const Handle stored(H5Aget_type(attribute));
    const Handle space(H5Aget_space(attribute));
    const std::size_t dimensions = extent_of(space).size();
    const auto count = static_cast<std::size_t>(check_hdf5(H5Sget_simple_extent_npoints(space)));
    if (dimensions > 1) {
        fail(ErrorCode::unsupported, "it has {} dimensions, not one", dimensions);
    }
    if (H5Tget_class(stored) == H5T_STRING) {
        return read_text(attribute, stored, count, dimensions == 1);
    }
    const MemoryType memory = memory_type(stored);
    Bytes bytes(count * size_of(memory.type));
    if (count > 0) {
        check_hdf5(H5Aread(attribute, memory.handle, bytes.data()));
    }
    return {memory.type, bytes};
}

void write_attribute(hid_t object, const std::string& name, const AttributeValue& value, Format format) {
    const AttributeForm form(value, format);
    form.write_to(Handle(H5Acreate2(object, name.c_str(), form.type, form.space, H5P_DEFAULT, H5P_DEFAULT),
                         ErrorCode::unsupported));
}

bool replace_attribute(hid_t object, const std::string& name, const AttributeValue& value, Format format) {
    bool frees = false;
    if (check_hdf5(H5Aexists(object, name.c_str())) > 0) {
        Handle old(H5Aopen(object, name.c_str(), H5P_DEFAULT));
        AttributeForm form(value, format);
        Handle stored(H5Aget_type(old));
        // In its own type, since a conversion may end a text with a zero, one character early.
        const bool is_alike =
            value.type() == Type::character
                ? H5Tget_class(stored) == H5T_STRING && H5Tget_size(stored) == H5Tget_size(form.type)
                : H5Tequal(stored, form.type) > 0;
        const bool is_in_heap = H5Tis_variable_str(stored) > 0 || H5Tdetect_class(stored, H5T_VLEN) > 0;
        if (is_alike && !is_in_heap && H5Tis_variable_str(form.type) <= 0 &&
            H5Sextent_equal(Handle(H5Aget_space(old)), form.space) > 0) {
            form.type = std::move(stored);
            form.write_to(old);
            return false;
        }
        // HDF5 keeps its heaps, and attributes from 4 KiB on, in the same space as values.
        frees = is_in_heap || H5Aget_storage_size(old) + name.size() > 2 * kibibyte;
        old = Handle();
        check_hdf5(H5Adelete(object, name.c_str()));
    }
    write_attribute(object, name, value, format);
    return frees;
}

void make_bare_dimension(hid_t dataset, std::size_t length) {
    check_hdf5(H5DSset_scale(dataset, fmt::format("{}{:10}", bare_dimension_mark, length).c_str()));
}

std::string fixed_text(hid_t object, const char* name) {
    if (H5Aexists(object, name) <= 0) {
        return "";
    }
    const Handle attribute(H5Aopen(object, name, H5P_DEFAULT), ErrorCode::bad_file);
    const Handle type(H5Aget_type(attribute));
    const bool is_one = H5Tget_class(type) == H5T_STRING && H5Tis_variable_str(type) == 0 &&
                        H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute))) == 1;
    return is_one ? read_text(attribute, type, 1, true).text() : "";
}

bool is_bare_dimension(hid_t dataset) {
    return fixed_text(dataset, "NAME").starts_with(bare_dimension_mark);
}

std::string variable_at(const std::string& path) {
    const std::string leaf = leaf_of(path);
    return leaf.starts_with(non_coordinate_prefix)
               ? joined(parent_of(path), leaf.substr(non_coordinate_prefix.size()))
               : path;
}

bool is_bookkeeping(const std::string& attribute, bool of_scale) {
    return attribute == "DIMENSION_LIST" || attribute.starts_with("_Netcdf4") ||
           attribute == "_NCProperties" || attribute == "_nc3_strict" ||
           (of_scale && (attribute == "CLASS" || attribute == "NAME" || attribute == "REFERENCE_LIST"));
}

namespace {

std::vector<std::string> member_names(hid_t type) {
    std::vector<std::string> names(static_cast<std::size_t>(check_hdf5(H5Tget_nmembers(type))));
    for (unsigned member = 0; member < names.size(); ++member) {
        names[member] = member_name(type, member);
    }
    return names;
}

}  // namespace

// NOLINTNEXTLINE(misc-no-recursion): as deep as the type is nested
std::string type_in_words(hid_t type) {
    const std::size_t bits = 8 * H5Tget_size(type);
    switch (H5Tget_class(type)) {
        case H5T_INTEGER:
            return fmt::format("{}int{}", H5Tget_sign(type) == H5T_SGN_NONE ? "u" : "", bits);
        case H5T_FLOAT:
            return fmt::format("float{}", bits);
        case H5T_BITFIELD:
            return fmt::format("bitfield of {} bits", bits);
        case H5T_STRING:
            return "string";
        case H5T_COMPOUND:
            return fmt::format("compound {{{}}}", fmt::join(member_names(type), ", "));
        case H5T_ENUM:
            return fmt::format("enumeration {{{}}}", fmt::join(member_names(type), ", "));
        case H5T_REFERENCE:
            return "reference";
        case H5T_VLEN:
            return "list of " + type_in_words(Handle(H5Tget_super(type)));
        case H5T_ARRAY:
            return "array of " + type_in_words(Handle(H5Tget_super(type)));
        default:
            return fmt::format("opaque, of {} bytes", bits / 8);
    }
}

}  // namespace slabio::detail
