#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "support/bytes.hpp"
#include "support/disk.hpp"

namespace slabio::test {

/// The same on all ranks of one machine.
std::uint64_t now();

/// What all ranks did to the files of one folder, and from that what a crash at any moment could have left.
class Timeline {
public:
    /// Asked for each part of a change that was not yet durable: whether it reached the disk.
    using Luck = std::function<bool()>;

    explicit Timeline(std::string folder) : folder_(std::move(folder)) {}

    /// For a `HookedDisk`. Syncs are noted and not made.
    int watch(const DiskCall& call, const MakeCall& make);
    /// The calls that follow are another writer's.
    void next_run() { ++run_; }
    /// Collective. Gives every rank all ranks' calls.
    void share();

    /// When each call ended.
    [[nodiscard]] std::vector<std::uint64_t> moments() const;
    /// Makes `target` a folder as a loss of power at `moment` leaves it. A sync saves only the changes that
    /// were made through its descriptor, and those of its rank's earlier runs. With all the luck, that is
    /// what SIGKILL leaves.
    void replay(std::uint64_t moment, const Luck& luck, const std::filesystem::path& target) const;

private:
    struct Entry {
        DiskCall::Kind kind;
        std::size_t rank;
        std::size_t run;
        std::size_t descriptor;
        std::uint64_t begun;
        std::uint64_t ended;
        std::string name;  ///< empty: the folder itself
        std::string new_name;
        std::size_t offset;
        detail::Bytes bytes;
        // Found by `share`:
        std::size_t file = 0;  ///< numbers a file through its renamings
        bool creates = false;
        std::uint64_t contents_durable = UINT64_MAX;
        std::uint64_t name_durable = UINT64_MAX;
    };

    void follow_files();

    std::string folder_;
    std::size_t run_ = 0;
    std::vector<Entry> entries_;
};

}  // namespace slabio::test
