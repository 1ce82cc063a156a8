#pragma once

#include <filesystem>

#include "formats/netcdf/model.hpp"
#include "support/mapped_file.hpp"

namespace slabio::detail {

/// Throws unless `status`, from NetCDF-C, is success.
void check_netcdf(int status, ErrorCode code = ErrorCode::io);

/// A NetCDF-4 file's metadata, through NetCDF-C.
class NetcdfC final : public NetcdfModel {
public:
    /// Creates the file, on this rank alone.
    NetcdfC(const std::filesystem::path& path, const Hints& hints);
    /// Opens it for reading, likewise.
    explicit NetcdfC(const FileImage& image);
    ~NetcdfC() override;
    NetcdfC(const NetcdfC&) = delete;
    NetcdfC& operator=(const NetcdfC&) = delete;

    void close();

    [[nodiscard]] int root() const override { return id_; }
    int define_group(int parent, const std::string& name) override;
    int define_dimension(int group, const std::string& name, std::size_t length) override;
    int define_variable(int group, const StoredVariable& variable) override;
    void put_attribute(int group, int variable, const std::string& name,
                       const AttributeValue& value) override;
    std::vector<std::pair<std::string, int>> subgroups(int group) override;
    std::vector<StoredDimension> dimensions(int group) override;
    std::vector<StoredVariable> variables(int group) override;
    std::vector<std::string> attribute_names(int group, int variable) override;
    AttributeValue attribute(int group, int variable, const std::string& name) override;

private:
    std::optional<MappedFile> mapped_;
    int id_ = -1;
};

}  // namespace slabio::detail
