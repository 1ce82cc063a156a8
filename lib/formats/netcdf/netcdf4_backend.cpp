#include <netcdf.h>

#include "formats/libraries.hpp"
#include "formats/netcdf/netcdf_c.hpp"
#include "schema/names.hpp"

namespace slabio::detail {
namespace {

class Netcdf4Backend final : public Backend {
public:
    explicit Netcdf4Backend(const std::filesystem::path& path) : file_(path), hdf5_(read_hdf5(path)) {}

    Contents describe(const Recorded& recorded) override { return describe_netcdf(file_, recorded); }

    // For each read of a variable with steps, NetCDF-C goes through all the others to count the steps. So it
    // reads only what HDF5 cannot: steps that another program left out of a variable, which it fills in.
    void read(const AnyVariable& variable, const Box& box, std::byte* values) override {
        try {
            hdf5_->read(variable, box, values);
        } catch (const Error&) {
            int group = file_.root();
            int id = 0;
            if (!parent_of(variable.name).empty()) {
                check_netcdf(nc_inq_grp_full_ncid(file_.root(), parent_of(variable.name).c_str(), &group));
            }
            check_netcdf(nc_inq_varid(group, leaf_of(variable.name).c_str(), &id));
            const NetcdfBox<std::size_t> at(box);
            check_netcdf(nc_get_vara(group, id, at.start.data(), at.count.data(), values));
        }
    }

    std::optional<std::string> label() override { return hdf5_->label(); }
    Extract index() override { return hdf5_->index(); }

private:
    NetcdfC file_;
    std::unique_ptr<Backend> hdf5_;
};

}  // namespace

void create_netcdf4(const std::filesystem::path& path, const Blueprint& blueprint, const Hints& hints) {
    NetcdfC file(path, hints);
    define_netcdf(file, blueprint);
    const int group = file.define_group(file.root(), own_group);
    file.put_attribute(group, NC_GLOBAL, label_name, blueprint.label);
    const int bytes = file.define_dimension(group, "bytes", NC_UNLIMITED);
    file.define_variable(group, {index_name, Type::uint8, {bytes}, {index_chunk_bytes}});
    check_netcdf(nc_enddef(file.root()));
    file.close();
}

std::unique_ptr<Backend> read_netcdf4(const std::filesystem::path& path) {
    return std::make_unique<Netcdf4Backend>(path);
}

}  // namespace slabio::detail
