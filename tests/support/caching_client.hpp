#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "formats/patch.hpp"
#include "support/disk.hpp"

namespace slabio::test {

/// While it lives, this process is a node of the worst file system that slabio must be right on, as far as
/// one file and its journal go.
///
/// It holds each write back until its own descriptor is synced, and loses it if that is closed first. It
/// reads ahead, and keeps what it has read until the file is opened again.
///
/// A write-back can fail as on Lustre: the node remembers one error for the file, and whichever process next
/// syncs or closes any descriptor of it takes that error. The processes of this machine are one node for
/// that.
class CachingClient final : public WriteCache {
public:
    explicit CachingClient(std::string path);
    ~CachingClient() override;
    CachingClient(const CachingClient&) = delete;
    CachingClient& operator=(const CachingClient&) = delete;

    bool hold(int descriptor, std::span<const std::byte> bytes, std::size_t offset) override;
    bool flush(int descriptor) override;
    /// Nothing if it is not for this client to answer.
    std::optional<std::size_t> read(int descriptor, std::span<std::byte> bytes, std::size_t offset);
    void note_opened(int descriptor);
    void note_closed(int descriptor);
    /// The file's writes that are being held back are lost.
    void fail_write_back();

private:
    struct File {
        std::map<std::size_t, detail::Bytes> blocks;  ///< by number
        std::map<int, detail::Patch> held;            ///< by descriptor
    };

    /// Null for any other file.
    File* file_of(int descriptor);
    /// Whether the descriptor is the file's, and the node had an error for that.
    [[nodiscard]] bool takes_error(int descriptor) const;
    /// It exists while the node has one.
    [[nodiscard]] std::string error_path() const { return path_ + "-failed-write-back"; }

    std::string path_;
    std::mutex mutex_;
    std::map<std::size_t, File> files_;  ///< by inode
};

}  // namespace slabio::test
