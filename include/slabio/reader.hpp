#pragma once

#include <mpi.h>

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include <slabio/schema.hpp>
#include <slabio/settings.hpp>
#include <slabio/statistics.hpp>

namespace slabio {

enum class FileState {
    complete,  ///< closed with no cell missing
    partial,   ///< closed with cells missing
    open,      ///< its writer is still running, or died
    foreign,   ///< written by another program: every cell counts as written
};

struct FileInfo {
    Format format = Format::netcdf4;  ///< `cdf5` stands for the older classic formats too
    FileState state = FileState::foreign;
    std::string problem{};                  ///< why the file's records cannot be used, if they cannot
    std::vector<std::string> unreadable{};  ///< what the file holds beyond `Reader::schema`, by name
    std::vector<std::string> unlimited{};   ///< dimensions that can grow; the schema has their present length
};

/// Reads a NetCDF or HDF5 file, whoever wrote it. Only the constructor communicates.
class Reader {
public:
    /// Collective.
    Reader(MPI_Comm comm, const std::filesystem::path& path);
    ~Reader();
    Reader(Reader&& other) noexcept;
    Reader& operator=(Reader&& other) noexcept;
    Reader(const Reader&) = delete;
    Reader& operator=(const Reader&) = delete;

    [[nodiscard]] const Schema& schema() const;
    [[nodiscard]] const FileInfo& info() const;

    /// Throws unless the file has such a variable of `T`. A complex variable can also be had as its real
    /// type, with one more dimension of 2.
    template <Element T>
    [[nodiscard]] Variable<T> variable(const std::string& name) const {
        return {variable(name, type_of<T>)};
    }
    [[nodiscard]] AnyVariable variable(const std::string& name, Type type) const;

    /// Reads a box into `values`, in C order. Throws if a cell of it is missing.
    template <Element T, BufferOf<T> Values>
    void get(const Variable<T>& variable, const Box& box, Values&& values) const {
        get(variable, box, type_of<T>, std::ranges::data(values), std::ranges::size(values));
    }
    void get(const AnyVariable& variable, const Box& box, Type type, void* values, std::size_t count) const;

    /// `get` into a new vector.
    template <Element T>
    [[nodiscard]] std::vector<T> read(const Variable<T>& variable, const Box& box) const {
        std::vector<T> values(checked_cells(variable, box));
        get(variable, box, values);
        return values;
    }
    template <Element T>
    [[nodiscard]] std::vector<T> read(const Variable<T>& variable) const {
        return read(variable, whole(variable.shape));
    }

    /// The cells of `box` that were written, as disjoint boxes.
    [[nodiscard]] std::vector<Box> written(const AnyVariable& variable, const Box& box) const;
    /// From 0 to 1. Cells outside a declared triangle do not count.
    [[nodiscard]] double written_fraction(const AnyVariable& variable) const;
    /// Of the written cells, as stored with the file: no data is read.
    [[nodiscard]] Statistics stats(const AnyVariable& variable) const;
    /// The variable's chunk shape in the file; empty if it is stored contiguously.
    [[nodiscard]] Shape chunks(const AnyVariable& variable) const;

private:
    class State;

    [[nodiscard]] State& state() const;
    [[nodiscard]] std::size_t checked_cells(const AnyVariable& variable, const Box& box) const;

    std::unique_ptr<State> state_;
};

}  // namespace slabio
