#include "comm/box_types.hpp"

#include "comm/mpi_call.hpp"
#include "geometry/boxes.hpp"

namespace slabio::detail {
namespace {

constexpr std::size_t most_kept_types = 256;

}  // namespace

BoxTypes::Items BoxTypes::of(const Shape& count, const Shape& shape, Items cell, std::size_t cell_bytes) {
    const std::size_t run = run_length(count, shape);
    Items items{cell.datatype, static_cast<int>(run) * cell.count};
    if (run == count.cells()) {
        return items;
    }
    // The length of a run, and then how often it repeats at which stride, from the inside out.
    key_.first = cell.datatype;
    std::vector<std::size_t>& steps = key_.second;
    steps.assign(1, static_cast<std::size_t>(items.count));
    for (std::size_t d = shape.size(), cells = 1, stride = cell_bytes; d-- > 0; stride *= shape[d]) {
        if ((cells *= count[d]) > run && count[d] > 1) {
            steps.insert(steps.end(), {count[d], stride});
        }
    }
    if (const auto found = kept_.find(key_); found != kept_.end()) {
        return {found->second, 1};
    }
    if (kept_.size() == most_kept_types) {
        clear();
    }
    for (std::size_t i = 1; i < steps.size(); i += 2) {
        MPI_Datatype outer = MPI_DATATYPE_NULL;
        check_mpi(MPI_Type_create_hvector(static_cast<int>(steps[i]), items.count,
                                          static_cast<MPI_Aint>(steps[i + 1]), items.datatype, &outer));
        if (i > 1) {
            MPI_Type_free(&items.datatype);
        }
        items = {outer, 1};
    }
    check_mpi(MPI_Type_commit(&items.datatype));
    kept_.emplace(key_, items.datatype);
    return items;
}

void BoxTypes::clear() {
    if (mpi_is_running()) {
        for (auto& each : kept_) {
            MPI_Type_free(&each.second);  // Transfers that have started keep it.
        }
    }
    kept_.clear();
}

}  // namespace slabio::detail
