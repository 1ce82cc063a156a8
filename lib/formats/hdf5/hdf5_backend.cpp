#include <algorithm>
#include <map>

#include "formats/hdf5/describe.hpp"
#include "formats/hdf5/values.hpp"
#include "formats/libraries.hpp"
#include "schema/names.hpp"

namespace slabio::detail {
namespace {

Handle open_hdf5_file(const OpenRequest& request) {
    const QuietHdf5 quiet;
    return Handle(
        H5Fopen(request.path.c_str(), request.access == Access::read ? H5F_ACC_RDONLY : H5F_ACC_RDWR,
                mpi_access(request.comm, request.hints)),
        ErrorCode::bad_file);
}

bool has_link(hid_t file, const std::string& path) {
    return H5Lexists(file, path.c_str(), H5P_DEFAULT) > 0;
}

/// Most datasets are opened when first used, by each rank for itself: writing their values changes no
/// metadata, since all their space was allocated at creation.
class Hdf5Backend final : public WritableBackend {
public:
    Hdf5Backend(const OpenRequest& request, Format format)
        : file_(open_hdf5_file(request)), format_(format), reads_only_(request.access == Access::read) {
        const QuietHdf5 quiet;
        for (const std::string& name : request.changing) {
            dataset(name);
        }
    }

    Contents describe(const Recorded& recorded) override {
        const QuietHdf5 quiet;
        return describe_hdf5(file_, recorded);
    }

    void read(const AnyVariable& variable, const Box& box, std::byte* values) override {
        transfer(H5Dread, variable.name, &box, values);
    }

    void write(const AnyVariable& variable, const Box& box, const std::byte* values) override {
        transfer(H5Dwrite, variable.name, &box, values);
    }

    void write_together(const AnyVariable& variable, const Box* box, const std::byte* values) override {
        const QuietHdf5 quiet;
        const Handle list(H5Pcreate(H5P_DATASET_XFER));
        check_hdf5(H5Pset_dxpl_mpio(list, H5FD_MPIO_COLLECTIVE));
        const std::byte nothing{};
        transfer(H5Dwrite, variable.name, box, box != nullptr ? values : &nothing, list);
    }

    void grow(const Growth& growth, std::size_t steps) override {
        const QuietHdf5 quiet;
        for (const AnyVariable& variable : growth.variables) {
            extend(dataset(variable.name).handle, steps);
        }
        // NetCDF takes the length from the variables, and leaves a scale that is none of them empty.
        if (format_ == Format::hdf5) {
            extend(open_dataset(growth.dimension, 0), steps);
        }
    }

    std::optional<std::string> label() override {
        const QuietHdf5 quiet;
        if (!has_link(file_, own_group)) {
            return std::nullopt;
        }
        return read_attribute(Handle(H5Oopen(file_, own_group, H5P_DEFAULT)), label_name).text();
    }

    Bytes index() override {
        const QuietHdf5 quiet;
        if (!has_link(file_, index_path_)) {
            return {};
        }
        const Lengths extent = extent_of(Handle(H5Dget_space(dataset(index_path_).handle)));
        Bytes bytes(extent.size() == 1 && dataset(index_path_).memory.type == Type::uint8 ? extent[0] : 0);
        if (!bytes.empty()) {
            read({index_path_}, whole(bytes.size()), bytes.data());
        }
        return bytes;
    }

    void set_label(const std::string& label) override {
        const QuietHdf5 quiet;
        overwrite_text(Handle(H5Oopen(file_, own_group, H5P_DEFAULT)), label_name, label);
    }

    void set_index(ByteSpan index) override {
        const QuietHdf5 quiet;
        const hsize_t size = index.size();
        check_hdf5(H5Dset_extent(dataset(index_path_).handle, &size));
        write({index_path_}, whole(index.size()), index.data());
    }

    void set_ranges(const RangeAttributes& ranges) override {
        const QuietHdf5 quiet;
        for (const auto& [name, value] : ranges) {
            const hid_t object = dataset(name).handle;
            if (check_hdf5(H5Aexists(object, range_attribute)) > 0) {
                check_hdf5(H5Adelete(object, range_attribute));
            }
            if (value) {
                write_attribute(object, range_attribute, *value);
            }
        }
    }

    void flush() override {
        const QuietHdf5 quiet;
        check_hdf5(H5Fflush(file_, H5F_SCOPE_LOCAL));
    }

    void close() override {
        const QuietHdf5 quiet;
        datasets_.clear();
        check_hdf5(H5Fclose(file_.release()));
    }

private:
    struct Dataset {
        Handle handle;
        MemoryType memory;
    };

    [[nodiscard]] Handle open_dataset(const std::string& path, std::size_t cache_bytes) const {
        const Handle access(H5Pcreate(H5P_DATASET_ACCESS));
        check_hdf5(H5Pset_chunk_cache(access, read_cache_slots, cache_bytes, 1));
        return Handle(H5Dopen2(file_, path.c_str(), access));
    }

    const Dataset& dataset(const std::string& name) {
        if (const auto open = datasets_.find(name); open != datasets_.end()) {
            return open->second;
        }
        const std::string path =
            has_link(file_, non_coordinate_path(name)) ? non_coordinate_path(name) : name;
        Handle handle = open_dataset(path, 0);
        MemoryType memory = memory_type(Handle(H5Dget_type(handle)));
        if (reads_only_ && !filters_of(handle).empty()) {
            const std::size_t chunk_bytes = Shape(chunk_of(handle)).cells() * size_of(memory.type);
            handle = Handle();  // A dataset keeps the cache of its first handle.
            datasets_.erase(std::exchange(cached_, name));
            handle = open_dataset(path, std::max(read_cache_bytes, chunk_bytes));
        }
        return datasets_.emplace(name, Dataset{std::move(handle), std::move(memory)}).first->second;
    }

    static void extend(hid_t dataset, std::size_t steps) {
        Lengths extent = extent_of(Handle(H5Dget_space(dataset)));
        if (extent[0] < steps) {
            extent[0] = steps;
            check_hdf5(H5Dset_extent(dataset, extent.data()));
        }
    }

    template <class Call, class Byte>
    void transfer(Call call, const std::string& name, const Box* box, Byte* values,
                  hid_t list = H5P_DEFAULT) {
        const QuietHdf5 quiet;
        const auto& [handle, memory] = dataset(name);
        const Handle space(H5Dget_space(handle));
        if (box == nullptr) {
            check_hdf5(H5Sselect_none(space));
            check_hdf5(call(handle, memory.handle, space, space, list, values));
            return;
        }
        Lengths start = lengths_of(box->start);
        Lengths count = lengths_of(box->count);
        if (H5Sget_simple_extent_ndims(space) > static_cast<int>(count.size())) {
            start.push_back(0);  // NetCDF's dimension for a complex number's parts
            count.push_back(2);
        }
        if (!count.empty()) {
            check_hdf5(
                H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr));
        }
        check_hdf5(call(handle, memory.handle, make_space(count), space, list, values));
    }

    Handle file_;
    Format format_;
    bool reads_only_;
    std::map<std::string, Dataset> datasets_;
    std::string cached_;
    std::string index_path_ = joined(own_group, index_name);
};

}  // namespace

std::unique_ptr<WritableBackend> open_hdf5(const OpenRequest& request, Format format) {
    return std::make_unique<Hdf5Backend>(request, format);
}

bool hdf5_file_is_netcdf(const std::filesystem::path& path) {
    const Handle file = open_hdf5_file({path});
    const QuietHdf5 quiet;
    return H5Aexists(file, "_NCProperties") > 0;
}

}  // namespace slabio::detail
