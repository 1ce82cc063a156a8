#include "support/campaign.hpp"

#include <algorithm>
#include <filesystem>
#include <stdexcept>

#include "support/plain_array.hpp"

namespace slabio::test {
namespace {

constexpr std::size_t scheduled_checkpoints = 3;

/// The chunks are so many that HDF5's indexes of them split, and the attributes so many that one more, at
/// close, changes how they are stored.
struct Model {
    /// A variable of whole pages is there for the transport that treats those differently.
    explicit Model(bool has_pages = false) {
        const auto n = schema.dimension("n", 36);
        const auto m = schema.dimension("m", 12);
        matrix = schema.variable<double>("matrix", {n, n}, {.chunks = 4});
        field = schema.variable<float>("field", {schema.unlimited_dimension("time"), m, m},
                                       {.chunks = Shape(1, 2, 4)});
        state = schema.variable<int>("state", {m}, {.fill_value = -1});
        for (char name = 'a'; name < 'h'; ++name) {
            schema.attribute(matrix, std::string(1, name), "text");
        }
        if (has_pages) {
            pages = schema.variable<double>("pages", {schema.dimension("p", 1500)});
        }
    }

    Schema schema;
    Variable<double> matrix;
    Variable<float> field;
    Variable<int> state;
    std::optional<Variable<double>> pages;
};

const Shape field_shape{Campaign::all_steps, 12, 12};

class Runner {
public:
    explicit Runner(const Campaign& campaign)
        : campaign_(campaign),
          model_(campaign.settings.write.transport == Transport::direct),
          dice_(campaign.seed) {
        MPI_Comm_rank(campaign.comm, &rank_);
        MPI_Comm_size(campaign.comm, &ranks_);
    }

    [[nodiscard]] Writer open() const {
        WriterOptions options{
            .mode = campaign_.mode, .settings = campaign_.settings, .fingerprint = "campaign"};
        options.settings.sync.checkpoints = scheduled_checkpoints;
        options.settings.write.buffer = 1U << 20U;
        return {campaign_.comm, campaign_.path, model_.schema, options};
    }

    void write(Writer& writer) {
        write_matrix(writer);
        for (std::size_t step = 0; step < campaign_.steps; ++step) {
            if (step == writer.steps()) {
                writer.next_step();
                promise_steps(campaign_.settings.sync.background == Background::on ? 0 : step);
            }
            write_step(writer, step);
        }
    }

    void promise_steps(std::size_t steps) const {
        if (steps > 0) {
            campaign_.promise({true, {{0, 0, 0}, {steps, 12, 12}}, true});
        }
    }

private:
    /// Rank 0 gets more than the others. Every rank draws for all.
    bool is_mine() {
        return dice_.between(0, 2 * static_cast<std::size_t>(ranks_)) % static_cast<std::size_t>(ranks_) ==
               static_cast<std::size_t>(rank_);
    }

    void write_matrix(Writer& writer) {
        const Shape part{campaign_.steps == 0 ? 24 : 36, 36};
        std::vector<Box> mine;
        for (const Box& box : dice_.partition(part, dice_.between(4, 20))) {
            if (is_mine()) {
                mine.push_back(box);
            }
        }
        if (model_.pages && is_mine() && !writer.is_written(*model_.pages, whole(model_.pages->shape))) {
            writer.put(*model_.pages, whole(model_.pages->shape),
                       values_of<double>(model_.pages->shape, whole(model_.pages->shape)));
        }
        const std::vector<Box> lacking = writer.plan(model_.matrix, mine);
        const std::size_t checkpoints = std::min(scheduled_checkpoints, lacking.size());
        const bool all_wait = campaign_.settings.sync.background == Background::off;
        const bool last_waits =
            campaign_.settings.write.aggregators != 1;  // A rank that writes nothing cannot.
        for (std::size_t done = 0, made = 0, promised = 0; done < lacking.size();) {
            const Box& box = lacking[done++];
            writer.put(model_.matrix, box, values_of<double>(model_.matrix.shape, box));
            if ((all_wait || (last_waits && done == lacking.size())) &&
                done * checkpoints >= (made + 1) * lacking.size()) {
                for (++made; promised < done; ++promised) {
                    campaign_.promise({false, lacking[promised]});
                }
            }
        }
        writer.checkpoint();
        campaign_.promise({false, whole(part), false, true});
    }

    /// In two batches, so that compressed chunks are replaced.
    void write_step(Writer& writer, std::size_t step) {
        std::array<std::vector<std::size_t>, 2> cells;
        std::array<std::vector<float>, 2> values;
        for (std::size_t cell = 144; cell-- > 0;) {
            const std::size_t half = dice_.between(0, 1);
            if (is_mine() && !writer.is_written(model_.field, {{step, cell / 12, cell % 12}, {1, 1, 1}})) {
                cells.at(half).push_back(cell);
                values.at(half).push_back(value_at<float>(144 * step + cell));
            }
        }
        const std::vector<int> state(12, static_cast<int>(step));
        for (std::size_t half = 0; half < 2; ++half) {
            Batch batch;
            batch.add(model_.field, at_step(step, IndexMap(cells.at(half))), values.at(half));
            if (half == 1 && is_mine()) {
                batch.add(model_.state, whole(model_.state.shape), state);
            }
            writer.put_all(batch);
            if (half == 0 && step == 1) {
                writer.checkpoint();
                promise_steps(step);
            }
        }
    }

    const Campaign& campaign_;
    Model model_;
    Dice dice_;
    int rank_ = 0;
    int ranks_ = 1;
};

void require(bool holds, const std::string& otherwise) {
    if (!holds) {
        throw std::runtime_error(otherwise);
    }
}

template <class T>
void check_written_values(const Reader& reader, const Variable<T>& variable, const Shape& final_shape) {
    for (const Box& box : reader.written(variable, whole(variable.shape))) {
        require(reader.read(variable, box) == values_of<T>(final_shape, box),
                variable.name + " has wrong values in " + to_string(box));
    }
}

void check_range(const Reader& reader, const AnyVariable& variable) {
    const Statistics stats = reader.stats(variable);
    const std::size_t cells = variable.shape.cells();
    require(stats.quality == StatsQuality::exact &&
                stats.real == Range{1.0, static_cast<double>(cells), cells, 0},
            variable.name + " has other statistics");
}

}  // namespace

Ending run(const Campaign& campaign) {
    Runner runner(campaign);
    Ending ending;
    std::optional<Writer> writer;
    try {
        runner.write(writer.emplace(runner.open()));
    } catch (const Error& error) {
        ending.first = error;
    }
    try {
        if (writer) {
            writer->close();
            runner.promise_steps(campaign.steps);
        }
    } catch (const Error& error) {
        ending.at_close = error;
    }
    return ending;
}

void check_survivor(const std::string& path, const std::vector<Promise>& promises) {
    if (!std::filesystem::exists(path)) {
        require(promises.empty(), "the file is gone");
        return;
    }
    const Reader reader(MPI_COMM_SELF, path);
    require(reader.info().problem.empty(), reader.info().problem);
    const auto matrix = reader.variable<double>("matrix");
    const auto field = reader.variable<float>("field");
    for (const Promise& promise : promises) {
        require(reader.is_written(promise.of_field ? AnyVariable(field) : AnyVariable(matrix), promise.box),
                to_string(promise.box) + " was checkpointed, and is lost");
    }
    check_written_values(reader, matrix, matrix.shape);
    check_written_values(reader, field, field_shape);
    if (reader.schema().find_variable("pages") != nullptr) {
        const auto pages = reader.variable<double>("pages");
        require(std::ranges::none_of(promises, &Promise::is_shown) ||
                    reader.is_written(pages, whole(pages.shape)),
                "the pages were checkpointed, and are lost");
        check_written_values(reader, pages, pages.shape);
    }
    // Each step overwrites it whole.
    if (std::ranges::any_of(promises, [](const Promise& each) { return each.has_state; })) {
        const std::vector<int> state = reader.read(reader.variable<int>("state"));
        require(
            std::ranges::all_of(state, [](int step) { return step >= 0 && step < int{Campaign::all_steps}; }),
            "the state has neither an old value nor a new one");
    }
    // The state's values change, but its checksum knows them.
    const Verification found = verify(MPI_COMM_SELF, path);
    require(found.unchecked_cells == 0, "some cells have no checksum");
    for (const Flaw& flaw : found.flaws) {
        require(flaw.kind == Flaw::Kind::missing,
                flaw.variable + to_string(flaw.box) + " is bad " + flaw.cause);
    }
}

void check_finished(const std::string& path) {
    const Model model;
    check_survivor(path, {{false, whole(model.matrix.shape)}, {true, whole(field_shape)}});
    const Reader reader(MPI_COMM_SELF, path);
    require(reader.info().state == FileState::complete, "it is not complete");
    check_range(reader, model.matrix);
    check_range(reader, reader.variable<float>("field"));
    require(reader.read(model.state) == std::vector<int>(12, Campaign::all_steps - 1),
            "the state is an old one");
    for (const auto& entry : std::filesystem::directory_iterator(std::filesystem::path(path).parent_path())) {
        require(!entry.path().native().starts_with(path + "."), entry.path().string() + " is left over");
    }
}

}  // namespace slabio::test
