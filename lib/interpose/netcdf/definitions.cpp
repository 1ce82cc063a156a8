#include "interpose/netcdf/definitions.hpp"

#include <algorithm>
#include <utility>

namespace slabio::interpose::netcdf {
namespace {

using Name = std::array<char, NC_MAX_NAME + 1>;

/// For the functions that give a count, and then a list.
template <class Inquire>
std::vector<int> list_from(const Inquire& inquire) {
    int count = 0;
    check(inquire(&count, nullptr));
    std::vector<int> list(static_cast<std::size_t>(count));
    check(inquire(&count, list.data()));
    return list;
}

AttributeValue read_attribute(int group, int variable, const char* name) {
    nc_type type = NC_NAT;
    std::size_t count = 0;
    check(nc_inq_att(group, variable, name, &type, &count));
    if (type != NC_STRING) {
        std::vector<std::byte> bytes(count * size_of(type_from(type)));
        check(nc_get_att(group, variable, name, bytes.data()));
        return {type_from(type), bytes};
    }
    std::vector<char*> texts(count);
    check(nc_get_att_string(group, variable, name, texts.data()));
    std::vector<std::string> strings;
    std::ranges::transform(texts, std::back_inserter(strings),
                           [](const char* text) { return text != nullptr ? text : ""; });
    nc_free_string(count, texts.data());
    return strings;
}

std::vector<Attribute> attributes_of(int group, int variable) {
    int count = 0;
    check(nc_inq_varnatts(group, variable, &count));
    std::vector<Attribute> attributes;
    Name name{};
    for (int number = 0; number < count; ++number) {
        check(nc_inq_attname(group, variable, number, name.data()));
        if (std::string_view(name.data()) != label || variable != NC_GLOBAL || group_number(group) > 0) {
            attributes.push_back({name.data(), read_attribute(group, variable, name.data())});
        }
    }
    return attributes;
}

Definitions::Variable describe_variable(int group, int id) {
    Definitions::Variable variable;
    Name name{};
    nc_type type = NC_NAT;
    check(nc_inq_varname(group, id, name.data()));
    variable.name = name.data();
    variable.dimensions = list_from(
        [&](int* count, int* ids) { return nc_inq_var(group, id, nullptr, &type, count, ids, nullptr); });
    variable.chunks.resize(variable.dimensions.size());
    int storage = NC_CONTIGUOUS;
    int deflates = 0;
    int quantizes = 0;
    std::size_t filters = 0;
    check(nc_inq_var_chunking(group, id, &storage, variable.chunks.data()));
    check(nc_inq_var_deflate(group, id, &variable.shuffles, &deflates, &variable.deflate_level));
    check(nc_inq_var_filter_ids(group, id, &filters, nullptr));
    check(nc_inq_var_quantize(group, id, &quantizes, nullptr));
    check(nc_inq_var_fill(group, id, &variable.has_no_fill, nullptr));
    check(nc_inq_var_endian(group, id, &variable.endianness));
    variable.chunks.resize(storage == NC_CHUNKED ? variable.chunks.size() : 0);
    const int own_filters = variable.deflate_level > 0 ? 1 + variable.shuffles : 0;
    const char* const oddity = type >= NC_STRING ? "holds strings"
                               : storage != NC_CHUNKED && storage != NC_CONTIGUOUS
                                   ? "is neither chunked nor contiguous"
                               : std::cmp_greater(filters, own_filters)    ? "has other filters than deflate"
                               : quantizes != 0                            ? "is quantized"
                               : variable.endianness == foreign_endianness ? "has another byte order"
                                                                           : nullptr;
    if (oddity != nullptr) {
        throw Lack("variable \"" + variable.name + "\" " + oddity);
    }
    variable.type = type_from(type);
    variable.attributes = attributes_of(group, id);
    return variable;
}

void put_attributes(int group, int variable, const std::vector<Attribute>& attributes) {
    const std::vector<Attribute> held = attributes_of(group, variable);
    for (const auto& [name, value] : attributes) {
        if (const AttributeValue* old = find_attribute(held, name); old != nullptr && *old == value) {
            continue;
        }
        std::vector<const char*> texts;
        std::ranges::transform(value.strings(), std::back_inserter(texts), &std::string::c_str);
        check(value.is_string_list()
                  ? nc_put_att_string(group, variable, name.c_str(), texts.size(), texts.data())
                  : nc_put_att(group, variable, name.c_str(), code_of(value.type()), value.size(),
                               value.bytes().data()));
    }
}

int define_variable(int group, const Definitions::Variable& variable) {
    int id = 0;
    check(nc_def_var(group, variable.name.c_str(), code_of(variable.type),
                     static_cast<int>(variable.dimensions.size()), variable.dimensions.data(), &id));
    if (variable.deflate_level > 0) {
        check(nc_def_var_deflate(group, id, variable.shuffles, 1, variable.deflate_level));
    }
    if (!variable.chunks.empty()) {
        check(nc_def_var_chunking(group, id, NC_CHUNKED, variable.chunks.data()));
    }
    if (variable.has_no_fill != 0) {
        check(nc_def_var_fill(group, id, NC_NOFILL, nullptr));
    }
    if (variable.endianness != NC_ENDIAN_NATIVE && variable.type != Type::character) {
        check(nc_def_var_endian(group, id, variable.endianness));
    }
    return id;
}

void check_number(std::size_t wanted, std::size_t given, const std::string& name) {
    if (wanted != given) {
        throw Lack("\"" + name + "\" would get another id");
    }
}

}  // namespace

Definitions describe(int ncid) {
    Definitions all{{{}}};
    Name name{};
    for (std::size_t number = 0; number < all.groups.size(); ++number) {
        const int group = ncid + static_cast<int>(number);
        if (!list_from([&](int* count, int* ids) { return nc_inq_typeids(group, count, ids); }).empty()) {
            throw Lack("it has a type of its own");
        }
        for (const int child :
             list_from([&](int*count, int*ids) { return nc_inq_grps(group, count, ids); })) {
            check(nc_inq_grpname(child, name.data()));
            all.groups.resize(std::max(all.groups.size(), group_number(child) + 1));
            all.groups[group_number(child)] = {number, name.data(), all.path_of(number, name.data())};
        }
        const std::vector<int> unlimited =
            list_from([&](int* count, int* ids) { return nc_inq_unlimdims(group, count, ids); });
        for (const int id :
             list_from([&](int*count, int*ids) { return nc_inq_dimids(group, count, ids, 0); })) {
            std::size_t length = 0;
            check(nc_inq_dim(group, id, name.data(),
                             std::ranges::count(unlimited, id) > 0 ? nullptr : &length));
            all.dimensions[id] = {number, name.data(), length};
        }
        for (const int id : list_from([&](int*count, int*ids) { return nc_inq_varids(group, count, ids); })) {
            all.groups[number].variables.push_back(describe_variable(group, id));
        }
        all.groups[number].attributes = attributes_of(group, NC_GLOBAL);
    }
    return all;
}

void define_in(int ncid, const Definitions& definitions) {
    const auto group_id = [&](std::size_t number) { return ncid + static_cast<int>(number); };
    int id = 0;
    for (std::size_t number = 1; number < definitions.groups.size(); ++number) {
        const Definitions::Group& group = definitions.groups[number];
        if (nc_inq_ncid(group_id(group.parent), group.name.c_str(), &id) != NC_NOERR) {
            check(nc_def_grp(group_id(group.parent), group.name.c_str(), &id));
        }
        check_number(number, group_number(id), group.path);
    }
    Name name{};
    for (const auto& [number, dimension] : definitions.dimensions) {
        id = number;
        if (nc_inq_dimname(group_id(dimension.group), number, name.data()) != NC_NOERR ||
            dimension.name != name.data()) {
            check(nc_def_dim(group_id(dimension.group), dimension.name.c_str(), dimension.length, &id));
        }
        check_number(static_cast<std::size_t>(number), static_cast<std::size_t>(id), dimension.name);
    }
    for (std::size_t number = 0; number < definitions.groups.size(); ++number) {
        const Definitions::Group& group = definitions.groups[number];
        put_attributes(group_id(number), NC_GLOBAL, group.attributes);
        for (std::size_t place = 0; const Definitions::Variable& variable : group.variables) {
            if (nc_inq_varid(group_id(number), variable.name.c_str(), &id) != NC_NOERR) {
                id = define_variable(group_id(number), variable);
            }
            check_number(place++, static_cast<std::size_t>(id), variable.name);
            put_attributes(group_id(number), id, variable.attributes);
        }
    }
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the groups
void load_variables(int group) {
    for (const int id : list_from([&](int*count, int*ids) { return nc_inq_varids(group, count, ids); })) {
        nc_inq_varndims(group, id, nullptr);  // If this fails, so will the program's own calls.
    }
    for (const int child : list_from([&](int*count, int*ids) { return nc_inq_grps(group, count, ids); })) {
        load_variables(child);
    }
}

}  // namespace slabio::interpose::netcdf
