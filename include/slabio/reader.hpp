#pragma once

#include <mpi.h>

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <slabio/batch.hpp>
#include <slabio/mistakes.hpp>
#include <slabio/other_object.hpp>
#include <slabio/query.hpp>
#include <slabio/schema.hpp>
#include <slabio/settings.hpp>
#include <slabio/statistics.hpp>
#include <slabio/strings.hpp>

namespace slabio {

namespace detail {
struct ReaderAccess;
class Source;
}  // namespace detail

enum class FileState {
    complete,  ///< closed with no cell missing
    partial,   ///< closed with cells missing
    open,      ///< its writer is still running, or died
    foreign,   ///< written or changed by another program: every cell that it has counts as written
};

struct FileInfo {
    Format format =
        Format::netcdf4;  ///< `cdf5` stands for all classic formats, and `netcdf4` for both models
    FileState state = FileState::foreign;
    std::string problem{};                  ///< why the file's records cannot be used, if they cannot
    std::vector<std::string> unreadable{};  ///< what it holds beyond the schema and strings, by name
    std::vector<std::string> unlimited{};   ///< dimensions that can grow; the schema has their present length
    std::size_t steps = 0;  ///< of the unlimited dimension; any beyond them were revoked, or have not ended
    std::string fingerprint{};  ///< as its writer gave it
    /// What has made cells missing that may have been written: the file is cut short, or frames of its
    /// journal are torn.
    std::vector<std::string> damage{};
    std::vector<OtherObject> others{};
};

/// Reads a NetCDF or HDF5 file, whoever wrote it. Only the constructor, `refresh` and `get_all` communicate.
class Reader {
public:
    /// Collective.
    Reader(MPI_Comm comm, const std::filesystem::path& path);
    /// For this process alone. It makes no call of MPI, which need not be running.
    explicit Reader(const std::filesystem::path& path);
    ~Reader();
    Reader(Reader&& other) noexcept;
    Reader& operator=(Reader&& other) noexcept;
    Reader(const Reader&) = delete;
    Reader& operator=(const Reader&) = delete;

    /// Collective. Catches up with a running job: from here on the reader knows the steps and cells that have
    /// been checkpointed by now. Variables stay valid, but what `schema` and `info` returned does not. If it
    /// throws, the reader is as before.
    void refresh();

    [[nodiscard]] const Schema& schema() const;
    [[nodiscard]] const FileInfo& info() const;

    /// Throws unless the file has such a variable of `T`. A complex variable can also be had as its real
    /// type, with one more dimension of 2.
    template <Element T>
    [[nodiscard]] Variable<T> variable(const std::string& name) const {
        return {variable(name, type_of<T>)};
    }
    [[nodiscard]] AnyVariable variable(const std::string& name, Type type) const;

    /// Like `variable`, but its values are converted to `T` when read, and a get throws if one is out of
    /// range. If the variable is packed, any type but the stored one gets them unpacked, and masked ones as
    /// NaN.
    template <Element T>
    [[nodiscard]] Variable<T> variable_as(const std::string& name) const {
        return {variable_as(name, type_of<T>)};
    }
    [[nodiscard]] AnyVariable variable_as(const std::string& name, Type type) const;

    /// The box of the whole variable, in all steps that are not revoked.
    [[nodiscard]] Box all_of(const AnyVariable& variable) const;

    /// Reads cells into a contiguous range or a view. Throws if one of them is missing, unless that is to be
    /// the fill value.
    template <Element T, ValuesOf<T> Values>
    void get(const Variable<T>& variable, const Box& box, Values&& values,
             Missing missing = Missing::error) const {
        get(variable, Selection(box), values, missing);
    }
    template <Element T, ValuesOf<T> Values>
    void get(const Variable<T>& variable, const Selection& selection, Values&& values,
             Missing missing = Missing::error) const {
        static_assert(!Buffer<Values> || std::ranges::output_range<Values, T>,
                      "cannot read into const memory");
        get(static_cast<const AnyVariable&>(variable), selection, detail::view_of(values), missing);
    }
    void get(const AnyVariable& variable, const Selection& selection, const AnyView& values,
             Missing missing = Missing::error) const;
    void get(const AnyVariable& variable, const Box& box, Type type, void* values, std::size_t count) const;

    /// Collective. Reads the batch's pieces; it may be empty. `step` is for those that name none.
    /// If a piece is bad or missing on any rank, every rank throws.
    void get_all(const Batch& batch, std::optional<std::size_t> step = {},
                 Missing missing = Missing::error) const;
    void get_all(const Batch& batch, Missing missing) const { get_all(batch, std::nullopt, missing); }

    /// `get` into a new vector.
    template <Element T>
    [[nodiscard]] std::vector<T> read(const Variable<T>& variable, const Box& box,
                                      Missing missing = Missing::error) const {
        return read(variable, Selection(box), missing);
    }
    template <Element T>
    [[nodiscard]] std::vector<T> read(const Variable<T>& variable, const Selection& selection,
                                      Missing missing = Missing::error) const {
        std::vector<T> values(checked_size(variable, selection));
        get(variable, selection, values, missing);
        return values;
    }
    /// The whole variable, in all steps that are not revoked.
    template <Element T>
    [[nodiscard]] std::vector<T> read(const Variable<T>& variable, Missing missing = Missing::error) const {
        return read(variable, all_of(variable), missing);
    }

    /// The file's variables of strings, in all steps that are not revoked.
    [[nodiscard]] const std::vector<StringVariable>& string_variables() const;
    /// All values of one of those in C order, where those that nobody wrote are empty. Or of a variable of
    /// `char`, whose last dimension is then the strings' length.
    [[nodiscard]] std::vector<std::string> strings(const std::string& variable) const;

    /// The cells of `box` that were written, as disjoint boxes.
    [[nodiscard]] std::vector<Box> written(const AnyVariable& variable, const Box& box) const;
    /// The cells of `box` that were not, as disjoint boxes. Boxes wholly outside a declared triangle are left
    /// out.
    [[nodiscard]] std::vector<Box> missing(const AnyVariable& variable, const Box& box) const;
    /// Of the whole variable, in all steps that are not revoked.
    [[nodiscard]] std::vector<Box> missing(const AnyVariable& variable) const {
        return missing(variable, all_of(variable));
    }
    [[nodiscard]] bool is_written(const AnyVariable& variable, const Box& box) const {
        return missing(variable, box).empty();
    }
    /// From 0 to 1. Cells outside a declared triangle do not count.
    [[nodiscard]] double written_fraction(const AnyVariable& variable) const;

    // These four are as stored with the file: no data is read, but for one tiny step of a long series.

    /// Of the written cells.
    [[nodiscard]] Statistics stats(const AnyVariable& variable) const;
    /// Of those in one step.
    [[nodiscard]] Statistics stats(const AnyVariable& variable, std::size_t step) const;
    /// Of each block, or each that has cells in a step, in the order of their boxes' first cells.
    [[nodiscard]] std::vector<BlockStatistics> block_stats(const AnyVariable& variable,
                                                           std::optional<std::size_t> step = {}) const;
    /// The same in any order, without a list of them.
    void for_each_block(const AnyVariable& variable, std::optional<std::size_t> step,
                        const std::function<void(const BlockStatistics&)>& visit) const;

    /// The written cells whose values lie in a range. It reads only the blocks whose statistics allow a
    /// match, and those that have none.
    [[nodiscard]] FindResult find(const AnyVariable& variable, const ValueRange& range) const;
    /// The same, but each match goes to `visit`, in order, and not into the result.
    FindResult find(const AnyVariable& variable, const ValueRange& range,
                    const std::function<void(const Match&)>& visit) const;

    /// The variable's chunk shape in the file; empty if it is stored contiguously.
    [[nodiscard]] Shape chunks(const AnyVariable& variable) const;
    /// The filters that the variable's chunks pass through, such as "shuffle, deflate"; empty if none.
    [[nodiscard]] std::string compression(const AnyVariable& variable) const;

    // These only shorten the compiler's message: see mistakes.hpp.
    template <Element T>
    void get(const Variable<T>&, const Box&, detail::WrongValuesFor<T>) const;
    template <Element T>
    void get(const Variable<T>&, const Selection&, detail::WrongValuesFor<T>) const;

private:
    friend struct detail::ReaderAccess;
    friend struct detail::Refusal;

    [[nodiscard]] detail::Source& source() const;
    [[nodiscard]] std::size_t checked_size(const AnyVariable& variable, const Selection& selection) const;

    std::unique_ptr<detail::Source> source_;
};

}  // namespace slabio
