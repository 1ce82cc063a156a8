// A served file's puts and gets. The checks are in the order of the stock library's.
#include <algorithm>

#include "interpose/conversion.hpp"
#include "interpose/netcdf/file.hpp"

namespace slabio::interpose::netcdf {
namespace {

std::size_t end_of(const StridedBox& cells, std::size_t d) {
    return cells.start[d] + (cells.count[d] - 1) * cells.stride[d] + 1;
}

}  // namespace

File::Variable& File::variable_at(int group, int variable) {
    variables_.resize(std::max(variables_.size(), group_number(group) + 1));
    std::vector<Variable>& variables = variables_[group_number(group)];
    variables.resize(std::max(variables.size(), static_cast<std::size_t>(variable) + 1));
    return variables[static_cast<std::size_t>(variable)];
}

void File::set_access(int group, int variable, int access) {
    std::size_t filters = 0;
    check(access == NC_INDEPENDENT || access == NC_COLLECTIVE ? NC_NOERR : NC_EINVAL);
    check(nc_inq_vartype(group, variable, nullptr));
    check(nc_inq_var_filter_ids(group, variable, &filters, nullptr));
    Variable& own = variable_at(group, variable);
    // Stock reads a file's filters only as it needs them.
    check(filters > 0 && access == NC_INDEPENDENT && !own.is_inherited ? NC_EINVAL : NC_NOERR);
    if (std::exchange(own.access, access) != access && access == NC_INDEPENDENT && own.type != NC_NAT &&
        ordered_.has_collective_puts(own.number)) {
        ordered_.try_to_fence();
    }
}

/// Also leaves define mode, which is collective.
File::Variable& File::prepare(Request& request) {
    nc_type type = NC_NAT;
    if (is_published(request.group, request.variable)) {
        type = variable_at(request.group, request.variable).type;
    } else {
        check(nc_inq_vartype(request.group, request.variable, &type));
    }
    request.type = request.type == NC_NAT || request.type >= NC_FIRSTUSERTYPEID ? type : request.type;
    check((request.type == NC_CHAR) != (type == NC_CHAR) ? NC_ECHAR : NC_NOERR);
    if (is_defining()) {
        check(is_classic() ? NC_EINDEFINE : enddef());
    }
    return variable_at(request.group, request.variable);
}

int File::select(const Request& request, const Variable& variable, bool puts, StridedBox& cells) {
    const Shape& shape = variable.variable.shape;
    cells = {shape, shape, shape};
    for (std::size_t d = 0; d < shape.size(); ++d) {
        if (request.stride != nullptr && request.stride[d] <= 0) {
            return NC_ESTRIDE;
        }
        cells.start[d] = request.start[d];
        cells.count[d] = request.count[d];
        cells.stride[d] = request.stride != nullptr && request.count[d] > 1
                              ? static_cast<std::size_t>(request.stride[d])
                              : 1;
    }
    const bool is_empty = std::ranges::count(cells.count, 0) > 0;
    for (std::size_t d = 0; d < shape.size(); ++d) {
        const std::size_t length = d > 0 || !variable.unlimited ? shape[d]
                                   : puts                       ? INT64_MAX
                                                                : length_of(*variable.unlimited).value();
        if (cells.start[d] > length || (cells.start[d] == length && cells.count[d] > 0)) {
            return NC_EINVALCOORDS;
        }
        if (cells.count[d] > 0 && !(puts && is_empty) &&
            cells.count[d] - 1 > (length - 1 - cells.start[d]) / cells.stride[d]) {
            return NC_EEDGE;
        }
    }
    return request.type == NC_STRING ? NC_EBADTYPE : NC_NOERR;
}

int File::convert(const void* from, nc_type from_type, void* to, nc_type to_type, std::size_t count,
                  const Variable& variable) const {
    if (from_type < NC_STRING && to_type < NC_STRING && std::min(from_type, to_type) > NC_NAT &&
        convert_ordinary(from, type_from(from_type), to, type_from(to_type), count)) {
        return NC_NOERR;
    }
    int is_out_of_range = 0;
    check(nc4_convert_type(from, to, from_type, to_type, count, &is_out_of_range, variable.fill.data(),
                           is_classic() ? 1 : 0, 0, 0));
    const auto is_byte = [](nc_type type) { return type == NC_BYTE || type == NC_UBYTE; };
    return is_out_of_range == 0 || (is_classic() && is_byte(from_type) && is_byte(to_type)) ? NC_NOERR
                                                                                            : NC_ERANGE;
}

/// Collective.
void File::grow(Variable& variable, std::size_t rows) {
    if (Dimension& dimension = unlimited_.at(variable.unlimited.value()); rows > dimension.length) {
        try {
            ordered_.writer.value().append(dimension, ordered_.is_root() ? rows - dimension.length : 0);
        } catch (const Error& error) {
            error.code() == ErrorCode::invalid_argument ? throw Lack(error.what()) : throw;
        }
        ordered_.note_fence();
        dimension.length = rows;
    }
    variable.rows = rows;
}

// A rank with a bad argument still joins a collective call, where stock would leave the others waiting.
int File::put(Request request, const void* values) {
    Variable& variable = prepare(request);
    StridedBox cells;
    int status = select(request, variable, true, cells);
    const std::size_t count = status == NC_NOERR ? cells.count.cells() : 0;
    const std::size_t rows = variable.unlimited && count > 0 ? end_of(cells, 0) : 0;
    if (count > 0 && values == nullptr) {
        status = NC_EINVAL;
    } else if (count > 0 && request.type != variable.type) {
        converted_.resize(std::max(converted_.size(), count * size_of(variable.variable.type)));
        status = convert(values, request.type, converted_.data(), variable.type, count, variable);
        values = converted_.data();
    }
    if (variable.access == NC_COLLECTIVE) {
        const Note all = ordered_.meet(OrderedWriter::Call::put, {.rows = static_cast<std::int64_t>(rows)},
                                       variable.number);
        if (std::cmp_greater(all.rows, variable.rows)) {
            grow(variable, static_cast<std::size_t>(all.rows));
        }
        ordered_.put_together(variable, cells, count > 0 ? values : nullptr);
        ordered_.check_order();
    } else if (rows > variable.rows) {
        return NC_ECANTEXTEND;
    } else if (count > 0 && values != nullptr) {
        ordered_.put(variable, cells, values);
    }
    return status;
}

int File::get(Request request, void* values) {
    Variable& variable = prepare(request);
    StridedBox cells;
    const int status = select(request, variable, false, cells);
    const std::size_t count = status == NC_NOERR ? cells.count.cells() : 0;
    void* stored = count > 0 ? values : nullptr;
    if (stored != nullptr && request.type != variable.type) {
        converted_.resize(std::max(converted_.size(), count * size_of(variable.variable.type)));
        stored = converted_.data();
    }
    if (variable.access == NC_COLLECTIVE) {
        ordered_.prepare_gets(variable.number);
        if (stored != nullptr) {
            ordered_.read(variable, cells, stored);
        }
        ordered_.check_order();
    } else if (stored != nullptr) {
        ordered_.note_get(variable, cells);
        ordered_.read(variable, cells, stored);
    }
    if (count == 0 || values == nullptr) {
        return count == 0 ? status : NC_EINVAL;
    }
    return stored == values ? NC_NOERR
                            : convert(stored, variable.type, values, request.type, count, variable);
}

// Stock gives the fill value beyond a variable's own rows, even if it is not filled. And on several ranks it
// can write only to chunks that the file has, unless the variable has none at all.
std::vector<Box> File::holes_to_fill(const Variable& variable, const Definitions::Variable& defined,
                                     bool is_for_stock) const {
    Box cells = whole(variable.variable.shape);
    if (variable.unlimited) {
        cells.start[0] = is_for_stock ? 0 : variable.rows;
        cells.count[0] = unlimited_.at(*variable.unlimited).length - cells.start[0];
    }
    const bool is_needed = is_for_stock || (variable.unlimited && defined.has_no_fill != 0);
    if (!is_needed || cells.cells() == 0 || defined.chunks.empty()) {
        return {};
    }
    std::vector<Box> holes = ordered_.writer.value().missing(variable.variable, cells);
    if (!variable.unlimited) {
        std::erase(holes, cells);
    }
    return holes;
}

void File::close_writer(bool is_for_stock) {
    if (is_for_stock && ordered_.writer) {
        ordered_.fence();
    }
    try {
        for (std::size_t group = 0; ordered_.writer && group < published_.groups.size(); ++group) {
            for (std::size_t id = 0;
                 const Definitions::Variable& defined : published_.groups[group].variables) {
                const Variable& variable = variables_[group][id++];
                for (const Box& hole : holes_to_fill(variable, defined, is_for_stock)) {
                    ordered_.fill_share(variable.variable, hole, variable.fill.data());
                }
            }
        }
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): closing tells all ranks of it
    }
    ordered_.close_writer();
}

}  // namespace slabio::interpose::netcdf
