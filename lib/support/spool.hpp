#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

#include "support/posix_file.hpp"

namespace slabio::detail {

/// Makes an empty file that has no name.
using MakeScratch = std::function<PosixFile()>;

/// A list of parts of bytes. If it has a way to make a scratch file, all but the first few MiB go there.
class Spool {
public:
    Spool() = default;
    explicit Spool(MakeScratch make_scratch) : make_scratch_(std::move(make_scratch)) {}
    Spool(std::vector<Bytes> parts);  // NOLINT(google-explicit-constructor): it is such a list

    void add(Bytes part);
    /// Moves another's parts behind these.
    void add(Spool others);
    void keep_only(const std::function<bool(std::size_t number)>& stays);
    /// An empty one, whose parts will go to a scratch file if this one's would.
    [[nodiscard]] Spool another() const { return Spool(make_scratch_); }

    [[nodiscard]] std::size_t size() const { return parts_.size(); }
    [[nodiscard]] std::size_t size_of(std::size_t number) const { return parts_[number].size; }
    [[nodiscard]] Bytes operator[](std::size_t number) const;
    void for_each(const std::function<void(ByteSpan)>& visit) const;
    /// All parts, in memory.
    [[nodiscard]] std::vector<Bytes> take() &&;

private:
    struct ScratchFile {
        PosixFile file;
        std::size_t size = 0;
    };
    struct Part {
        std::size_t size;
        Bytes bytes{};  ///< unless it is in a file
        std::shared_ptr<ScratchFile> scratch{};
        std::size_t offset = 0;
    };

    MakeScratch make_scratch_;
    std::vector<Part> parts_;
    std::size_t bytes_in_memory_ = 0;
    std::shared_ptr<ScratchFile> scratch_;
};

}  // namespace slabio::detail
