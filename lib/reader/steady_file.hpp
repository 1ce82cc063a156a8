#pragma once

#include <memory>

#include "formats/backend.hpp"
#include "reader/file_watch.hpp"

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
    [[nodiscard]] std::vector<std::string> read_strings(const StringVariable& variable);
    [[nodiscard]] std::size_t stored_bytes(const AnyVariable& variable);
    [[nodiscard]] StoredForm form(const AnyVariable& variable);
    /// Of one of slabio's files, as they are now.
    void read_bytes(std::size_t offset, std::span<std::byte> bytes) const {
        watch_->file().read_or_zeros(offset, bytes);
    }
    /// The next read looks at the file anew.
    void forget_metadata() { is_stale_ = watch_ != nullptr; }
    /// Of one of slabio's files: its index as it is now, and its path, unless it has lost its name.
    [[nodiscard]] Extract index() { return backend_->index(Sampling::skipped); }
    [[nodiscard]] std::optional<std::filesystem::path> present_path() const { return watch_->present_path(); }

    void set_time_unless_changed(std::chrono::seconds time) const { watch_->set_time_unless_changed(time); }
    /// As `Backend::locate`. What is read from there counts only if the file `is_as_located` afterwards.
    [[nodiscard]] std::optional<StoredChunks> locate(const AnyVariable& variable, const Box& box);
    [[nodiscard]] bool is_as_located(const StoredChunks& chunks) const;

private:
    void steadily(const std::function<void()>& work);

    std::unique_ptr<Backend> backend_;
    std::unique_ptr<FileWatch> watch_;
    bool is_stale_ = false;
    std::size_t openings_ = 0;
};

}  // namespace slabio::detail
