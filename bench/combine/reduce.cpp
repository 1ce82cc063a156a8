#include <fmt/format.h>

#include <slabio/reduce.hpp>

#include "bench/workloads.hpp"

namespace slabio::bench {
namespace {

constexpr std::size_t matrix_columns = 4096;
/// A run reduces every so-manieth column, one after the other, so none is in the cache.
constexpr std::size_t column_spacing = 256;

// NOLINTBEGIN(readability-non-const-parameter): MPI_User_function has these
void add_columns(void* in, void* inout, int* count, MPI_Datatype* datatype) {
    int bytes = 0;
    MPI_Type_size(*datatype, &bytes);
    const std::size_t rows =
        static_cast<std::size_t>(*count) * static_cast<std::size_t>(bytes) / sizeof(double);
    for (std::size_t row = 0; row < rows; ++row) {
        static_cast<double*>(inout)[row * matrix_columns] +=
            static_cast<const double*>(in)[row * matrix_columns];
    }
}

void add_packed(void* in, void* inout, int* count, MPI_Datatype* /*datatype*/) {
    for (int i = 0; i < *count; ++i) {
        static_cast<double*>(inout)[i] += static_cast<const double*>(in)[i];
    }
}
// NOLINTEND(readability-non-const-parameter)

/// A matrix on each rank, and the ways to sum one column over the ranks, in place.
class SummedColumns {
public:
    explicit SummedColumns(std::size_t rows) : rows_(rows), cells_(rows * matrix_columns), packed_(rows) {
        MPI_Type_vector(static_cast<int>(rows), 1, matrix_columns, MPI_DOUBLE, &column_);
        MPI_Type_commit(&column_);
        MPI_Op_create(add_columns, 1, &on_columns_);
        MPI_Op_create(add_packed, 1, &on_packed_);
    }
    ~SummedColumns() {
        MPI_Op_free(&on_packed_);
        MPI_Op_free(&on_columns_);
        MPI_Type_free(&column_);
    }
    SummedColumns(const SummedColumns&) = delete;
    SummedColumns& operator=(const SummedColumns&) = delete;

    std::vector<Contender> contenders() {
        const auto add = [](double left, double right) { return left + right; };
        return {
            contender("mpi-datatype",
                      [this](double* top) {
                          MPI_Allreduce(MPI_IN_PLACE, top, 1, column_, on_columns_, MPI_COMM_WORLD);
                      }),
            contender("by-hand", [this](double* top) { by_hand(top, MPI_SUM); }),
            contender("by-hand-own-op", [this](double* top) { by_hand(top, on_packed_); }),
            contender("slabio", [this](double* top) { allreduce(MPI_COMM_WORLD, view(top), std::plus<>{}); }),
            contender("slabio-own-op",
                      [this, add](double* top) { allreduce(MPI_COMM_WORLD, view(top), add); })};
    }

private:
    [[nodiscard]] View<double> view(double* top) const { return strided(top, {rows_}, {matrix_columns}); }

    void by_hand(double* top, MPI_Op op) {
        for (std::size_t row = 0; row < rows_; ++row) {
            packed_[row] = top[row * matrix_columns];
        }
        MPI_Allreduce(MPI_IN_PLACE, packed_.data(), static_cast<int>(rows_), MPI_DOUBLE, op, MPI_COMM_WORLD);
        for (std::size_t row = 0; row < rows_; ++row) {
            top[row * matrix_columns] = packed_[row];
        }
    }

    Contender contender(const std::string& name, const std::function<void(double*)>& reduce_column) {
        const auto run = [this, reduce_column](const auto& /*path*/) {
            for (std::size_t column = 0; column < matrix_columns; column += column_spacing) {
                reduce_column(&cells_[column]);
            }
        };
        const auto check = [this](const auto& /*path*/) {
            const auto ranks = static_cast<std::size_t>(world_size());
            for (std::size_t at = 0; at < cells_.size(); at += column_spacing) {
                const std::size_t sum = at * ranks + ranks * (ranks - 1) / 2;
                if (cells_[at] != static_cast<double>(sum) || cells_[at + 1] != 0) {
                    throw std::runtime_error(fmt::format("cell {} or the next", at));
                }
            }
        };
        const auto prepare = [this](const auto& /*path*/) {
            for (std::size_t at = 0; at < cells_.size(); at += column_spacing) {
                cells_[at] = static_cast<double>(at) + world_rank();
            }
        };
        return {name, "", run, check, prepare};
    }

    std::size_t rows_;
    std::vector<double> cells_;
    std::vector<double> packed_;
    MPI_Datatype column_ = MPI_DATATYPE_NULL;
    MPI_Op on_columns_ = MPI_OP_NULL;
    MPI_Op on_packed_ = MPI_OP_NULL;
};

}  // namespace

Report run_reduce(const Options& options) {
    SummedColumns columns(options.rows);
    Report report{"reduce",
                  fmt::format("{} columns of a {} x {} matrix of doubles, each summed in place over {} ranks",
                              matrix_columns / column_spacing, options.rows, matrix_columns, world_size()),
                  race(columns.contenders(), 0, options),
                  {{"mpi-datatype", "slabio", 20, false},
                   {"mpi-datatype", "slabio-own-op", 20, false},
                   {"slabio", "by-hand", 1.2, true},
                   {"slabio-own-op", "by-hand-own-op", 1.2, true}}};
    for (const Result& result : report.results) {
        if (result.name.starts_with("slabio")) {
            report.limits.push_back({"extra MiB of " + result.name, result.extra_mib, 4});
        }
    }
    return report;
}

}  // namespace slabio::bench
