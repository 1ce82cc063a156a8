#include <netcdf.h>
#include <netcdf_filter.h>

#include <algorithm>
#include <map>

#include "formats/libraries.hpp"
#include "formats/netcdf/netcdf_c.hpp"
#include "schema/names.hpp"

namespace slabio::detail {
namespace {

class Netcdf4Backend final : public Backend {
public:
    explicit Netcdf4Backend(const std::filesystem::path& path) : file_(path) {}

    Contents describe(const Recorded& recorded) override { return describe_netcdf(file_, recorded); }

    void read(const AnyVariable& variable, const Box& box, std::byte* values) override {
        Place& place = place_of(variable.name);
        move_cache_to(place, size_of(variable.type));
        const NetcdfBox<std::size_t> at(box);
        check_netcdf(nc_get_vara(place.group, place.id, at.start.data(), at.count.data(), values));
    }

    std::optional<std::string> label() override {
        int group = 0;
        if (nc_inq_grp_ncid(file_.root(), own_group, &group) != NC_NOERR) {
            return std::nullopt;
        }
        return file_.attribute(group, NC_GLOBAL, label_name).text();
    }

    Bytes index() override {
        int group = 0;
        int id = 0;
        if (nc_inq_grp_ncid(file_.root(), own_group, &group) != NC_NOERR ||
            nc_inq_varid(group, index_name, &id) != NC_NOERR) {
            return {};
        }
        const auto dimensions = file_.dimensions(group);
        Bytes bytes(dimensions.empty() ? 0 : dimensions[0].length);
        if (!bytes.empty()) {
            read({joined(own_group, index_name), Type::uint8}, whole(bytes.size()), bytes.data());
        }
        return bytes;
    }

private:
    struct Place {
        int group;
        int id;
        bool uncached = false;
    };

    Place& place_of(const std::string& name) {
        if (const auto known = places_.find(name); known != places_.end()) {
            return known->second;
        }
        Place place{file_.root(), 0};
        if (!parent_of(name).empty()) {
            check_netcdf(nc_inq_grp_full_ncid(file_.root(), parent_of(name).c_str(), &place.group));
        }
        check_netcdf(nc_inq_varid(place.group, leaf_of(name).c_str(), &place.id));
        return places_[name] = place;
    }

    void move_cache_to(Place& place, std::size_t cell_bytes) {
        if (place.uncached || &place == cached_) {
            return;
        }
        std::size_t filters = 0;
        check_netcdf(nc_inq_var_filter_ids(place.group, place.id, &filters, nullptr));
        if (filters == 0) {
            set_cache(place, 0);
            place.uncached = true;
            return;
        }
        if (cached_ != nullptr) {
            set_cache(*cached_, 0);
        }
        std::array<std::size_t, max_dimensions + 1> chunk{};
        check_netcdf(nc_inq_var_chunking(place.group, place.id, nullptr, chunk.data()));
        for (const std::size_t length : chunk) {
            cell_bytes *= std::max<std::size_t>(length, 1);
        }
        set_cache(place, std::max(read_cache_bytes, cell_bytes));
        cached_ = &place;
    }

    static void set_cache(const Place& place, std::size_t bytes) {
        check_netcdf(nc_set_var_chunk_cache(place.group, place.id, bytes, read_cache_slots, 1));
    }

    NetcdfC file_;
    std::map<std::string, Place> places_;
    const Place* cached_ = nullptr;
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

std::unique_ptr<Backend> open_netcdf4(const std::filesystem::path& path) {
    return std::make_unique<Netcdf4Backend>(path);
}

}  // namespace slabio::detail
