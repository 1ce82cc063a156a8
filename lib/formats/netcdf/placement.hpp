#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>

#include "formats/netcdf/classic_header.hpp"
#include "formats/netcdf/pnetcdf.hpp"

namespace slabio::detail {

/// Where a classic file's variables lie in it.
class Placement {
public:
    struct Place {
        int id;
        std::size_t begin;
        std::size_t record_stride;  ///< 0 unless its first dimension is the unlimited one
        std::size_t bytes = 0;      ///< of one step, if it has steps

        friend bool operator==(const Place&, const Place&) = default;
    };

    explicit Placement(Pnetcdf& file) : Placement(file, file.header_bytes()) {}
    explicit Placement(ClassicHeader& file) : Placement(file, file.size()) {}

    const Place& operator[](const std::string& variable) const { return places_.at(variable); }
    [[nodiscard]] const std::map<std::string, Place>& places() const { return places_; }
    [[nodiscard]] bool has_same_places(const Placement& other) const { return places_ == other.places_; }

    [[nodiscard]] std::size_t header_bytes() const { return header_bytes_; }
    /// How far the header can grow.
    [[nodiscard]] std::size_t data_offset() const { return data_offset_.value_or(header_bytes_); }
    /// The index follows the data, where the format's readers never look.
    [[nodiscard]] std::size_t index_offset() const;
    [[nodiscard]] std::size_t steps() const { return steps_; }
    void set_steps(std::size_t steps) { steps_ = steps; }

    [[nodiscard]] std::size_t offset_of(const AnyVariable& variable, Shape cell) const;
    /// How many of a variable's cells, from the first on in C order, lie whole in the first `bytes` of the
    /// file.
    [[nodiscard]] std::size_t cells_within(const AnyVariable& variable, std::size_t bytes) const;

private:
    Placement(NetcdfContents& file, std::size_t header_bytes);

    std::map<std::string, Place> places_;
    std::size_t header_bytes_;
    std::optional<std::size_t> data_offset_;
    std::size_t fixed_end_;
    std::optional<std::size_t> steps_begin_;
    std::size_t stride_ = 0;
    std::size_t steps_ = 0;
};

}  // namespace slabio::detail
