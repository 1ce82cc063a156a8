#include "formats/netcdf/classic_header.hpp"

#include "support/bulk_copy.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

void set_number(std::span<std::byte> field, std::uint64_t number, std::string_view what) {
    if (field.size() == 4 && number > INT32_MAX) {
        fail(ErrorCode::unsupported, "its format cannot hold {} of {}; CDF-5 can", what, number);
    }
    for (std::size_t i = field.size(); i-- > 0; number >>= 8U) {
        field[i] = static_cast<std::byte>(number);
    }
}

}  // namespace

void set_steps_in(std::span<std::byte> header, std::size_t steps) {
    set_number(header.subspan(4, header[3] == std::byte{5} ? 8 : 4), steps, "a number of steps");
}

class ClassicHeader::Parser {
public:
    Parser(const FileImage& file, ClassicHeader& header) : file_(file), header_(header) {}

    void parse() {
        const std::uint64_t version = number(4) & 0xFFU;
        header_.count_bytes_ = version == 5 ? 8 : 4;
        header_.format_ = version == 1 ? Format::cdf1 : version == 2 ? Format::cdf2 : Format::cdf5;
        steps_ = count();
        list(dimension_tag, [&](std::string name) { add_dimension(std::move(name)); });
        add_attributes();
        list(variable_tag, [&](std::string name) { add_variable(std::move(name), version == 1 ? 4 : 8); });
        header_.size_ = offset_;
        for (const StoredVariable& variable : header_.variables_) {
            require(variable.begin >= offset_);
        }
    }

private:
    static constexpr std::uint64_t dimension_tag = 10;
    static constexpr std::uint64_t variable_tag = 11;
    static constexpr std::uint64_t attribute_tag = 12;
    static constexpr std::uint64_t longest_name = 256;
    static constexpr std::uint64_t most_dimensions = 1024;
    /// Two such numbers can be added.
    static constexpr std::uint64_t most_bytes = INT64_MAX / 2;

    void require(bool holds) const {
        if (!holds) {
            fail(ErrorCode::bad_file, "its header is damaged or cut short, before byte {}", offset_);
        }
    }

    /// Steps over their padding too.
    ByteSpan take(std::size_t bytes) {
        require(round_up(bytes, 4) <= file_.size() - offset_);
        if (offset_ + bytes > window_start_ + window_.size()) {
            window_ = file_.read(window_start_ = offset_, std::max(bytes, 4 * page_bytes));
        }
        return ByteSpan(window_).subspan(std::exchange(offset_, offset_ + round_up(bytes, 4)) - window_start_,
                                         bytes);
    }

    /// Big-endian.
    std::uint64_t number(std::size_t bytes) {
        std::uint64_t value = 0;
        for (const std::byte each : take(bytes)) {
            value = value << 8U | std::to_integer<std::uint64_t>(each);
        }
        return value;
    }

    std::uint64_t count(std::uint64_t most = INT64_MAX) {
        const std::uint64_t value = number(header_.count_bytes_);
        require(value <= most);
        return value;
    }

    Type type() {
        const auto found = type_from_netcdf(static_cast<int>(number(4)));
        require(found.has_value());
        return *found;
    }

    /// Of things that start with a name.
    void list(std::uint64_t tag, const std::function<void(std::string name)>& rest) {
        const std::uint64_t found = number(4);
        const std::uint64_t items = count(file_.size());
        require(found == tag || items == 0);
        for (std::uint64_t left = items; left > 0; --left) {
            const std::size_t begin = offset_;
            std::string name = text_of(take(count(longest_name)));
            if (const std::size_t zero = name.find('\0'); zero != std::string::npos) {
                name.resize(zero);
                header_.padded_.push_back({begin, offset_, name});
            }
            require(!name.empty());
            rest(std::move(name));
        }
    }

    void add_dimension(std::string name) {
        const std::uint64_t length = count();
        require(length > 0 || !std::exchange(has_unlimited_, true));
        header_.dimensions_.push_back({static_cast<int>(header_.dimensions_.size()), std::move(name),
                                       length > 0 ? length : steps_, length == 0});
    }

    void add_attributes() {
        const int variable = global + static_cast<int>(header_.attributes_.size());
        std::vector<Attribute>& attributes = header_.attributes_.emplace_back();
        list(attribute_tag, [&](std::string name) {
            const Type own = type();
            const ByteSpan stored = take(count(file_.size() / size_of(own)) * size_of(own));
            Bytes values(stored.begin(), stored.end());
            swap_bytes(values, size_of(own));
            header_.attribute_places_.try_emplace({variable, name}, attributes.size());
            attributes.push_back({std::move(name), {own, values}});
        });
    }

    void add_variable(std::string name, std::size_t offset_bytes) {
        StoredVariable variable{std::move(name), {}, {}};
        std::uint64_t bytes = 1;
        const auto multiply = [&](std::uint64_t factor) {
            require(!__builtin_mul_overflow(bytes, std::max<std::uint64_t>(factor, 1), &bytes));
        };
        for (std::uint64_t left = count(most_dimensions); left > 0; --left) {
            const std::uint64_t id = count();
            require(id < header_.dimensions_.size() &&
                    (!header_.dimensions_[id].unlimited || variable.dimensions.empty()));
            multiply(header_.dimensions_[id].length);
            variable.dimensions.push_back(static_cast<int>(id));
        }
        add_attributes();
        variable.type = type();
        multiply(size_of(*variable.type));
        number(header_.count_bytes_);  // its size, which a large one's does not fit in
        header_.begins_.push_back({offset_, offset_bytes});
        variable.begin = number(offset_bytes);
        require(variable.begin <= most_bytes && bytes <= most_bytes - data_bytes_);
        data_bytes_ += bytes;
        header_.variables_.push_back(std::move(variable));
    }

    const FileImage& file_;
    ClassicHeader& header_;
    std::size_t offset_ = 0;
    std::size_t window_start_ = 0;
    Bytes window_;
    std::uint64_t steps_ = 0;
    bool has_unlimited_ = false;
    std::uint64_t data_bytes_ = 0;
};

ClassicHeader::ClassicHeader(const FileImage& file) {
    Parser(file, *this).parse();
}

Bytes ClassicHeader::tidied(const FileImage& file, std::optional<std::size_t> shift) const {
    Bytes bytes = file.read(0, size_);
    if (shift) {
        set_steps_in(bytes, 0);
        for (std::size_t i = 0; i < begins_.size(); ++i) {
            set_number(std::span(bytes).subspan(begins_[i].start, begins_[i].length),
                       variables_[i].begin + *shift, "an offset");
        }
    }
    // NOLINTNEXTLINE(modernize-loop-convert): Clang 14 cannot compile a reverse view
    for (auto each = padded_.rbegin(); each != padded_.rend(); ++each) {
        const auto place = [&](std::size_t offset) { return bytes.begin() + static_cast<long>(offset); };
        const std::size_t name_begin = each->begin + count_bytes_;
        std::fill(place(each->begin), place(each->end), std::byte{0});
        bytes[name_begin - 1] = static_cast<std::byte>(each->name.size());  // It is less than 256.
        std::ranges::copy(bytes_of(each->name), place(name_begin));
        bytes.erase(place(name_begin + round_up(each->name.size(), 4)), place(each->end));
    }
    return bytes;
}

std::vector<std::string> ClassicHeader::attribute_names(int /*group*/, int variable) {
    std::vector<std::string> names;
    for (const Attribute& each : attributes_.at(static_cast<std::size_t>(variable - global))) {
        names.push_back(each.name);
    }
    return names;
}

AttributeValue ClassicHeader::attribute(int /*group*/, int variable, const std::string& name) {
    const auto place = attribute_places_.find({variable, name});
    if (place == attribute_places_.end()) {
        fail(ErrorCode::not_found, "there is no attribute \"{}\"", name);
    }
    return attributes_[static_cast<std::size_t>(variable - global)][place->second].value;
}

}  // namespace slabio::detail
