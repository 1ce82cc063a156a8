#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "exchange/router.hpp"
#include "formats/backend.hpp"
#include "progress/recorder.hpp"
#include "writer/opening.hpp"
#include "writer/target.hpp"

namespace slabio::detail {

/// One rank's way from values to the disk: it routes data, keeps its records, and syncs both in the right
/// order. When ranks act together is not its concern.
class Store final : private Sink {
public:
    /// Does not communicate.
    Store(const Communicator& comm, const Opening& opening, std::vector<Target> targets,
          const Settings& settings);

    /// Collective.
    void open(MPI_Comm comm, const Hints& hints);
    /// Collective. Does nothing if the file is not open.
    void close();

    /// Stores `box` out of `values`. Never communicates.
    void put(std::size_t variable, const ConstCells& values, const Box& box);
    /// Sets this rank's share of `boxes` to the fill value.
    void fill(std::size_t variable, std::span<const Box> boxes);

    /// Makes durable what this rank has written to the file.
    void sync();
    /// An independent checkpoint.
    void save_alone();
    /// Collective. Has the aggregators write what is buffered.
    void exchange();

    [[nodiscard]] const std::vector<Target>& targets() const { return targets_; }
    [[nodiscard]] const Router& router() const { return router_; }
    Recorder& recorder() { return recorder_; }

private:
    void before_data_leaves() override { recorder_.save_revocations(); }
    void write(std::size_t variable, const Box& box, const std::byte* values) override;

    Format format_;
    std::vector<Target> targets_;
    /// The libraries' sync calls are collective, so each rank syncs through a descriptor of its own.
    PosixFile raw_;
    Recorder recorder_;
    Router router_;
    std::unique_ptr<Backend> backend_;
    Scratch packing_;
    bool unsynced_ = false;
    std::size_t bytes_since_writeback_ = 0;
};

}  // namespace slabio::detail
