#pragma once

#include <list>

#include "mpi/profiles.hpp"
#include "support/gpu.hpp"
#include "support/plain_range.hpp"

namespace slabio::test {

/// Lays boxes' values out in memory in various ways, on the host or on a GPU.
template <class T>
class Layouter {
public:
    explicit Layouter(Gpu* gpu) : gpu_(gpu) {}

    /// `values` are those of a box of a matrix.
    std::pair<Selection, View<T>> laid_out(const Shape& shape, const Box& box, std::vector<T> values,
                                           std::size_t way) {
        const std::size_t rows = box.count[0];
        const std::size_t columns = box.count[1];
        const T junk = T(-100);
        if (way == 1) {  // with ghost cells
            std::vector<T> padded(rows * (columns + 3), junk);
            paste(padded, {rows, columns + 3}, {{0, 1}, box.count}, values);
            return {box, marked(strided(place(padded) + 1, box.count, {columns + 3, 1}))};
        }
        if (way == 2) {  // backwards
            std::ranges::reverse(values);
            return {box, marked(strided(place(values) + values.size() - 1, values.size(), -1))};
        }
        if (way == 3) {
            const auto middle = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 3);
            const std::vector<T> head(values.begin(), middle);
            const std::vector<T> tail(middle, values.end());
            return {box, marked(segments<T>(
                             {std::span(place(head), head.size()), std::span(place(tail), tail.size())}))};
        }
        if (way == 4) {  // a map with a hole
            std::vector<std::size_t> cells = flat_cells(shape, box);
            cells.push_back(static_cast<std::size_t>(IndexMap::hole));
            values.push_back(junk);
            std::ranges::reverse(cells);
            std::ranges::reverse(values);
            return {IndexMap(cells), marked(View<T>(place(values), values.size()))};
        }
        return {box, marked(View<T>(place(values), values.size()))};
    }

private:
    const T* place(const std::vector<T>& values) {
        return gpu_ != nullptr ? gpu_->upload(values) : kept_.emplace_back(values).data();
    }
    /// Device memory is also recognised unmarked.
    View<T> marked(const View<T>& view) {
        return gpu_ != nullptr && ++marks_ % 2 == 0 ? on_device(view) : view;
    }

    Gpu* gpu_;
    std::list<std::vector<T>> kept_;
    std::size_t marks_ = 0;
};

class ScanTest : public FileTest {
protected:
    /// Writes a matrix in drawn boxes, layouts and settings, and compares all that is known of it with loops.
    template <class T>
    void write_and_compare(Dice& dice, Gpu* gpu, const Shape& shape, std::size_t boxes,
                           Settings settings = {}) {
        schema = {};
        const auto triangle = static_cast<Triangle>(dice.between(0, 5) % 4 % 3);
        const Shape chunks{dice.between(shape[0] / 4 + 1, shape[0]),
                           dice.between(0, 1) == 0 ? shape[1] : shape[1] / 3 + 1};
        const auto matrix = define<T>("matrix", shape, {.chunks = chunks, .triangle = triangle});
        settings.write.route = static_cast<Route>(dice.between(0, 2));
        settings.write.buffer =
            dice.between(0, 1) == 0 ? shape.cells() * sizeof(T) / 3 + 4096 : settings.write.buffer;
        settings.sync.checksums = dice.between(0, 3) > 0;
        settings.compression.codec = !is_cdf5() && dice.between(0, 5) == 0 ? Codec::deflate : Codec::none;
        const std::size_t first_way = dice.between(0, 4);
        const bool as_batch = dice.between(0, 1) == 0;

        Layouter<T> layouter(gpu);
        Writer writer = open(settings);
        Batch batch;
        for (const Box& box : own_share(dice.partition(shape, boxes))) {
            const auto [cells, view] =
                layouter.laid_out(shape, box, values_of<T>(shape, box), (first_way + box.start[0]) % 5);
            as_batch ? batch.add(matrix, cells, view) : writer.put(matrix, cells, view);
        }
        writer.put_all(batch);
        writer.close();

        std::vector<T> inside;
        for (const std::size_t cell : flat_cells(shape, whole(shape))) {
            const auto [row, column] = std::pair(cell / shape[1], cell % shape[1]);
            if (triangle == Triangle::none || (triangle == Triangle::lower ? column <= row : column >= row)) {
                inside.push_back(value_at<T>(cell));
            }
        }
        const Statistics stats = read().stats(matrix);
        EXPECT_EQ(stats.quality, StatsQuality::exact);
        EXPECT_EQ(stats.real, plain_range(inside));
        EXPECT_EQ(stats.imag, is_complex(type_of<T>) ? plain_range(inside, true) : Range());
        const Verification found = verify(MPI_COMM_WORLD, path);
        EXPECT_TRUE(found.sound());
        EXPECT_EQ(found.checked_cells, settings.sync.checksums ? shape.cells() : 0);
        EXPECT_TRUE(is_stored(matrix));
    }

    void compare_small_matrices(Gpu* gpu) {
        for (std::size_t seed = 0; seed < cases(8); ++seed) {
            SCOPED_TRACE(seed);
            Dice dice(seed + 100 * path.size());
            write_and_compare<std::int16_t>(dice, gpu, {dice.between(1, 60), dice.between(1, 60)}, 9);
            write_and_compare<std::complex<double>>(dice, gpu, {dice.between(1, 160), dice.between(1, 160)},
                                                    5);
        }
    }

    /// Each block is large enough for threads, and for several pieces from a GPU.
    void compare_large_blocks(Gpu* gpu) {
        for (std::size_t seed = 0; seed < cases(3); ++seed) {
            SCOPED_TRACE(seed);
            Dice dice(seed + 100 * path.size());
            write_and_compare<std::complex<double>>(dice, gpu, {530, 510}, 1, {.stats = {.threads = 3}});
        }
    }

    [[nodiscard]] Settings profiled(Settings settings = {}) const {
        settings.profile.path = folder + "/profile.json";
        return settings;
    }
    [[nodiscard]] nlohmann::json profile() const { return own_profile(folder + "/profile.json"); }
};

}  // namespace slabio::test
