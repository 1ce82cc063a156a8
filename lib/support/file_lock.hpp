#pragma once

#include <optional>

#include "support/posix_file.hpp"

namespace slabio::detail {

/// An `flock` that ends with this object or its process.
///
/// A forked child shares its parent's descriptors, and would keep their locks after the parent's death. So
/// this lock has a descriptor of its own, which each child gives up as it starts.
class FileLock {
public:
    /// It holds no lock yet.
    explicit FileLock(const PosixFile& file);
    ~FileLock();
    FileLock(const FileLock&) = delete;
    FileLock& operator=(const FileLock&) = delete;

    /// The descriptor to set the lock on.
    const PosixFile* operator->() const { return &file_.value(); }

private:
    std::optional<PosixFile> file_;
};

}  // namespace slabio::detail
