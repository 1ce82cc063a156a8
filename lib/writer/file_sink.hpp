#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "exchange/sink.hpp"
#include "formats/backend.hpp"
#include "progress/recorder.hpp"
#include "writer/opening.hpp"
#include "writer/target.hpp"

namespace slabio::detail {

/// One rank's hold on the data file: it hands routed data to the back end, and syncs it.
class FileSink final : public Sink {
public:
    /// Does not communicate.
    FileSink(const Opening& opening, const std::vector<Target>& targets, Recorder& recorder,
             Profile& profile);

    /// Collective.
    void open(MPI_Comm comm, const Hints& hints);
    /// Collective. Does nothing if the file is not open.
    void close();

    [[nodiscard]] const PosixFile& raw() const { return *raw_; }

    void before_data_leaves() override { recorder_.save_revocations(); }
    void write(std::size_t variable, const Box& box, const std::byte* values) override;
    void read(std::size_t variable, const Box& box, std::byte* values) override;
    void write_together(std::span<const Write> writes) override;
    /// What the file has, whichever rank wrote it.
    void read_stored(std::size_t variable, const Box& box, std::byte* values);

    /// Collective.
    void grow(const std::string& dimension, std::size_t steps);

    /// Whether steps or compressed chunks changed the file's metadata; the same on all ranks.
    [[nodiscard]] bool has_new_metadata() const { return new_metadata_; }
    /// Collective.
    void flush_metadata();
    /// Makes durable what this rank has written to the file.
    void sync();

private:
    [[nodiscard]] bool has_data(std::size_t variable, const Box& chunk) const;
    void note_written(std::size_t variable, const Box& box);

    Format format_;
    std::string driver_prefix_;
    const std::vector<Target>& targets_;
    Recorder& recorder_;
    Profile& profile_;
    /// The libraries' sync calls are collective, so each rank syncs through a descriptor of its own.
    std::shared_ptr<PosixFile> raw_;
    std::unique_ptr<WritableBackend> backend_;
    /// Of compressed variables: what earlier runs recorded, and the chunks that this rank wrote since.
    std::vector<Coverage> stored_;
    bool new_metadata_ = false;
    bool unsynced_ = false;
    std::size_t bytes_since_writeback_ = 0;
};

}  // namespace slabio::detail
