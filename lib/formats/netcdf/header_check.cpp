#include "formats/netcdf/header_check.hpp"

#include "formats/netcdf/model.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

/// Steps through a header, and keeps nothing of it.
class HeaderWalk {
public:
    explicit HeaderWalk(const FileImage& file) : file_(file), size_(file.size()) {}

    /// Returns its size.
    std::size_t walk() {
        const std::uint64_t version = number(4) & 0xFFU;
        count_bytes_ = version == 5 ? 8 : 4;
        number(count_bytes_);  // of steps
        const std::uint64_t dimensions = list(dimension_tag, [&] { count(); });
        attributes();
        list(variable_tag, [&] {
            for (std::uint64_t left = count(most_dimensions); left > 0; --left) {
                require(count() < dimensions);
            }
            attributes();
            type_size();
            number(count_bytes_);          // its size
            number(version == 1 ? 4 : 8);  // its place
        });
        return offset_;
    }

private:
    static constexpr std::uint64_t dimension_tag = 10;
    static constexpr std::uint64_t variable_tag = 11;
    static constexpr std::uint64_t attribute_tag = 12;
    static constexpr std::uint64_t longest_name = 256;
    static constexpr std::uint64_t most_dimensions = 1024;

    void require(bool holds) const {
        if (!holds) {
            fail(ErrorCode::bad_file, "its header is damaged or cut short, before byte {}", offset_);
        }
    }

    /// Big-endian.
    std::uint64_t number(std::size_t bytes) {
        if (offset_ + bytes > window_start_ + window_.size()) {
            window_ = file_.read(window_start_ = offset_, page_bytes);
            require(window_.size() >= bytes);
        }
        std::uint64_t value = 0;
        for (; bytes > 0; --bytes) {
            value = value << 8U | std::to_integer<std::uint64_t>(window_[offset_++ - window_start_]);
        }
        return value;
    }

    std::uint64_t count(std::uint64_t most = INT64_MAX) {
        const std::uint64_t value = number(count_bytes_);
        require(value <= most);
        return value;
    }

    void skip(std::size_t bytes) {
        offset_ += round_up(bytes, 4);
        require(offset_ <= size_);
    }

    std::size_t type_size() {
        const auto type = type_from_netcdf(static_cast<int>(number(4)));
        require(type.has_value());
        return size_of(*type);
    }

    /// Of things that start with a name. Returns how many there are.
    std::uint64_t list(std::uint64_t tag, const std::function<void()>& rest) {
        const std::uint64_t found = number(4);
        const std::uint64_t items = count(size_);
        require(found == tag || items == 0);
        for (std::uint64_t left = items; left > 0; --left) {
            const std::uint64_t length = count(longest_name);
            require(length > 0);
            skip(length);
            rest();
        }
        return items;
    }

    void attributes() {
        list(attribute_tag, [&] {
            const std::size_t bytes = type_size();
            skip(count(size_ / bytes) * bytes);
        });
    }

    const FileImage& file_;
    std::size_t size_;
    std::size_t offset_ = 0;
    std::size_t count_bytes_ = 4;
    std::size_t window_start_ = 0;
    Bytes window_;
};

}  // namespace

std::size_t check_classic_header(const FileImage& file) {
    return HeaderWalk(file).walk();
}

}  // namespace slabio::detail
