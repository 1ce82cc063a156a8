#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "formats/netcdf/model.hpp"

namespace slabio::detail {

/// The header of a file in any classic format. PnetCDF needs MPI to read one, and trusts the counts in it;
/// NetCDF-C does not tell where the variables lie.
class ClassicHeader final : public NetcdfContents {
public:
    /// Throws unless it is well-formed.
    explicit ClassicHeader(const FileImage& file);

    [[nodiscard]] std::size_t size() const { return size_; }
    /// Its bytes, without the zeros that an old NetCDF left in a name which it had shortened in place.
    /// PnetCDF could not look such a name up. With a `shift`, they tell of no steps, and of variables that
    /// begin so much later.
    [[nodiscard]] Bytes tidied(const FileImage& file, std::optional<std::size_t> shift) const;
    [[nodiscard]] Format format() const { return format_; }

    [[nodiscard]] int root() const override { return 0; }
    std::vector<StoredDimension> dimensions(int /*group*/) override { return dimensions_; }
    std::vector<StoredVariable> variables(int /*group*/) override { return variables_; }
    std::vector<std::string> attribute_names(int group, int variable) override;
    AttributeValue attribute(int group, int variable, const std::string& name) override;

private:
    class Parser;

    struct PaddedName {
        std::size_t begin;  ///< of its length
        std::size_t end;
        std::string name;
    };

    std::size_t size_ = 0;
    Format format_ = Format::cdf5;
    std::size_t count_bytes_ = 4;
    std::vector<Run> begins_;  ///< where it has each variable's offset
    std::vector<StoredDimension> dimensions_;
    std::vector<StoredVariable> variables_;
    std::vector<std::vector<Attribute>> attributes_;  ///< the file's, and then each variable's
    std::map<std::pair<int, std::string>, std::size_t> attribute_places_;  ///< by variable and name
    std::vector<PaddedName> padded_;
};

/// Sets the number of steps in a header, of which the first 12 bytes will do.
void set_steps_in(std::span<std::byte> header, std::size_t steps);

}  // namespace slabio::detail
