#pragma once

#include <filesystem>

#include "formats/netcdf/model.hpp"

namespace slabio::detail {

/// Throws unless `status`, from NetCDF-C, is success.
void check_netcdf(int status, ErrorCode code = ErrorCode::io);

/// A new NetCDF-4 file's metadata, as NetCDF-C defines it.
class NetcdfC final : public NetcdfModel {
public:
    /// Creates the file, on this rank alone.
    NetcdfC(const std::filesystem::path& path, const Hints& hints);
    ~NetcdfC() override;
    NetcdfC(const NetcdfC&) = delete;
    NetcdfC& operator=(const NetcdfC&) = delete;

    void close();

    [[nodiscard]] int root() const override { return id_; }
    int define_group(int parent, const std::string& name) override;
    int define_dimension(int group, const std::string& name, std::size_t length) override;
    int define_variable(int group, const NetcdfContents::StoredVariable& variable) override;
    void put_attribute(int group, int variable, const std::string& name,
                       const AttributeValue& value) override;

private:
    int id_ = -1;
};

}  // namespace slabio::detail
