#include <fmt/format.h>

#include <csignal>
#include <fstream>
#include <numeric>
#include <thread>

#include "random/chance.hpp"
#include "random/trial.hpp"
#include "random/values.hpp"
#include "support/drawn.hpp"

namespace slabio::test {
namespace {

Schema schema_of(const Design& design, std::size_t fields) {
    Schema schema;
    for (const Field& field : std::span(design.fields).first(fields)) {
        std::vector<Dimension> dimensions;
        if (const char* name = axis_names.at(field.axis);
            const Dimension* known = schema.find_dimension(name)) {
            dimensions.push_back(*known);
        } else if (field.axis != fixed_axis) {
            dimensions.push_back(field.axis == step_axis ? schema.unlimited_dimension(name)
                                                         : schema.growing_dimension(name));
        }
        for (const std::size_t length : field.inner) {
            dimensions.push_back(
                schema.dimension(fmt::format("{}_{}", field.name, dimensions.size()), length));
        }
        VariableOptions options{.chunks = field.chunks.empty() ? ChunkSize() : field.chunks,
                                .masked = field.masked};
        if (field.has_fill) {
            options.fill_value = real_of(field.type, fill_code);
        }
        const AnyVariable variable = schema.variable(field.name, field.type, dimensions, options);
        if (field.packed) {
            schema.attribute(variable, "scale_factor", scale_factor);
            schema.attribute(variable, "add_offset", add_offset);
        }
    }
    return schema;
}

Shape without_step(const Shape& shape) {
    return std::vector(shape.begin() + 1, shape.end());
}

std::size_t size_of(const Piece& piece) {
    std::size_t size = piece.map ? 0 : piece.box.cells();
    for (std::size_t i = 0; piece.map && i < piece.map->size(); ++i) {
        size += (*piece.map)[i].length;
    }
    return size;
}

/// A piece's values in the program's memory, which is spoilt and freed when this ends.
template <class T>
class Values {
public:
    explicit Values(const Piece& piece) : size_(size_of(piece)) {
        Chance chance(piece.id);
        if (size_ < (chance.one_in(8) ? 300'000 : 20'000) && chance.one_in(2)) {
            scattered_.emplace(chance, size_, true);
        } else {
            plain_.resize(size_);
        }
    }
    Values(const Values&) = delete;
    Values& operator=(const Values&) = delete;
    ~Values() {
        for (std::size_t i = 0; i < size_; i += 61) {
            *reinterpret_cast<volatile char*>(&(*this)[i]) = 'x';
        }
    }

    T& operator[](std::size_t i) { return scattered_ ? (*scattered_)[i] : plain_[i]; }
    View<T> view() { return scattered_ ? scattered_->view() : View<T>(plain_); }

private:
    std::size_t size_;
    std::vector<T> plain_;
    std::optional<DrawnView<T>> scattered_;
};

class Performer {
public:
    explicit Performer(const Trial& trial) : trial_(trial), model_(trial.design, trial.start) {
        int rank = 0;
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        rank_ = static_cast<std::size_t>(rank);
        MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed_);
        MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &alternate_);
    }

    void run() {
        const Program& program = trial_.program;
        std::ofstream progress(trial_.progress_file(rank_));
        for (std::size_t i = 0; i < program.calls.size(); ++i) {
            if (i == program.fatal_call && rank_ == program.victim) {
                start_dying();
            }
            progress << i << std::endl;
            try {
                make(program.calls[i]);
                model_.apply(program.calls[i]);
                check_answers(program.calls[i]);
            } catch (const std::exception& error) {
                // Unwinding would have the writer wait for the other ranks.
                trial_.fail(fmt::format("call {} on rank {}: {}", i, rank_, error.what()));
            }
        }
        progress << program.calls.size() << std::endl;
        if (killer_.joinable()) {
            killer_.join();
        }
        read_together();
    }

private:
    [[nodiscard]] const Field& field_of(const Piece& piece) const {
        return trial_.design.fields[piece.field];
    }

    [[nodiscard]] bool takes_part(const Piece& piece) const {
        return std::ranges::count(piece.callers(trial_.job.ranks), rank_) > 0;
    }

    void start_dying() {
        killer_ = std::thread([delay = trial_.program.delay] {
            std::this_thread::sleep_for(std::chrono::microseconds(delay));
            static_cast<void>(std::raise(SIGKILL));
        });
        if (trial_.program.waits_to_die) {
            killer_.join();
        }
    }

    Selection selection_of(const Piece& piece) {
        const auto named = [&](const Shape& shape) {
            return piece.step == Piece::Step::in_box ? shape : without_step(shape);
        };
        Selection selection(Box{});
        if (piece.map) {
            const IndexMap map = piece.keeps_map
                                     ? maps_.try_emplace(piece.map.get(), *piece.map).first->second
                                     : IndexMap(*piece.map);
            selection.map = map.analysis();
        } else {
            selection.box = {named(piece.box.start), named(piece.box.count)};
        }
        if (!piece.stride.empty()) {
            selection.stride = named(piece.stride);
        }
        if (piece.step == Piece::Step::by_at_step) {
            selection.step = piece.box.start[0];
        }
        return selection;
    }

    /// Calls `use(variable)` with the variable for the type of the piece's values.
    template <class Use>
    void with_variable(const Piece& piece, Use use) {
        const Field& field = field_of(piece);
        with_type(piece.is_converted ? Type::float64 : field.type, [&]<class T>(T) {
            use(piece.is_converted ? writer_->variable_as<T>(field.name) : writer_->variable<T>(field.name));
        });
    }

    /// In a reduction, each member has some of the values, and zeros for the rest.
    template <class T, class Memory>
    void compute(const Piece& piece, Memory& memory) const {
        const Field& field = field_of(piece);
        const std::vector<std::size_t> callers = piece.callers(trial_.job.ranks);
        std::size_t i = 0;
        for_each_cell(field, piece, [&](std::size_t cell) {
            T value = value_of<T>(piece.code_at(cell));
            if constexpr (std::same_as<T, double>) {
                value = real_of(field.type, piece.code_at(cell));
                value = field.packed ? value * scale_factor + add_offset : value;
            }
            memory[i++] = !piece.is_reduced || callers[cell % callers.size()] == rank_ ? value : T();
        });
    }

    template <class T>
    void put(Call::Kind kind, const Variable<T>& variable, const Piece& piece) {
        if (kind == Call::Kind::span) {
            Span<T> span = writer_->span(variable, selection_of(piece));
            compute<T>(piece, span);
            spans_[piece.id] = std::move(span);
            return;
        }
        const auto values = std::make_shared<Values<T>>(piece);
        compute<T>(piece, *values);
        if (kind == Call::Kind::put) {
            writer_->put(variable, selection_of(piece), values->view());
        } else if (kind == Call::Kind::put_all) {
            batch_.add(variable, selection_of(piece), values->view());
            batch_memory_.push_back(values);
        } else {
            const std::array<std::optional<MPI_Comm>, 3> groups{std::nullopt, reversed_, alternate_};
            writer_->put_reduced(variable, selection_of(piece).box, values->view(), std::plus<>{},
                                 groups.at(static_cast<std::size_t>(piece.group)));
        }
    }

    template <class T>
    void compare(const Piece& piece, Values<T>& values) const {
        const std::vector<Code>& cells = model_.contents().arrays[piece.field].cells;
        std::size_t i = 0;
        for_each_cell(field_of(piece), piece, [&](std::size_t cell) {
            if (const T& value = values[i++]; cell != no_cell && value != value_of<T>(cells[cell])) {
                require(false,
                        fmt::format("cell {} of {} reads as {}, and should be {}", cell, field_of(piece).name,
                                    name_of(code_of(value)), name_of(cells[cell])));
            }
        });
    }

    void get(const Piece& piece) {
        with_type(field_of(piece).type, [&]<class T>(T) {
            const auto variable = writer_->variable<T>(field_of(piece).name);
            const bool lacks_cells = model_.lacks_cells_of(piece);
            if (!piece.map && piece.stride.empty()) {
                require(writer_->is_written(variable, piece.box) != lacks_cells, "is_written is wrong");
            }
            Values<T> values(piece);
            try {
                writer_->get(variable, selection_of(piece), values.view());
            } catch (const Error& error) {
                require(lacks_cells && error.code() == ErrorCode::missing_data, error.what());
                return;
            }
            require(!lacks_cells, "get gives values for cells that are missing");
            compare(piece, values);
        });
    }

    void plan(const Call& call) {
        std::vector<Box> mine;
        std::vector<Box> lacking;
        for (const Piece& piece : call.pieces) {
            if (takes_part(piece)) {
                mine.push_back(piece.box);
                lacking.insert(lacking.end(), model_.lacks_cells_of(piece) ? 1 : 0, piece.box);
            }
        }
        const Field& field = trial_.design.fields[call.number];
        require(writer_->plan(writer_->variable(field.name, field.type), mine) == lacking,
                "plan gives other boxes than those that lack cells");
    }

    void append(const Call& call) {
        const std::size_t first = writer_->append({axis_names.at(call.number)}, call.shares[rank_]);
        const auto before = std::span(call.shares).first(rank_);
        require(first == std::reduce(before.begin(), before.end(),
                                     model_.contents().growth.lengths.at(call.number)),
                "append gives the wrong first row");
    }

    void make_own(Call::Kind kind, const Piece& piece) {
        if (kind == Call::Kind::get) {
            get(piece);
        } else if (kind == Call::Kind::put_span) {
            writer_->put(std::move(spans_.extract(piece.id).mapped()));
        } else if (kind == Call::Kind::drop_span) {
            spans_.erase(piece.id);
        } else {
            with_variable(piece, [&](const auto& variable) { put(kind, variable, piece); });
        }
    }

    void make(const Call& call) {
        const Program& program = trial_.program;
        for (const Piece& piece : call.pieces) {
            if (call.kind != Call::Kind::plan && takes_part(piece) && model_.is_due(piece)) {
                make_own(call.kind, piece);
            }
        }
        switch (call.kind) {
            case Call::Kind::open:
                writer_.emplace(MPI_COMM_WORLD, trial_.path, schema_of(trial_.design, program.schema_fields),
                                WriterOptions{.mode = program.mode, .settings = program.settings});
                return take_up_steps();
            case Call::Kind::put_all:
                writer_->put_all(std::exchange(batch_, {}));
                return batch_memory_.clear();
            case Call::Kind::plan:
                return plan(call);
            case Call::Kind::barrier:
                MPI_Barrier(MPI_COMM_WORLD);
                return;
            case Call::Kind::checkpoint:
                return writer_->checkpoint();
            case Call::Kind::next_step:
                return require(writer_->next_step() == model_.contents().growth.lengths[step_axis],
                               "next_step gives the wrong step");
            case Call::Kind::append:
                return append(call);
            case Call::Kind::rewind_to_step:
                return writer_->rewind_to_step(call.number);
            case Call::Kind::define:
                return writer_->define(schema_of(trial_.design, call.number));
            case Call::Kind::attribute:
                return writer_->attribute("label", static_cast<int>(call.number));
            case Call::Kind::close:
                report_ = writer_->close();
                return;
            case Call::Kind::destroy:
                return writer_.reset();
            default:
                return;
        }
    }

    void take_up_steps() {
        const std::size_t ended = writer_->steps();
        const std::size_t seen = model_.contents().growth.lengths[step_axis];
        if (ended < seen) {
            if (rank_ == 0) {
                std::ofstream(trial_.ended_file()) << ended;
            }
            while (writer_->next_step() + 1 < seen) {
            }
            writer_->checkpoint();
            model_.take_up_steps(ended);
        }
    }

    /// Those that the model can tell only after the call.
    void check_answers(const Call& call) const {
        const Contents& contents = model_.contents();
        if (call.kind == Call::Kind::open) {
            require((writer_->found() == Found::new_file) == (trial_.start.growth.fields == 0) &&
                        (writer_->found() != Found::complete || !contents.lacks_cells()),
                    "found() is wrong");
            require(writer_->schema().variables().size() == contents.growth.fields,
                    "the writer has other variables than the reader had");
            for (const Axis axis : {step_axis, row_axis, other_row_axis}) {
                require(!trial_.design.has(axis, contents.growth.fields) ||
                            writer_->length({axis_names.at(axis)}) == contents.growth.lengths.at(axis),
                        fmt::format("the writer has another length of {} than the reader had",
                                    axis_names.at(axis)));
            }
        } else if (call.kind == Call::Kind::close) {
            require(report_.overlap_count == 0, "close reports a race");
            require(report_.complete != contents.lacks_cells(),
                    fmt::format("close reports complete = {}", report_.complete));
        }
    }

    /// The pieces that the run has put, each read by another rank, in one `get_all`.
    void read_together() {
        const Reader reader(MPI_COMM_WORLD, trial_.path);
        const std::size_t steps = model_.contents().growth.lengths[step_axis];
        Batch batch;
        std::vector<std::function<void()>> comparisons;
        for (const Call& call : trial_.program.calls) {
            for (Piece piece : call.pieces) {
                const Field& field = field_of(piece);
                const std::size_t stride = piece.stride.empty() ? 1 : piece.stride[0];
                const bool is_revoked = field.axis == step_axis &&
                                        piece.box.start[0] + (piece.box.count[0] - 1) * stride >= steps;
                if (piece.id % 7 != rank_ || is_revoked || model_.lacks_cells_of(piece)) {
                    continue;
                }
                piece.step = piece.step == Piece::Step::current || (piece.map && field.axis == step_axis)
                                 ? Piece::Step::by_at_step
                                 : piece.step;
                with_type(field.type, [&]<class T>(T) {
                    const auto values = std::make_shared<Values<T>>(piece);
                    batch.add(reader.variable<T>(field.name), selection_of(piece), values->view());
                    comparisons.emplace_back([this, piece, values] { compare(piece, *values); });
                });
            }
        }
        reader.get_all(batch);
        for (const auto& comparison : comparisons) {
            comparison();
        }
    }

    const Trial& trial_;
    Model model_;
    std::size_t rank_ = 0;
    MPI_Comm reversed_ = MPI_COMM_NULL;
    MPI_Comm alternate_ = MPI_COMM_NULL;
    std::optional<Writer> writer_;
    CloseReport report_;
    std::map<const std::vector<Run>*, IndexMap> maps_;
    std::map<std::size_t, AnySpan> spans_;
    Batch batch_;
    std::vector<std::shared_ptr<void>> batch_memory_;
    std::thread killer_;
};

}  // namespace

void perform(const Trial& trial) {
    Performer(trial).run();
}

}  // namespace slabio::test
