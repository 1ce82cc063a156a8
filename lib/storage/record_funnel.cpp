#include "storage/record_funnel.hpp"

#include "comm/mpi_call.hpp"

namespace slabio::detail {

RecordFunnel::RecordFunnel(const Communicator& comm, Coordinator& coordinator,
                           std::optional<std::size_t> group, bool is_committer, const RecordedTable& table)
    : coordinator_(coordinator), sent_(table), received_(table) {
    if (group) {
        MPI_Comm members = MPI_COMM_NULL;
        check_mpi(MPI_Comm_split(comm.handle(), static_cast<int>(*group), is_committer ? 0 : 1, &members));
        group_.emplace(members, Communicator::Adopted());
    }
}

RecordList RecordFunnel::collect(RecordList own) {
    if (!group_) {
        return own;
    }
    const auto pour = [&](const Communicator::Take& take) {
        if (!group_->is_root()) {
            coordinator_.attempt([&] { own.pour(sent_, take); });
        }
    };
    group_->gather(pour, [&](ByteSpan part) {
        coordinator_.attempt([&] { received_.read(part, [&](const Record& record) { own.add(record); }); });
    });
    return group_->is_root() ? std::move(own) : RecordList();
}

}  // namespace slabio::detail
