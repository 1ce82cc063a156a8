// The table through which NetCDF-C calls a file's functions. It is the stock one, but for the entries here.
#include <climits>
#include <map>

#include "interpose/netcdf/open_files.hpp"

namespace slabio::interpose::netcdf {
namespace {

template <auto member>
struct Entry;

template <class... Arguments, int (*NC_Dispatch::*member)(int, Arguments...)>
struct Entry<member> {
    template <class Handler>
    static int call(int ncid, Arguments... arguments) {
        OpenFile& file = open_file(ncid);
        const auto stock = [&] { return (file.stock->*member)(ncid, arguments...); };
        if (Inside::of(Library::netcdf)) {
            return stock();
        }
        const Inside inside(file);
        try {
            try {
                return file.served ? Handler()(*file.served, stock, ncid, arguments...) : stock();
            } catch (const Lack& lack) {
                fall_back(file, lack.what());
                return stock();
            }
        } catch (const std::exception&) {
            return file.status_of_exception();
        }
    }
};

/// The handler gets the served file, a function that makes the call on its shadow, and the call's arguments.
template <auto member, class Handler>
void serve(NC_Dispatch& table, Handler /*handler*/) {
    table.*member = Entry<member>::template call<Handler>;
}

constexpr auto change = [](File& file, const auto& stock, auto... /*arguments*/) {
    file.begin_change();
    return stock();
};

/// A schema only grows.
constexpr auto take_back = [](File& file, const auto& stock, auto... /*arguments*/) {
    if (file.is_published()) {
        file.lack("something is renamed or deleted");
    }
    return change(file, stock);
};

constexpr auto define_type = [](File& file, auto... /*arguments*/) -> int {
    file.lack("it has a type of its own");
};

/// For a choice of how a variable is stored, which stock refuses once that is published.
template <class Stock>
int choose(File& file, const Stock& stock, int group, int variable, bool is_lacking, const char* what) {
    if (is_lacking && !file.is_published(group, variable)) {
        file.lack(std::string("a variable ") + what);
    }
    return change(file, stock);
}

/// Whether a new group in `parent` gets the number that it will have when the file is opened again.
bool is_depth_first(int parent) {
    int last = parent;
    while (nc_inq_grpname(last + 1, nullptr) == NC_NOERR) {
        ++last;
    }
    while (last > parent && nc_inq_grp_parent(last, &last) == NC_NOERR) {
    }
    return last == parent;
}

void serve_definitions(NC_Dispatch& table) {
    serve<&NC_Dispatch::def_dim>(table, change);
    serve<&NC_Dispatch::rename_dim>(table, take_back);
    serve<&NC_Dispatch::rename_var>(table, take_back);
    serve<&NC_Dispatch::rename_att>(table, take_back);
    serve<&NC_Dispatch::rename_grp>(table, take_back);
    serve<&NC_Dispatch::del_att>(table, take_back);
    serve<&NC_Dispatch::def_compound>(table, define_type);
    serve<&NC_Dispatch::def_vlen>(table, define_type);
    serve<&NC_Dispatch::def_enum>(table, define_type);
    serve<&NC_Dispatch::def_opaque>(table, define_type);
    serve<&NC_Dispatch::def_grp>(table, [](File& file, const auto& stock, int parent, auto... /*rest*/) {
        if (!is_depth_first(parent)) {
            file.lack("its groups are not defined depth first");
        }
        return change(file, stock);
    });
    serve<&NC_Dispatch::put_att>(table, [](File& file, const auto& stock, int group, int variable,
                                           const char* name, auto... /*rest*/) {
        if (name != nullptr && name == std::string_view("_FillValue") && file.is_published(group, variable)) {
            file.lack("a variable gets its fill value late");
        }
        return change(file, stock);
    });
    serve<&NC_Dispatch::def_var>(table, [](File& file, const auto& stock, int group, const char* name,
                                           nc_type type, int count, const int* dimensions, int* /*id*/) {
        if (type == NC_STRING) {
            file.lack("a variable holds strings");
        }
        check(change(file, stock));
        if (int id = 0; count == 1 && nc_inq_varid(group, name, &id) == NC_NOERR) {
            file.clip_default_chunk(group, id, dimensions[0]);
        }
        return NC_NOERR;
    });
}

void serve_storage(NC_Dispatch& table) {
    serve<&NC_Dispatch::def_var_fill>(table, change);
    serve<&NC_Dispatch::def_var_deflate>(table, [](File& file, const auto& stock, int group, int variable,
                                                   int shuffles, int deflates, int level) {
        check(choose(file, stock, group, variable,
                     (shuffles != 0 || deflates != 0) && (deflates == 0 || level == 0),
                     "is shuffled or deflated at level 0"));
        if (deflates != 0) {
            file.set_access(group, variable, NC_COLLECTIVE);
        }
        return NC_NOERR;
    });
    serve<&NC_Dispatch::def_var_fletcher32>(
        table, [](File& file, const auto& stock, int group, int variable, int sums) {
            return choose(file, stock, group, variable, sums != 0, "has Fletcher checksums");
        });
    serve<&NC_Dispatch::def_var_chunking>(
        table, [](File& file, const auto& stock, int group, int variable, int storage, auto /*chunks*/) {
            return choose(file, stock, group, variable, storage == NC_COMPACT, "is compact");
        });
    serve<&NC_Dispatch::def_var_endian>(
        table, [](File& file, const auto& stock, int group, int variable, int endianness) {
            return choose(file, stock, group, variable, endianness == foreign_endianness,
                          "has another byte order");
        });
    serve<&NC_Dispatch::def_var_filter>(
        table, [](File& file, const auto& stock, int group, int variable, auto... /*filter*/) {
            return choose(file, stock, group, variable, true, "has other filters than deflate");
        });
    serve<&NC_Dispatch::def_var_quantize>(
        table, [](File& file, const auto& stock, int group, int variable, int mode, int /*digits*/) {
            return choose(file, stock, group, variable, mode != NC_NOQUANTIZE, "is quantized");
        });
}

void serve_values(NC_Dispatch& table) {
    using Sizes = const std::size_t*;
    using Strides = const std::ptrdiff_t*;
    serve<&NC_Dispatch::redef>(table, [](File& file, auto&&... /*arguments*/) { return file.redef(); });
    serve<&NC_Dispatch::_enddef>(table, [](File& file, auto&&... /*arguments*/) { return file.enddef(); });
    serve<&NC_Dispatch::sync>(table, [](File& file, auto&&... /*arguments*/) { return file.sync(); });
    serve<&NC_Dispatch::var_par_access>(
        table, [](File& file, const auto& /*stock*/, int group, int variable, int access) {
            file.set_access(group, variable, access);
            return NC_NOERR;
        });
    serve<&NC_Dispatch::inq_dim>(
        table, [](File& file, const auto& stock, int group, int dimension, char* name, std::size_t* length) {
            const std::optional<std::size_t> own = file.length_of(dimension);
            if (!own || length == nullptr) {
                return stock();
            }
            *length = *own;
            return nc_inq_dimname(group, dimension, name);
        });
    serve<&NC_Dispatch::put_vara>(table, [](File& file, const auto& /*stock*/, int group, int variable,
                                            Sizes start, Sizes count, const void* values, nc_type type) {
        return file.put({group, variable, start, count, nullptr, type}, values);
    });
    serve<&NC_Dispatch::put_vars>(
        table, [](File& file, const auto& /*stock*/, int group, int variable, Sizes start, Sizes count,
                  Strides stride, const void* values, nc_type type) {
            return file.put({group, variable, start, count, stride, type}, values);
        });
    serve<&NC_Dispatch::get_vara>(table, [](File& file, const auto& /*stock*/, int group, int variable,
                                            Sizes start, Sizes count, void* values, nc_type type) {
        return file.get({group, variable, start, count, nullptr, type}, values);
    });
    serve<&NC_Dispatch::get_vars>(
        table, [](File& file, const auto& /*stock*/, int group, int variable, Sizes start, Sizes count,
                  Strides stride, void* values, nc_type type) {
            return file.get({group, variable, start, count, stride, type}, values);
        });
    table.close = [](int ncid, void* memory) { return close_file(ncid, false, memory); };
    table.abort = [](int ncid) { return close_file(ncid, true, nullptr); };
}

/// The label's number among the attributes of this group or variable, or one beyond all.
int label_number(int group, int variable) {
    const OpenFile& file = open_file(group);
    int number = 0;
    return !Inside::of(Library::netcdf) && !file.served && variable == NC_GLOBAL &&
                   group_number(group) == 0 &&
                   file.stock->inq_attid(group, variable, label, &number) == NC_NOERR
               ? number
               : INT_MAX;
}

/// Gives `status`.
int count_without_label(int status, int group, int variable, int* count) {
    if (status == NC_NOERR && count != nullptr && *count > label_number(group, variable)) {
        --*count;
    }
    return status;
}

void hide_label(NC_Dispatch& table) {
    table.inq = [](int group, int* dimensions, int* variables, int* attributes, int* unlimited) {
        return count_without_label(
            open_file(group).stock->inq(group, dimensions, variables, attributes, unlimited), group,
            NC_GLOBAL, attributes);
    };
    table.inq_var_all = [](int group, int variable, char* name, nc_type* type, int* count, int* dimensions,
                           int* attributes, auto... rest) {
        return count_without_label(open_file(group).stock->inq_var_all(group, variable, name, type, count,
                                                                       dimensions, attributes, rest...),
                                   group, variable, attributes);
    };
    table.inq_attid = [](int group, int variable, const char* name, int* number) {
        return count_without_label(open_file(group).stock->inq_attid(group, variable, name, number), group,
                                   variable, number);
    };
    table.inq_attname = [](int group, int variable, int number, char* name) {
        return open_file(group).stock->inq_attname(
            group, variable, number + (number >= label_number(group, variable) ? 1 : 0), name);
    };
}

}  // namespace

void intercept(int ncid, OpenFile& file) {
    static auto& tables = *new std::map<const NC_Dispatch*, NC_Dispatch>();
    NC& own = file_of(ncid);
    file.stock = own.dispatch;
    const auto [place, is_new] = tables.try_emplace(file.stock, *file.stock);
    if (is_new) {
        serve_definitions(place->second);
        serve_storage(place->second);
        serve_values(place->second);
        hide_label(place->second);
    }
    own.dispatch = &place->second;
}

}  // namespace slabio::interpose::netcdf
