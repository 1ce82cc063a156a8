#pragma once

#include <cstdio>

#include "interpose/pnetcdf/cells.hpp"

namespace slabio::interpose::pnetcdf {

/// Independent puts to records that the writer lacks. It can add those only in a collective call.
class HeldPuts {
public:
    /// Values beyond the first 16 MiB wait in a nameless file beside this one.
    explicit HeldPuts(std::filesystem::path beside) : beside_(std::move(beside)) {}

    [[nodiscard]] bool empty() const { return puts_.empty(); }
    void add(const Variable& variable, const StridedBox& cells, const std::byte* values);
    /// Lays their values over those of a get.
    void lay_over(const Variable& variable, const StridedBox& cells, std::byte* values);
    /// Hands each to `put` with its variable's number, in order, and forgets them.
    void drain(const std::function<void(std::size_t, const StridedBox&, const std::byte*)>& put);

private:
    struct Put {
        StridedBox cells;
        std::size_t offset;
        std::size_t bytes;
        bool is_in_file;
    };

    /// They are there until the next call.
    const std::byte* values_of(const Put& put);

    std::filesystem::path beside_;
    std::map<std::size_t, std::vector<Put>> puts_;  ///< by variable
    std::vector<std::byte> memory_;
    std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
    std::size_t file_bytes_ = 0;
    std::vector<std::byte> loaded_;
};

}  // namespace slabio::interpose::pnetcdf
