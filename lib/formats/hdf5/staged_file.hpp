#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

#include "formats/hdf5/driver.hpp"
#include "formats/mpi_file.hpp"
#include "formats/patch.hpp"
#include "support/checksum.hpp"
#include "support/first_failure.hpp"

namespace slabio::detail {

/// The file as one rank's HDF5 sees it. Values go to the disk, but changes of metadata wait in memory until
/// they are committed as one patch. Where several ranks have the file open, all make the same changes.
class StagedFile final : public Medium {
public:
    /// What becomes of the raw data that HDF5 writes.
    enum class Raw {
        staged,         ///< it waits like metadata
        written,        ///< at once
        padded,         ///< at once, but as one run, with zeros in the gaps, which must be padding
        collected,      ///< it stays where it is until `write_collected`
        own_chunk,      ///< a compressed chunk: written, unless it may lie on one that the file still has
        anothers_chunk  ///< likewise, but another rank has its bytes
    };

    /// Collective. For writing values, which go through MPI-IO.
    explicit StagedFile(const OpenRequest& request);
    /// For one rank's use of the metadata. Unless it `writes`, it shows the file as a pending patch will
    /// leave it.
    StagedFile(std::shared_ptr<PosixFile> file, bool writes);
    /// The same for reading.
    explicit StagedFile(const std::filesystem::path& path)
        : StagedFile(std::make_shared<PosixFile>(path, PosixFile::Access::read), false) {}

    /// Runs calls of HDF5, and throws what the file system said if it failed under them.
    void run(Raw raw, const std::function<void()>& calls);
    /// Collective. Makes sure of the room first. A rank that has none takes part, and throws then.
    void write_collected();

    /// How much of all ranks' chunks waits for the commit.
    [[nodiscard]] std::size_t held_bytes() const { return held_bytes_; }
    /// The same on ranks whose HDF5 has made the same changes.
    [[nodiscard]] std::uint64_t signature() const;
    /// Makes this rank's written data durable if a change refers to it, and gives its chunks that wait.
    Bytes prepare_to_commit();
    /// On one rank, with all ranks' chunks.
    void commit(ByteSpan held_chunks);
    /// Once one rank has committed.
    void forget_changes();

    PosixFile& raw() { return *raw_; }
    /// Collective.
    void close() { file_->close(); }

    bool read(std::size_t offset, std::span<std::byte> bytes) noexcept override;
    void write(std::size_t offset, ByteSpan bytes, bool is_raw_data) noexcept override;

private:
    void add_padded(std::size_t offset, ByteSpan bytes);
    void write_padded();
    void place_chunk(std::size_t offset, ByteSpan bytes);

    std::shared_ptr<PosixFile> raw_;
    std::optional<MpiFile> file_;
    Raw mode_ = Raw::staged;
    FirstFailure failure_;
    std::size_t committed_end_ = 0;
    Patch changes_;
    Patch held_chunks_;
    std::size_t held_bytes_ = 0;
    std::uint64_t placements_ = 0;  ///< a checksum of where all ranks' chunks went
    bool has_unsynced_chunks_ = false;
    std::vector<MpiFile::Stretch> collected_;
    std::size_t padded_offset_ = 0;
    Bytes padded_;
};

}  // namespace slabio::detail
