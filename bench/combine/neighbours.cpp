#include <fmt/format.h>

#include <array>

#include <slabio/window.hpp>

#include "bench/workloads.hpp"

namespace slabio::bench {
namespace {

/// Ranks in a ring. In an epoch each puts one edge to either neighbour and accumulates another. A window has
/// four edges: those put from the left and from the right, and then the two sums.
class Ring {
public:
    Ring(std::size_t edge, std::size_t epochs)
        : edge_(edge),
          epochs_(epochs),
          sides_{(world_rank() + 1) % world_size(), (world_rank() + world_size() - 1) % world_size()},
          values_(edge, world_rank() + 1),
          neighbourhood_(MPI_COMM_WORLD, {sides_.begin(), sides_.end()}) {}

    std::vector<Contender> contenders(const std::string& suffix) {
        const auto open_plain = [this](const auto& /*path*/) { allocate(); };
        const auto close_plain = [this](const auto& /*path*/) {
            check(plain_cells_);
            MPI_Win_free(&plain_);
        };
        const auto open_own = [this](const auto& /*path*/) {
            window_.emplace(neighbourhood_, Shape(4 * edge_));
        };
        const auto close_own = [this](const auto& /*path*/) {
            check(window_->data());
            window_.reset();
        };
        return {
            {"mpi-pscw" + suffix, "", [this](const auto& /*path*/) { by_pscw(); }, close_plain, open_plain},
            {"mpi-fence" + suffix, "", [this](const auto& /*path*/) { by_fence(); }, close_plain, open_plain},
            {"slabio" + suffix, "", [this](const auto& /*path*/) { by_slabio(true); }, close_own, open_own},
            {"slabio-copying" + suffix, "", [this](const auto& /*path*/) { by_slabio(false); }, close_own,
             open_own}};
    }

private:
    void allocate() {
        MPI_Info info = MPI_INFO_NULL;
        MPI_Info_create(&info);
        for (const char* key : {"no_locks", "same_disp_unit", "same_size"}) {
            MPI_Info_set(info, key, "true");
        }
        MPI_Win_allocate(static_cast<MPI_Aint>(4 * edge_ * sizeof(double)), sizeof(double), info,
                         MPI_COMM_WORLD, &plain_cells_, &plain_);
        MPI_Info_free(&info);
        std::fill_n(plain_cells_, 4 * edge_, 0.0);
    }

    void transfer() {
        const auto count = static_cast<int>(edge_);
        for (std::size_t side = 0; side < sides_.size(); ++side) {
            MPI_Put(values_.data(), count, MPI_DOUBLE, sides_.at(side), static_cast<MPI_Aint>(side * edge_),
                    count, MPI_DOUBLE, plain_);
            MPI_Accumulate(values_.data(), count, MPI_DOUBLE, sides_.at(side),
                           static_cast<MPI_Aint>((2 + side) * edge_), count, MPI_DOUBLE, MPI_SUM, plain_);
        }
    }

    void by_pscw() {
        MPI_Group all = MPI_GROUP_NULL;
        MPI_Group group = MPI_GROUP_NULL;
        MPI_Comm_group(MPI_COMM_WORLD, &all);
        MPI_Group_incl(all, sides_[0] == sides_[1] ? 1 : 2, sides_.data(), &group);
        for (std::size_t epoch = 0; epoch < epochs_; ++epoch) {
            MPI_Win_post(group, 0, plain_);
            MPI_Win_start(group, 0, plain_);
            transfer();
            MPI_Win_complete(plain_);
            MPI_Win_wait(plain_);
        }
        MPI_Group_free(&group);
        MPI_Group_free(&all);
    }

    /// Between two epochs a program reads its cells, so it needs two fences for each.
    void by_fence() {
        for (std::size_t epoch = 0; epoch < epochs_; ++epoch) {
            MPI_Win_fence(MPI_MODE_NOPRECEDE, plain_);
            transfer();
            MPI_Win_fence(MPI_MODE_NOSUCCEED, plain_);
        }
    }

    /// Deferred values must stay as they are until the fence, as MPI's must.
    void by_slabio(bool defers) {
        const std::array sides{neighbourhood_.of_rank(sides_[0]), neighbourhood_.of_rank(sides_[1])};
        for (std::size_t epoch = 0; epoch < epochs_; ++epoch) {
            for (std::size_t side = 0; side < sides.size(); ++side) {
                if (defers) {
                    window_->put_deferred(sides.at(side), side * edge_, values_);
                    window_->accumulate_deferred(sides.at(side), (2 + side) * edge_, values_);
                } else {
                    window_->put(sides.at(side), side * edge_, values_);
                    window_->accumulate(sides.at(side), (2 + side) * edge_, values_);
                }
            }
            window_->fence();
        }
    }

    void check(const double* cells) const {
        for (std::size_t at = 0; at < 4 * edge_; ++at) {
            const double value = sides_.at(1 - at / edge_ % 2) + 1;
            if (cells[at] != (at < 2 * edge_ ? value : value * static_cast<double>(epochs_))) {
                throw std::runtime_error(fmt::format("cell {}", at));
            }
        }
    }

    std::size_t edge_;
    std::size_t epochs_;
    std::array<int, 2> sides_;  ///< to the right, and to the left
    std::vector<double> values_;
    Neighbourhood neighbourhood_;
    std::optional<Window<double>> window_;
    MPI_Win plain_ = MPI_WIN_NULL;
    double* plain_cells_ = nullptr;
};

}  // namespace

Report run_neighbours(const Options& options) {
    Report report{
        "neighbours",
        fmt::format("{} epochs in a ring of {} ranks, each with a put and an accumulate of doubles to "
                    "either neighbour",
                    options.epochs, world_size()),
        {},
        {}};
    for (const auto& [suffix, edge] :
         {std::pair<std::string, std::size_t>("-512B", 64), {"-8KiB", 1024}, {"-128KiB", 16384}}) {
        Ring ring(edge, options.epochs);
        std::ranges::move(race(ring.contenders(suffix), 0, options), std::back_inserter(report.results));
        report.goals.push_back({"slabio" + suffix, "mpi-pscw" + suffix, 1.1, true});
    }
    return report;
}

}  // namespace slabio::bench
