#pragma once

#include <filesystem>

#include "formats/netcdf/model.hpp"

namespace slabio::detail {

/// Throws unless `status`, from PnetCDF, is success.
void check_pnetcdf(int status, ErrorCode code = ErrorCode::io);

/// A classic file's metadata, through PnetCDF. Its one group is the root.
class Pnetcdf final : public NetcdfContents, public NetcdfModel {
public:
    /// Creates a file, on this rank alone.
    Pnetcdf(const std::filesystem::path& path, Format format, const Hints& hints);
    /// Opens a copy in memory of a file's header, to change that. Throws unless it is well-formed.
    /// `shift` is as for `ClassicHeader::tidied`.
    explicit Pnetcdf(const FileImage& image, std::optional<std::size_t> shift = {});
    ~Pnetcdf() override;
    Pnetcdf(const Pnetcdf&) = delete;
    Pnetcdf& operator=(const Pnetcdf&) = delete;

    /// That copy.
    [[nodiscard]] PosixFile& copy() { return copy_.value(); }
    [[nodiscard]] std::size_t header_bytes() const;
    [[nodiscard]] bool has_attribute(int variable, const std::string& name) const;
    void close();

    [[nodiscard]] int root() const override { return id_; }
    int define_group(int parent, const std::string& name) override;
    int define_dimension(int group, const std::string& name, std::size_t length) override;
    int define_variable(int group, const StoredVariable& variable) override;
    void put_attribute(int group, int variable, const std::string& name,
                       const AttributeValue& value) override;
    std::vector<StoredDimension> dimensions(int group) override;
    std::vector<StoredVariable> variables(int group) override;
    std::vector<std::string> attribute_names(int group, int variable) override;
    AttributeValue attribute(int group, int variable, const std::string& name) override;

private:
    std::optional<PosixFile> copy_;
    int id_ = -1;
};

}  // namespace slabio::detail
