#include <netcdf.h>
#include <netcdf_filter.h>
#include <netcdf_par.h>

#include <algorithm>
#include <map>

#include "formats/libraries.hpp"
#include "formats/netcdf/netcdf_c.hpp"
#include "schema/names.hpp"

namespace slabio::detail {
namespace {

class Netcdf4Backend final : public Backend {
public:
    explicit Netcdf4Backend(const OpenRequest& request) : file_(request) {
        // NetCDF reads a variable's metadata when it is first used, and reads it collectively: a rank that
        // alone used a variable would hang. So every rank inquires about everything now.
        std::vector<std::pair<std::string, int>> groups{{"", file_.root()}};
        while (!groups.empty()) {
            const auto [name, group] = groups.back();
            groups.pop_back();
            file_.attribute_names(group, NC_GLOBAL);
            int id = 0;
            for (const auto& variable : file_.variables(group)) {
                file_.attribute_names(group, id);
                places_[joined(name, variable.name)] = {group, id++};
            }
            for (const auto& [child, child_id] : file_.subgroups(group)) {
                groups.emplace_back(joined(name, child), child_id);
            }
        }
    }

    Contents describe(const Recorded& recorded) override { return describe_netcdf(file_, recorded); }

    void read(const AnyVariable& variable, const Box& box, std::byte* values) override {
        Place& place = places_.at(variable.name);
        move_cache_to(place, size_of(variable.type));
        const NetcdfBox<std::size_t> at(box);
        check_netcdf(nc_get_vara(place.group, place.id, at.start.data(), at.count.data(), values));
    }

    void write(const AnyVariable& variable, const Box& box, const std::byte* values) override {
        const Place& place = places_.at(variable.name);
        const NetcdfBox<std::size_t> at(box);
        check_netcdf(nc_put_vara(place.group, place.id, at.start.data(), at.count.data(), values));
    }

    std::optional<std::string> label() override {
        int group = 0;
        if (nc_inq_grp_ncid(file_.root(), own_group, &group) != NC_NOERR) {
            return std::nullopt;
        }
        return file_.attribute(group, NC_GLOBAL, label_name).text();
    }

    Bytes index() override {
        const auto place = places_.find(joined(own_group, index_name));
        if (place == places_.end()) {
            return {};
        }
        const auto dimensions = file_.dimensions(place->second.group);
        Bytes bytes(dimensions.empty() ? 0 : dimensions[0].length);
        if (!bytes.empty()) {
            read({place->first, Type::uint8}, whole(bytes.size()), bytes.data());
        }
        return bytes;
    }

    void set_label(const std::string& label) override {
        file_.put_attribute(places_.at(joined(own_group, index_name)).group, NC_GLOBAL, label_name, label);
    }

    void set_index(ByteSpan index) override {
        const AnyVariable variable{joined(own_group, index_name), Type::uint8};
        const Place& place = places_.at(variable.name);
        check_netcdf(nc_var_par_access(place.group, place.id, NC_COLLECTIVE));  // Only then may it grow.
        write(variable, whole(index.size()), index.data());
    }

    void set_ranges(const RangeAttributes& ranges) override {
        for (const auto& [name, value] : ranges) {
            const Place& place = places_.at(name);
            if (value) {
                file_.put_attribute(place.group, place.id, range_attribute, *value);
            } else if (const int status = nc_del_att(place.group, place.id, range_attribute);
                       status != NC_ENOTATT) {
                check_netcdf(status);
            }
        }
    }

    void flush() override { check_netcdf(nc_sync(file_.root())); }
    void close() override { file_.close(); }

private:
    struct Place {
        int group;
        int id;
        bool uncached = false;
    };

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

std::unique_ptr<Backend> open_netcdf4(const OpenRequest& request) {
    return std::make_unique<Netcdf4Backend>(request);
}

}  // namespace slabio::detail
