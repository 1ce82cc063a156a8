#pragma once

#include <memory>

#include "reader/recovery.hpp"

namespace slabio::detail {

/// A file whose values can be read while a writer changes its metadata. HDF5 keeps parts of a chunk index in
/// memory and reads the rest later, so a read that a patch has come between is made again, on the file as it
/// is then.
class SteadyFile {
public:
    /// `watch` has the baseline that `backend` was opened at. It is null for another program's file.
    SteadyFile(std::unique_ptr<Backend> backend, std::unique_ptr<FileWatch> watch)
        : backend_(std::move(backend)), watch_(std::move(watch)) {}

    void read(const AnyVariable& variable, const Box& box, std::byte* values);

private:
    std::unique_ptr<Backend> backend_;
    std::unique_ptr<FileWatch> watch_;
    bool is_stale_ = false;
};

}  // namespace slabio::detail
