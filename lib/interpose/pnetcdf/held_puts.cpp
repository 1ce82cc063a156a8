#include "interpose/pnetcdf/held_puts.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <system_error>

namespace slabio::interpose::pnetcdf {
namespace {

void require(bool has_worked, const std::filesystem::path& beside) {
    if (!has_worked) {
        throw std::system_error(
            errno, std::generic_category(),
            beside.string() + ": cannot keep the values of new records in a file beside it");
    }
}

}  // namespace

void HeldPuts::add(const Variable& variable, const StridedBox& cells, const std::byte* values) {
    constexpr std::size_t most_bytes_in_memory = std::size_t{16} << 20U;
    const std::size_t bytes = cells.count.cells() * size_of(variable.variable.type);
    if (memory_.size() + bytes <= most_bytes_in_memory) {
        puts_[variable.number].push_back({cells, memory_.size(), bytes, false});
        memory_.insert(memory_.end(), values, values + bytes);
        return;
    }
    if (!file_) {
        std::string name = beside_.parent_path() / ".slabio-XXXXXX";
        file_.reset(::fdopen(::mkostemp(name.data(), O_CLOEXEC), "w+"));
        require(file_ && ::unlink(name.c_str()) == 0, beside_);
    }
    require(::fseeko(file_.get(), static_cast<off_t>(file_bytes_), SEEK_SET) == 0 &&
                std::fwrite(values, bytes, 1, file_.get()) == 1,
            beside_);
    puts_[variable.number].push_back({cells, std::exchange(file_bytes_, file_bytes_ + bytes), bytes, true});
}

const std::byte* HeldPuts::values_of(const Put& put) {
    if (!put.is_in_file) {
        return &memory_[put.offset];
    }
    loaded_.resize(put.bytes);
    require(::fseeko(file_.get(), static_cast<off_t>(put.offset), SEEK_SET) == 0 &&
                std::fread(loaded_.data(), put.bytes, 1, file_.get()) == 1,
            beside_);
    return loaded_.data();
}

void HeldPuts::lay_over(const Variable& variable, const StridedBox& cells, std::byte* values) {
    const auto end_of = [](const StridedBox& box) {
        return box.start[0] + (box.count[0] - 1) * box.stride[0] + 1;
    };
    if (const auto found = puts_.find(variable.number); found != puts_.end()) {
        for (const Put& put : found->second) {
            if (put.cells.start[0] < end_of(cells) && cells.start[0] < end_of(put.cells)) {
                copy_common(put.cells, values_of(put), cells, values, size_of(variable.variable.type));
            }
        }
    }
}

void HeldPuts::drain(const std::function<void(std::size_t, const StridedBox&, const std::byte*)>& put) {
    for (const auto& [variable, puts] : std::exchange(puts_, {})) {
        for (const Put& each : puts) {
            put(variable, each.cells, values_of(each));
        }
    }
    memory_.clear();
    file_bytes_ = 0;
}

}  // namespace slabio::interpose::pnetcdf
