#pragma once

#include <mpi.h>

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include <slabio/batch.hpp>
#include <slabio/mistakes.hpp>
#include <slabio/operation.hpp>
#include <slabio/schema.hpp>
#include <slabio/settings.hpp>
#include <slabio/span.hpp>
#include <slabio/strings.hpp>

namespace slabio {

namespace detail {
struct Copying;
struct Lookup;
class Session;
}  // namespace detail

enum class Mode {
    create,      ///< replaces a file, but first moves an unfinished one aside to FILE.unfinished
    resume,      ///< goes on with a file and adds the variables that it lacks, or creates it if absent
    create_new,  ///< refuses an existing file
    append,      ///< like `resume`, but with any program's file, and it adds what that lacks of the schema
};

/// What a writer found at its path.
enum class Found {
    new_file,  ///< nothing that it goes on with: it created the file
    partial,   ///< an earlier run's file that lacks cells, or was never closed
    complete,  ///< one that was closed, and lacks none
};

struct WriterOptions {
    Mode mode = Mode::create;
    Settings settings{};                  ///< rank 0's count; the settings file and the environment win
    std::filesystem::path config_file{};  ///< read in place of the file that SLABIO_CONFIG names
    /// How long a destructor that runs during unwinding waits for the other ranks.
    std::chrono::milliseconds unwind_wait{10'000};
    /// Any text of up to 64 KiB that stands for the calculation, such as a hash of its input. It is stored
    /// with the file, and a resume with another one, or with none, is refused.
    std::string fingerprint{};
};

/// Cells that two ranks wrote with no collective call in between, so that either may have won.
struct Overlap {
    std::string variable{};
    Box box{};
    int rank = 0;
    int other_rank = 0;
    bool same_values = false;  ///< both wrote one box with the same values, which is harmless
};

/// What `Writer::close` found; the same on every rank.
struct CloseReport {
    bool complete = false;  ///< no cell of any variable is missing
    std::size_t overlap_count = 0;
    std::vector<Overlap> overlaps{};  ///< up to 100 of them, those with differing values first
};

/// Writes one file from all ranks of a communicator. Calls from several threads take turns.
class Writer {
public:
    /// Collective. Every rank passes the same path, mode, fingerprint and schema.
    Writer(MPI_Comm comm, const std::filesystem::path& path, const Schema& schema,
           const WriterOptions& options = {});
    /// Closes the file if need be, and prints errors rather than throwing them. Unlike `close`, it does not
    /// take the work for finished: it ends no step that lacks cells, and what was not put to a masked
    /// variable stays missing.
    ~Writer();
    Writer(Writer&& other) noexcept;
    Writer& operator=(Writer&& other) noexcept;
    Writer(const Writer&) = delete;
    Writer& operator=(const Writer&) = delete;

    /// Collective. Takes in the groups, dimensions and variables that the file lacks, and the attributes that
    /// have changed. They survive a crash with the next checkpoint. If the ranks' changes differ, or one
    /// cannot be made, every rank throws and nothing changes.
    void define(const Schema& schema);
    /// Collective. Sets an attribute of the file, a variable or a group, as `define` would.
    void attribute(const std::string& name, const AttributeValue& value);
    void attribute(const AnyVariable& variable, const std::string& name, const AttributeValue& value);
    void attribute(const Group& group, const std::string& name, const AttributeValue& value);
    /// All that the file holds, what earlier runs added included, with the dimensions' present lengths.
    [[nodiscard]] Schema schema() const;

    /// Throws unless the file has such a variable of `T`.
    template <Element T>
    [[nodiscard]] Variable<T> variable(const std::string& name) const {
        return {variable(name, type_of<T>)};
    }
    [[nodiscard]] AnyVariable variable(const std::string& name, Type type) const;
    /// Like `variable`, but values of `T` are converted as they are copied. Any type but the stored one is
    /// packed by `scale_factor` and `add_offset`, and unpacked by `get`. A NaN becomes the fill value. A put
    /// with a value out of range throws, and stores nothing.
    template <Element T>
    [[nodiscard]] Variable<T> variable_as(const std::string& name) const {
        return {variable_as(name, type_of<T>)};
    }
    [[nodiscard]] AnyVariable variable_as(const std::string& name, Type type) const;

    /// Collective. Announces this rank's boxes and gives back, whole and in order, those that the file lacks.
    std::vector<Box> plan(const AnyVariable& variable, const std::vector<Box>& boxes);

    /// Stores cells from a contiguous range or a view, in host or device memory, which is free again on
    /// return. It never waits long for another rank.
    template <Element T, ValuesOf<T> Values>
    void put(const Variable<T>& variable, const Box& box, const Values& values) {
        put(variable, Selection(box), values);
    }
    template <Element T, ValuesOf<T> Values>
    void put(const Variable<T>& variable, const Selection& selection, const Values& values) {
        put(static_cast<const AnyVariable&>(variable), selection, detail::view_of(values));
    }
    /// Stores a scalar, or the current step of a variable that has no other dimension.
    template <Element T>
    void put(const Variable<T>& variable, const std::type_identity_t<T>& value) {
        put(variable, Box{}, type_of<T>, &value, 1);
    }
    /// Stores `count` values whose type is known only at run time.
    void put(const AnyVariable& variable, const Box& box, Type type, const void* values, std::size_t count);
    void put(const AnyVariable& variable, const Selection& selection, const AnyView& values);

    /// Room in the writer's own buffer for the values of some cells, to be filled and handed to `put`. That
    /// saves their copy. Never communicates.
    template <Element T>
    [[nodiscard]] Span<T> span(const Variable<T>& variable, const Box& box) {
        return span(variable, Selection(box));
    }
    template <Element T>
    [[nodiscard]] Span<T> span(const Variable<T>& variable, const Selection& selection) {
        return Span<T>(span(static_cast<const AnyVariable&>(variable), selection));
    }
    [[nodiscard]] AnySpan span(const AnyVariable& variable, const Selection& selection);
    /// Takes a span back, and stores its values as a put of its cells would. A span that is refused as a bad
    /// argument keeps them.
    void put(AnySpan&& span);

    /// Collective. Stores the batch's pieces, in order; it may be empty. The values are free again on return.
    /// If a piece is bad on any rank, every rank throws and nothing is stored.
    void put_all(const Batch& batch);

    /// Collective, but only rank 0's arguments count. Stores strings in C order, as whole rows from `first`
    /// on, and defines their variable if the file lacks it. They survive a crash with the next checkpoint.
    void put_strings(const StringVariable& variable, const std::vector<std::string>& values,
                     std::size_t first = 0);

    /// Collective over `group`, which has some of the writer's ranks, or by default all. Combines their
    /// `values` as `slabio::reduce` does, and stores the result as a put of the group's rank 0 would. For
    /// each rank that has planned the box, it counts as that box's put. If an argument is bad on any of them,
    /// or differs between them, all of them throw.
    template <Element T, ValuesOf<T> Values, OperationOn<T> Op>
    void put_reduced(const Variable<T>& variable, const Box& box, const Values& values, Op&& op,
                     std::optional<MPI_Comm> group = {}) {
        put_reduced(static_cast<const AnyVariable&>(variable), box, detail::view_of(values),
                    detail::operation_on<T>(op), group);
    }
    void put_reduced(const AnyVariable& variable, const Box& box, const AnyView& values,
                     const AnyOperation& op, std::optional<MPI_Comm> group = {});

    /// The same on every rank.
    [[nodiscard]] Found found() const;

    // These do not communicate. They know what the file held when it was opened, this rank's puts, and other
    // ranks' puts from before the last collective call.

    /// The cells of `box` that are not written, as disjoint boxes. Boxes wholly outside a declared triangle
    /// are left out.
    [[nodiscard]] std::vector<Box> missing(const AnyVariable& variable, const Box& box) const;
    [[nodiscard]] std::vector<Box> missing(const AnyVariable& variable) const;
    [[nodiscard]] bool is_written(const AnyVariable& variable, const Box& box) const {
        return missing(variable, box).empty();
    }
    /// Reads written cells back into a contiguous range or a view. Throws if one of them is missing, unless
    /// that is to be the fill value.
    template <Element T, ValuesOf<T> Values>
    void get(const Variable<T>& variable, const Box& box, Values&& values, Missing missing = Missing::error) {
        get(variable, Selection(box), values, missing);
    }
    template <Element T, ValuesOf<T> Values>
    void get(const Variable<T>& variable, const Selection& selection, Values&& values,
             Missing missing = Missing::error) {
        static_assert(!Buffer<Values> || std::ranges::output_range<Values, T>,
                      "cannot read into const memory");
        get(static_cast<const AnyVariable&>(variable), selection, detail::view_of(values), missing);
    }
    void get(const AnyVariable& variable, const Selection& selection, const AnyView& values,
             Missing missing = Missing::error);
    /// `get` into a new vector.
    template <Element T>
    [[nodiscard]] std::vector<T> read(const Variable<T>& variable, const Box& box,
                                      Missing missing = Missing::error) {
        return read(variable, Selection(box), missing);
    }
    template <Element T>
    [[nodiscard]] std::vector<T> read(const Variable<T>& variable, const Selection& selection,
                                      Missing missing = Missing::error) {
        std::vector<T> values(checked_size(variable, selection));
        get(variable, selection, values, missing);
        return values;
    }

    /// Collective. Ends the current step, waits until that is durable, and adds a step, which becomes the
    /// current one. Returns its index.
    std::size_t next_step();
    /// Collective. Ends the current step, and returns without waiting for the disk. Once it is durable, a
    /// resume counts it, and other programs see it.
    void end_step();
    /// Collective. Cuts this step and all later ones off the file, so that `next_step` returns `step`.
    void rewind_to_step(std::size_t step);
    /// The number of steps so far, an earlier run's included. The last of them is the current one.
    [[nodiscard]] std::size_t steps() const;

    /// Collective. A growing dimension grows by the sum of all ranks' `mine`. Returns where this rank's rows
    /// start; they follow those of the lower ranks. For the unlimited dimension it is `next_step` for that
    /// many steps at once.
    std::size_t append(const Dimension& dimension, std::size_t mine);
    template <std::signed_integral Integer>
    std::size_t append(const Dimension& dimension, Integer mine) {
        return append(dimension, static_cast<std::size_t>(mine));  // All ranks refuse a negative one.
    }
    /// A dimension's present length.
    [[nodiscard]] std::size_t length(const Dimension& dimension) const;

    /// Collective. On return, all that any rank has put survives a crash, unless `sync.mode` is "off".
    void checkpoint();
    /// The same for this rank's puts alone. It is not collective, never waits for another rank's program, and
    /// ends no step.
    void save();
    /// Takes in what other ranks have sent, for a rank that waits for them by other means. Not calling it
    /// only slows their puts. Returns whether there was anything to do.
    bool progress();

    /// Collective. On return the file is durable and stands alone. A second call does nothing.
    CloseReport close();

    /// The variable's chunk shape in the file; empty if it is stored contiguously.
    [[nodiscard]] Shape chunks(const AnyVariable& variable) const;

    // These only shorten the compiler's message: see mistakes.hpp.
    template <Element T>
    void put(const Variable<T>&, const Box&, detail::WrongValuesFor<T>);
    template <Element T>
    void put(const Variable<T>&, const Selection&, detail::WrongValuesFor<T>);
    template <Element T>
    void get(const Variable<T>&, const Box&, detail::WrongValuesFor<T>);
    template <Element T>
    void get(const Variable<T>&, const Selection&, detail::WrongValuesFor<T>);
    template <Element T, class Op>
    void put_reduced(const Variable<T>&, const Box&, detail::WrongValuesFor<T>, Op&&,
                     std::optional<MPI_Comm> = {});

private:
    friend struct detail::Refusal;
    friend struct detail::Copying;
    friend struct detail::Lookup;

    explicit Writer(std::unique_ptr<detail::Session> session);

    [[nodiscard]] detail::Session& session() const;
    [[nodiscard]] std::size_t checked_size(const AnyVariable& variable, const Selection& selection) const;

    std::unique_ptr<detail::Session> session_;
};

}  // namespace slabio
