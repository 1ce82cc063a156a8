#include "random/model.hpp"

#include <algorithm>
#include <fstream>
#include <numeric>

namespace slabio::test {

bool Contents::lacks_cells() const {
    return std::ranges::any_of(
        arrays, [](const Array& array) { return std::ranges::count(array.cells, missing_code) > 0; });
}

void Contents::save(const std::filesystem::path& path) const {
    std::ofstream file(path, std::ios::binary);
    file.exceptions(std::ios::failbit | std::ios::badbit);
    const auto write = [&](const auto* items, std::size_t count) {
        file.write(reinterpret_cast<const char*>(items),
                   static_cast<std::streamsize>(count * sizeof(*items)));
    };
    write(&growth, 1);
    for (const Array& array : arrays) {
        const std::size_t size = array.cells.size();
        write(&size, 1);
        write(array.cells.data(), size);
        write(&array.is_overwritten, 1);
    }
}

Contents Contents::load(const std::filesystem::path& path) {
    Contents contents;
    std::ifstream file(path, std::ios::binary);
    const auto read = [&](auto* items, std::size_t count) {
        file.read(reinterpret_cast<char*>(items), static_cast<std::streamsize>(count * sizeof(*items)));
    };
    read(&contents.growth, 1);
    contents.arrays.resize(contents.growth.fields);
    for (Array& array : contents.arrays) {
        std::size_t size = 0;
        read(&size, 1);
        array.cells.resize(size);
        read(array.cells.data(), size);
        read(&array.is_overwritten, 1);
    }
    return contents;
}

Model::Model(const Design& design, Contents start) : design_(design), contents_(std::move(start)) {}

bool Model::lacks_cells_of(const Piece& piece) const {
    const std::vector<Code>& cells = contents_.arrays[piece.field].cells;
    bool lacks = false;
    for_each_cell(design_.fields[piece.field], piece, [&](std::size_t cell) {
        lacks = lacks || (cell != no_cell && cells[cell] == missing_code);
    });
    return lacks;
}

void Model::apply(const Call& call) {
    using enum Call::Kind;
    switch (call.kind) {
        case open:
            return add_fields(std::max(contents_.growth.fields, design_.first_fields));
        case define:
            return add_fields(call.number);
        case attribute:
            contents_.growth.label = call.number;
            return;
        case plan:
            for (const Piece& piece : call.pieces) {
                if (lacks_cells_of(piece)) {
                    planned_[piece.id] = piece;
                }
            }
            return;
        case put:
        case put_reduced:
        case put_span:
        case put_all:
            for (const Piece& piece : call.pieces) {
                store(piece);
            }
            return;
        case next_step:
            return grow(step_axis, 1);
        case append:
            return grow(static_cast<Axis>(call.number), std::reduce(call.shares.begin(), call.shares.end()));
        case rewind_to_step:
            return rewind(call.number);
        case close:
            for (std::size_t field = 0; field < contents_.arrays.size(); ++field) {
                fill_holes(field);
            }
            return;
        default:
            return;
    }
}

void Model::take_up_steps(std::size_t first) {
    for (std::size_t step = first; step < contents_.growth.lengths[step_axis]; ++step) {
        for (std::size_t number = 0; number < contents_.arrays.size(); ++number) {
            if (design_.fields[number].axis == step_axis) {
                fill_holes(number);
                own_rows_[number].resize(contents_.growth.lengths[step_axis]);
                own_rows_[number][step] = true;
            }
        }
    }
}

void Model::set(std::size_t field, std::size_t cell, Code code) {
    if (on_change) {
        on_change(field, cell, code);
    }
    Contents::Array& array = contents_.arrays[field];
    array.is_overwritten = array.is_overwritten || array.cells[cell] != missing_code;
    array.cells[cell] = code;
}

/// A planned one stores only the cells that are missing.
void Model::store(const Piece& piece) {
    if (!is_due(piece)) {
        return;
    }
    planned_.erase(piece.id);
    const Field& field = design_.fields[piece.field];
    const std::vector<Code>& cells = contents_.arrays[piece.field].cells;
    std::vector<bool>& own_rows = own_rows_[piece.field];
    const std::size_t row_cells = field.inner.cells();
    own_rows.resize(cells.size() / row_cells);
    for_each_cell(field, piece, [&](std::size_t cell) {
        if (cell != no_cell && (!piece.is_planned || cells[cell] == missing_code)) {
            set(piece.field, cell, piece.code_at(cell));
            if (field.masked) {
                own_rows[cell / row_cells] = true;
            }
        }
    });
}

void Model::add_fields(std::size_t fields) {
    Growth& growth = contents_.growth;
    for (; growth.fields < fields; ++growth.fields) {
        const Field& field = design_.fields[growth.fields];
        contents_.arrays.push_back({std::vector(growth.shape_of(field).cells(), missing_code)});
        own_rows_[growth.fields].assign(growth.lengths.at(field.axis), true);
    }
}

void Model::grow(Axis axis, std::size_t added) {
    std::size_t& length = contents_.growth.lengths.at(axis);
    for (std::size_t number = 0; number < contents_.arrays.size() && added > 0; ++number) {
        if (const Field& field = design_.fields[number]; field.axis == axis) {
            if (axis == step_axis) {
                fill_holes(number);
            }
            contents_.arrays[number].cells.resize((length + added) * field.inner.cells(), missing_code);
            own_rows_[number].resize(length);
            own_rows_[number].resize(length + added, true);
        }
    }
    length += added;
}

void Model::rewind(std::size_t step) {
    for (std::size_t number = 0; number < contents_.arrays.size(); ++number) {
        if (const Field& field = design_.fields[number]; field.axis == step_axis) {
            std::vector<Code>& cells = contents_.arrays[number].cells;
            for (std::size_t cell = step * field.inner.cells(); cell < cells.size(); ++cell) {
                set(number, cell, missing_code);
            }
            cells.resize(step * field.inner.cells());
        }
    }
    contents_.growth.lengths[step_axis] = step;
}

/// A box that is planned is no hole.
void Model::fill_holes(std::size_t number) {
    const Field& field = design_.fields[number];
    if (!field.masked) {
        return;
    }
    const std::vector<Code>& cells = contents_.arrays[number].cells;
    std::vector<bool> is_planned(cells.size());
    for (const auto& [id, piece] : planned_) {
        if (piece.field == number) {
            for_each_cell(field, piece, [&](std::size_t cell) { is_planned[cell] = true; });
        }
    }
    const std::size_t row_cells = field.inner.cells();
    std::vector<bool>& own_rows = own_rows_[number];
    own_rows.resize(cells.size() / row_cells);
    for (std::size_t cell = 0; cell < cells.size(); ++cell) {
        if (cells[cell] == missing_code && !is_planned[cell] &&
            (field.axis == fixed_axis || own_rows[cell / row_cells])) {
            set(number, cell, fill_code);
        }
    }
}

}  // namespace slabio::test
