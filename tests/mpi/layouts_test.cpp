// Any layout in memory to any layout in the file, and back.
#include <algorithm>
#include <deque>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <numeric>

#include "geometry/boxes.hpp"
#include "mpi/fixture.hpp"
#include "support/caching_client.hpp"
#include "support/drawn.hpp"
#include "support/file_system.hpp"

namespace slabio::test {
namespace {

/// Some variables, and plain arrays that get the same puts. Every rank draws all ranks' pieces.
class Layouts : public FileTest {
protected:
    struct Model {
        Variable<int> variable;
        bool has_steps;
        Shape shape;              ///< of one step
        std::vector<int> values;  ///< 0 where nothing was put
    };
    static constexpr std::size_t steps = 3;
    static constexpr int fill = -1;

    /// On a local file system, every second case is on caching clients.
    Settings draw_case(Dice& dice) {
        barrier();
        if (client || !detail::is_local(detail::file_system_of(folder))) {
            client.reset();
        } else {
            client.emplace(path);
        }
        schema = {};
        models.clear();
        const Dimension time = schema.unlimited_dimension("time");
        for (std::size_t left = dice.between(1, 3); left > 0; --left) {
            const std::string name = "v" + std::to_string(left);
            const bool has_steps = dice.between(0, 1) == 0;
            std::vector<Dimension> dimensions(has_steps ? 1 : 0, time);
            Shape shape;
            Shape chunks = has_steps ? Shape(dice.between(1, 2)) : Shape();
            for (std::size_t d = 0, count = dice.between(1, 3); d < count; ++d) {
                shape.push_back(dice.between(1, std::array<std::size_t, 3>{600, 30, 9}.at(count - 1)));
                chunks.push_back(dice.between(1 + shape[d] / 4, shape[d]));
                dimensions.push_back(schema.dimension(name + "_" + std::to_string(d), shape[d]));
            }
            const VariableOptions options{.chunks = dice.between(0, 2) == 0 ? ChunkSize() : chunks,
                                          .fill_value = fill};
            models.push_back({schema.variable<int>(name, dimensions, options), has_steps, shape,
                              std::vector<int>(shape.cells() * (has_steps ? steps : 1))});
        }
        Settings settings;
        settings.file.coherent = client ? std::optional(false) : std::nullopt;
        settings.write = {std::size_t{1} << dice.between(6, 26), static_cast<Route>(dice.between(0, 2)),
                          dice.between(1, 4)};
        settings.write.transport = static_cast<Transport>(dice.between(0, 3));
        settings.sync.background = static_cast<Background>(dice.between(0, 2));
        settings.sync.min_interval = dice.between(0, 3) == 0 ? 100 : 0;
        settings.sync.mode = dice.between(0, 2) == 0 ? SyncMode::min_blocks : SyncMode::off;
        if (dice.between(0, 2) == 0 && !is_cdf5()) {
            settings.variables.push_back({"v[12]", {{"compression.codec", "deflate"}}});
        }
        return settings;
    }

    /// A selection in one of the first `steps_so_far`, with flat indices in the whole variable.
    static DrawnSelection draw_in(Dice& dice, const Model& model, std::size_t steps_so_far, bool repeats) {
        if (!model.has_steps) {
            return draw_selection(dice, model.shape, repeats);
        }
        if (dice.between(0, 3) == 0) {
            return draw_box(dice, detail::with_first(steps_so_far, model.shape), dice.between(0, 1) == 0);
        }
        DrawnSelection drawn = draw_selection(dice, model.shape, repeats);
        const std::size_t step = dice.between(0, steps_so_far - 1);
        for (std::int64_t& cell : drawn.cells) {
            cell += cell < 0 ? 0 : static_cast<std::int64_t>(step * model.shape.cells());
        }
        return {at_step(step, drawn.selection), drawn.cells};
    }

    /// One rank puts a few pieces that overwrite one another and what came before, singly or in a batch.
    void take_turn(Dice& dice, Writer& writer) {
        const bool mine = dice.between(0, ranks() - 1) == rank();
        const bool in_batch = dice.between(0, 1) == 0;
        Batch batch;
        std::deque<DrawnView<int>> views;
        for (std::size_t left = dice.between(0, 4); left > 0; --left) {
            Model& model = models[dice.between(0, models.size() - 1)];
            const DrawnSelection drawn = draw_in(dice, model, writer.steps(), false);
            DrawnView<int>& view = views.emplace_back(dice, drawn.cells.size(), true);
            for (std::size_t i = 0; i < drawn.cells.size(); ++i) {
                if (drawn.cells[i] >= 0) {
                    view[i] = model.values[static_cast<std::size_t>(drawn.cells[i])] = ++last_value;
                }
            }
            if (mine && (in_batch || !batch.empty() || dice_of_rank.between(0, 3) == 0)) {
                batch.add(model.variable, drawn.selection, view.view());
            } else if (mine) {
                writer.put(model.variable, drawn.selection, view.view());
            }
        }
        writer.put_all(batch);
    }

    /// With TEST_KEEP_IN, moves the file there beside its values, for tests/cluster to read on a fresh
    /// client.
    void keep_for_a_witness() const {
        static std::size_t files = 0;
        const char* kept = std::getenv("TEST_KEEP_IN");
        if (kept == nullptr) {
            return;
        }
        barrier();
        on_root([&] {
            const std::string name = kept + ("/" + std::to_string(++files));
            std::filesystem::rename(path, name + ".data");
            nlohmann::json values;
            for (const Model& model : models) {
                values[model.variable.name] = model.values;
            }
            std::ofstream(name + ".json") << values;
        });
    }

    void check_file() {
        const Reader reader = read();
        for (const Model& model : models) {
            std::vector<int> stored(model.values.size());
            stock_read(path, model.variable.name, stored.data());
            std::replace(stored.begin(), stored.end(), fill, 0);
            EXPECT_EQ(stored, model.values);

            const auto variable = reader.variable<int>(model.variable.name);
            std::vector<int> listed(model.values.size());
            for (const Box& box : reader.written(variable, whole(variable.shape))) {
                paste(listed, variable.shape, box, reader.read(variable, box));
            }
            EXPECT_EQ(listed, model.values);
            std::erase(listed, 0);
            EXPECT_EQ(reader.written_fraction(variable),
                      static_cast<double>(listed.size()) / static_cast<double>(model.values.size()));
            if (!listed.empty()) {
                const Statistics stats = reader.stats(variable);
                const Number least = std::int64_t{*std::min_element(listed.begin(), listed.end())};
                EXPECT_TRUE(stats.quality == StatsQuality::exact
                                ? stats.real.min == least
                                : stats.quality == StatsQuality::bounds && stats.real.min <= least);
            }
        }
    }

    /// Reads random selections into random views of `T`, singly and in a batch.
    template <class T>
    void check_reads(Dice& dice) {
        const Reader reader = read();
        Batch batch;
        std::deque<DrawnView<T>> views;
        std::vector<std::vector<T>> expected;
        for (std::size_t left = dice.between(0, 8); left > 0; --left) {
            const Model& model = models[dice.between(0, models.size() - 1)];
            const auto variable = reader.variable_as<T>(model.variable.name);
            const DrawnSelection drawn = draw_in(dice, model, steps, true);
            std::vector<T> values;
            for (const std::int64_t cell : drawn.cells) {
                values.push_back(cell < 0 ? DrawnView<T>::margin
                                          : model.values[static_cast<std::size_t>(cell)]);
            }
            DrawnView<T> single(dice, values.size(), true);
            const auto get = [&] { reader.get(variable, drawn.selection, single.view()); };
            if (std::count(values.begin(), values.end(), 0) > 0) {
                EXPECT_TRUE(throws(ErrorCode::missing_data, {"was not written"}, get));
                continue;
            }
            get();
            EXPECT_TRUE(single.holds(values));
            batch.add(variable, drawn.selection, views.emplace_back(dice, values.size(), true).view());
            expected.push_back(values);
        }
        reader.get_all(batch);
        for (std::size_t i = 0; i < views.size(); ++i) {
            EXPECT_TRUE(views[i].holds(expected[i]));
        }
    }

    std::optional<CachingClient> client;
    std::vector<Model> models;
    int last_value = 0;
    Dice dice_of_rank{rank()};
};

INSTANTIATE_TEST_SUITE_P(Formats, Layouts, all_formats(), format_name);

TEST_P(Layouts, RandomViewsSelectionsAndRoutesMatchAPlainArrayThroughOverwritesAndAResume) {
    for (std::size_t seed = 0; seed < cases(ranks() > 2 ? 3 : 10); ++seed) {
        SCOPED_TRACE(seed);
        Dice dice(seed * 10 + ranks());
        const Settings settings = draw_case(dice);
        for (const std::size_t steps_to_add : {steps - 1, std::size_t{1}}) {
            Writer writer = steps_to_add > 1 ? open(settings) : resume(settings);
            for (std::size_t step = 0; step < steps_to_add; ++step) {
                writer.next_step();
                for (std::size_t turn = 0; turn < 3; ++turn) {
                    take_turn(dice, writer);
                }
            }
            EXPECT_EQ(writer.close().overlap_count, 0);
        }
        check_file();
        check_reads<int>(dice_of_rank);
        keep_for_a_witness();
    }
}

TEST_P(Layouts, RandomMapsOfAllRanksInOneCallReadBackUnderAnyOtherDecomposition) {
    for (std::size_t seed = 0; seed < cases(ranks() > 2 ? 3 : 10); ++seed) {
        SCOPED_TRACE(seed);
        Dice dice(5000 + seed * 10 + ranks());
        Writer writer = open(draw_case(dice));
        Batch batch;
        std::deque<DrawnView<int>> views;
        std::vector<std::vector<std::size_t>> own(models.size());
        for (std::size_t m = 0; m < models.size(); ++m) {
            for (std::size_t cell = 0; cell < models[m].shape.cells(); ++cell) {
                if (std::min(dice.between(0, ranks()), dice.between(0, ranks() - 1)) == rank()) {
                    own[m].push_back(cell);
                    std::swap(own[m].back(), own[m][dice_of_rank.between(0, own[m].size() - 1)]);
                }
            }
            std::iota(models[m].values.begin(), models[m].values.end(), 1);
            batch.add(models[m].variable, IndexMap(own[m]),
                      views.emplace_back(dice_of_rank, own[m].size(), true).view());
        }
        for (std::size_t step = 0; step < steps; ++step) {
            writer.next_step();
            for (std::size_t m = 0; m < models.size(); ++m) {
                const std::size_t before = models[m].has_steps ? step * models[m].shape.cells() : 0;
                for (std::size_t i = 0; i < own[m].size(); ++i) {
                    views[m][i] = models[m].values[before + own[m][i]];
                }
            }
            writer.put_all(batch);
        }
        const CloseReport report = writer.close();
        EXPECT_EQ(std::pair(report.complete, report.overlap_count), std::pair(true, std::size_t{0}));
        check_file();
        EXPECT_EQ(read().stats(models[0].variable).quality, StatsQuality::exact);
        check_reads<int>(dice_of_rank);
        check_reads<double>(dice_of_rank);
        keep_for_a_witness();
    }
}

}  // namespace
}  // namespace slabio::test
