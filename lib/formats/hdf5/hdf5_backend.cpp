#include <algorithm>
#include <map>

#include "comm/mpi_call.hpp"
#include "formats/hdf5/describe.hpp"
#include "formats/hdf5/growth.hpp"
#include "formats/hdf5/transfer.hpp"
#include "formats/hdf5/values.hpp"
#include "formats/libraries.hpp"
#include "schema/names.hpp"
#include "support/fail.hpp"
#include "support/posix_file.hpp"

namespace slabio::detail {
namespace {

/// The chunk cache of the compressed variable being read. No other variable has one: a cache would read a
/// whole chunk for each small box, and hold memory for every variable.
constexpr std::size_t read_cache_bytes = 64 * mebibyte;
constexpr std::size_t read_cache_slots = 4133;

Handle open_hdf5_file(const OpenRequest& request) {
    const QuietHdf5 quiet;
    const Handle access = mpi_access(request.comm, request.hints);
    if (!request.changing.empty()) {
        prepare_for_growth(access, request.changing.size());
    }
    return Handle(
        H5Fopen(request.path.c_str(), request.access == Access::read ? H5F_ACC_RDONLY : H5F_ACC_RDWR, access),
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
        : file_(open_hdf5_file(request)),
          path_(request.path),
          comm_(request.comm),
          alignment_(alignment_for(request.hints)),
          format_(format),
          reads_only_(request.access == Access::read) {
        const QuietHdf5 quiet;
        MPI_Comm_rank(comm_, &rank_);
        for (const std::string& name : request.changing) {
            dataset(name);
        }
    }

    Contents describe(const Recorded& recorded) override {
        const QuietHdf5 quiet;
        return describe_hdf5(file_, recorded);
    }

    void read(const AnyVariable& variable, const Box& box, std::byte* values) override {
        transfer(H5Dread, variable.name, box, values);
    }

    void write(const AnyVariable& variable, const Box& box, const std::byte* values) override {
        transfer(H5Dwrite, variable.name, box, values);
    }

    void write_together(std::span<const VariableWrite> writes) override {
        const QuietHdf5 quiet;
        together([&] {
            const Handle list(H5Pcreate(H5P_DATASET_XFER));
            check_hdf5(H5Pset_dxpl_mpio(list, H5FD_MPIO_COLLECTIVE));
            std::vector<Transfer> transfers;
            std::vector<const void*> values;
            for (const VariableWrite& write : writes) {
                transfers.push_back(transfer_of(write.variable.name, write.box));
                if (write.box && !filters_of(transfers.back().dataset).empty()) {
                    Lengths count = lengths_of(write.box->count);
                    count.push_back(2);  // in case it has NetCDF's dimension for a complex number's parts
                    new_bytes_ += space_for(transfers.back().dataset, count, alignment_);
                }
                values.push_back(write.box ? static_cast<const void*>(write.values) : &write);  // never null
            }
            write_all(transfers, values, list);
        });
    }

    void grow(const Growth& growth, std::size_t steps) override {
        const QuietHdf5 quiet;
        together([&] {
            for (const AnyVariable& variable : growth.variables) {
                extend(dataset(variable.name).handle, steps);
            }
            // NetCDF takes the length from the variables, and leaves a scale that is none of them empty.
            if (format_ == Format::hdf5) {
                extend(open_dataset(growth.dimension, 0), steps);
            }
        });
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
        new_bytes_ += space_for(dataset(index_path_).handle, {size}, alignment_);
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
        together([&] {
            lengthen(comm_, path_, std::exchange(new_bytes_, 0), datasets_.size());
            check_hdf5(H5Fflush(file_, H5F_SCOPE_LOCAL));
        });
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

    /// A rank on which a collective call of HDF5 fails leaves it halfway: the others wait in it for ever, and
    /// the MPI file keeps a view that sends later writes, those of closing too, to wrong places. So callers
    /// make sure of room first, and a failure that comes all the same ends the job, which can then be
    /// resumed.
    void together(const std::function<void()>& call) const {
        try {
            watch_for_disk_faults(call);
        } catch (const std::exception& error) {
            int ranks = 1;
            MPI_Comm_size(comm_, &ranks);
            if (ranks > 1) {
                abort_job(fmt::format(
                    "{}: a collective write failed ({}); aborting the job, since HDF5 would hang it. "
                    "What was checkpointed can be resumed",
                    path_.string(), error.what()));
            }
            if (void* file = nullptr; H5Fget_vfd_handle(file_, H5P_DEFAULT, &file) >= 0) {
                MPI_File_set_view(*static_cast<MPI_File*>(file), 0, MPI_BYTE, MPI_BYTE, "native",
                                  MPI_INFO_NULL);
            }
            throw;
        }
    }

    void extend(hid_t dataset, std::size_t steps) {
        Lengths extent = extent_of(Handle(H5Dget_space(dataset)));
        if (extent[0] < steps) {
            Lengths added = extent;
            added[0] = steps - std::exchange(extent[0], steps);
            new_bytes_ += rank_ == 0 ? space_for(dataset, added, alignment_) : 0;
            check_hdf5(H5Dset_extent(dataset, extent.data()));
        }
    }

    Transfer transfer_of(const std::string& name, const std::optional<Box>& box) {
        const auto& [handle, memory] = dataset(name);
        return select(handle, memory.handle, box);
    }

    template <class Call, class Byte>
    void transfer(Call call, const std::string& name, const Box& box, Byte* values) {
        const QuietHdf5 quiet;
        const Transfer one = transfer_of(name, box);
        check_hdf5(call(one.dataset, one.type, one.in_memory, one.in_file, H5P_DEFAULT, values));
    }

    Handle file_;
    std::filesystem::path path_;
    MPI_Comm comm_;
    int rank_ = 0;
    Alignment alignment_;
    std::size_t new_bytes_ = 0;  ///< more than this rank has added to the file since the last flush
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
