// How a copy takes its metadata straight from an original that HDF5 stores too, and with that all the values
// that the ranks do not move.
#include <algorithm>
#include <map>

#include "formats/hdf5/carrier.hpp"
#include "formats/hdf5/describe.hpp"
#include "formats/hdf5/heap_guard.hpp"
#include "formats/hdf5/own_marks.hpp"
#include "formats/hdf5/scales.hpp"
#include "formats/hdf5/staged_hdf5.hpp"
#include "formats/hdf5/storage.hpp"
#include "formats/libraries.hpp"
#include "geometry/boxes.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

/// A creation list that keeps links and attributes in the order in which `original` does.
Handle list_like(hid_t original, hid_t kind) {
    Handle list(H5Pcreate(kind));
    unsigned order = 0;
    check_hdf5(H5Pget_attr_creation_order(original, &order));
    check_hdf5(H5Pset_attr_creation_order(list, order));
    check_hdf5(H5Pset_obj_track_times(list, false));
    if (kind != H5P_DATASET_CREATE) {
        check_hdf5(H5Pget_link_creation_order(original, &order));
        check_hdf5(H5Pset_link_creation_order(list, order));
    }
    return list;
}

/// Makes all of the original's objects. The schema's variables get new chunks and filters, and no values.
class Cloner {
public:
    Cloner(hid_t original, hid_t file, const Blueprint& blueprint)
        : original_(original),
          file_(file),
          blueprint_(blueprint),
          schema_(blueprint.schema),
          carrier_(original, file) {
        for (const StringVariable& variable : blueprint.original->contents.strings) {
            follow_dimensions(strings_[variable.name] = variable, schema_);
        }
        const Datasets datasets(original, false);
        for (const VariableDefinition& variable : schema_.variables()) {
            variables_[identity_of(open(datasets.path_of(variable.name)))] = &variable;
        }
    }

    void clone() {
        carrier_.note(open("/"), Handle(H5Oopen(file_, "/", H5P_DEFAULT)));
        for (const Link& link : all_links(original_)) {
            carry(object_title(link.path), [&] { link.hard ? add(link.path) : add_link(link.path); });
        }
        for (const std::string& path : carried_) {
            carry(object_title(path), [&] {
                try {
                    carrier_.finish_dataset(open(path));
                } catch (const Error&) {
                    H5Ldelete(file_, path.c_str(), H5P_DEFAULT);
                    throw;
                }
            });
        }
        for (const std::string& path : objects_) {
            copy_attributes(path);
        }
        if (!blueprint_.original->late.empty()) {
            list_users();
        }
    }

private:
    static std::string object_title(const std::string& path) { return fmt::format("object \"{}\"", path); }

    [[nodiscard]] Handle open(const std::string& path) const {
        return Handle(H5Oopen(original_, path.c_str(), H5P_DEFAULT), ErrorCode::bad_file);
    }

    void carry(const std::string& title, const std::function<void()>& work) const {
        try {
            work();
        } catch (const Error& error) {
            if (!blueprint_.original->leave_out || error.code() == ErrorCode::io) {
                fail(error.code(), "cannot copy {}: {}; --skip-unreadable copies the rest", title,
                     error.what());
            }
            blueprint_.original->leave_out(title + ": " + error.what());
        }
    }

    /// Null for a dimension that is no variable, and for what the schema cannot hold.
    [[nodiscard]] const VariableDefinition* variable_in(hid_t object) const {
        const auto found = variables_.find(identity_of(object));
        return found != variables_.end() ? found->second : nullptr;
    }

    void add_link(const std::string& path) const {
        const LinkTarget target = target_of(original_, path);
        check_hdf5(target.file.empty()
                       ? H5Lcreate_soft(target.path.c_str(), file_, path.c_str(), H5P_DEFAULT, H5P_DEFAULT)
                       : H5Lcreate_external(target.file.c_str(), target.path.c_str(), file_, path.c_str(),
                                            H5P_DEFAULT, H5P_DEFAULT),
                   ErrorCode::unsupported);
    }

    void add(const std::string& path) {
        const Handle object = open(path);
        const bool is_new = seen_.insert(identity_of(object)).second;
        const H5I_type_t kind = H5Iget_type(object);
        if (kind == H5I_DATATYPE || !is_new) {
            check_hdf5(H5Olink(kind == H5I_DATATYPE ? carrier_.type_for(object) : carrier_.copy_of(object),
                               file_, path.c_str(), H5P_DEFAULT, H5P_DEFAULT),
                       ErrorCode::unsupported);
        } else {
            carrier_.note(object, kind == H5I_GROUP ? add_group(path, object) : add_dataset(path, object));
        }
        if (is_new) {
            objects_.push_back(path);
        }
    }

    [[nodiscard]] Handle add_group(const std::string& path, hid_t group) const {
        const Handle list = list_like(Handle(H5Gget_create_plist(group)), H5P_GROUP_CREATE);
        return Handle(H5Gcreate2(file_, path.c_str(), H5P_DEFAULT, list, H5P_DEFAULT),
                      ErrorCode::unsupported);
    }

    Handle add_dataset(const std::string& path, hid_t dataset) {
        if (const VariableDefinition* variable = variable_in(dataset)) {
            return add_variable(path, dataset, *variable);
        }
        if (schema_.find_dimension(path) != nullptr && is_scale(dataset) && is_bare_dimension(dataset)) {
            return add_dimension(path, dataset);
        }
        // Strings in steps that were revoked stay behind.
        Lengths extent;
        if (const auto strings = strings_.find(variable_at(path)); strings != strings_.end()) {
            extent = lengths_of(clipped_to(strings->second.shape, extent_of(Handle(H5Dget_space(dataset)))));
        }
        Handle copy = carrier_.start_dataset(dataset, path, extent);
        carried_.push_back(path);
        return copy;
    }

    /// With the schema's lengths: a NetCDF variable may be shorter than its dimension, and steps may be
    /// revoked.
    static Handle space_like(hid_t dataset, const Shape& shape) {
        const Handle space(H5Dget_space(dataset));
        Lengths extent = extent_of(space);
        std::ranges::copy(shape, extent.begin());
        return make_space(extent, limits_of(space).data());
    }

    Handle add_variable(const std::string& path, hid_t dataset, const VariableDefinition& variable) {
        const std::size_t index = schema_.index_of(variable);
        const Handle type(H5Dget_type(dataset));
        const Handle space = space_like(dataset, variable.shape);
        const Handle list = list_like(Handle(H5Dget_create_plist(dataset)), H5P_DATASET_CREATE);
        Lengths chunk = lengths_of(blueprint_.chunks[index]);
        chunk.resize(chunk.empty() ? 0 : extent_of(space).size(), 2);  // for a complex number's parts
        set_storage(list, chunk, blueprint_.compression[index]);

        const MemoryType memory = memory_type(type);
        const auto& own_fills = blueprint_.original->contents.own_fills;
        if (const auto own = own_fills.find(variable.name); own != own_fills.end()) {
            check_hdf5(H5Pset_fill_value(list, memory.handle, own->second.bytes().data()));
        } else if (blueprint_.original->has_holes && variable.fill_value() != nullptr) {
            // Chunks that stay absent are to read as the fill value.
            check_hdf5(H5Pset_fill_value(list, memory.handle,
                                         as_cell(*variable.fill_value(), memory.type).bytes().data()));
        } else if (fill_status_of(Handle(H5Dget_create_plist(dataset))) == H5D_FILL_VALUE_UNDEFINED) {
            check_hdf5(H5Pset_fill_value(list, memory.handle, nullptr));
        }
        // A type with padding or an odd precision becomes the plain one that holds its values.
        return Handle(
            H5Dcreate2(file_, path.c_str(), swapped_bytes_of(type) ? carrier_.type_for(type) : memory.handle,
                       space, H5P_DEFAULT, list, H5P_DEFAULT),
            ErrorCode::unsupported);
    }

    [[nodiscard]] Handle add_dimension(const std::string& path, hid_t scale) const {
        const std::size_t length = schema_.find_dimension(path)->length;
        const Handle original(H5Dget_space(scale));
        const Lengths extent{std::min<hsize_t>(extent_of(original)[0], length)};
        const hsize_t limit = limits_of(original)[0];
        const Handle list = list_like(Handle(H5Dget_create_plist(scale)), H5P_DATASET_CREATE);
        set_storage(list, extent[0] == limit ? Lengths() : Lengths{std::min<hsize_t>(page_bytes, limit)});
        return Handle(H5Dcreate2(file_, path.c_str(), Handle(H5Tcopy(scale)), make_space(extent, &limit),
                                 H5P_DEFAULT, list, H5P_DEFAULT));
    }

    /// But for those that slabio has added.
    void copy_attributes(const std::string& path) {
        const Handle object = open(path);
        const VariableDefinition* variable = variable_in(object);
        const bool has_own_range = blueprint_.original->contents.own_ranges.contains(
            variable != nullptr ? variable->name : variable_at(path));
        for (const std::string& name : attribute_names(object)) {
            if (!(path == "/" && name == label_attribute) && !(has_own_range && name == range_attribute)) {
                carry(attribute_title(name, object_title(path)), [&] {
                    try {
                        carrier_.copy_attribute(object, name);
                    } catch (const Error&) {
                        H5Adelete(carrier_.copy_of(object), name.c_str());
                        throw;
                    }
                });
            }
        }
    }

    /// The scales of a file that was never closed do not list its late variables.
    void list_users() {
        ScaleUsers users;
        for (const std::string& path : objects_) {
            if (const Handle object = open(path); variable_in(object) != nullptr) {
                users.add(carrier_.copy_of(object));
            }
        }
        users.write(file_);
    }

    hid_t original_;
    hid_t file_;
    const Blueprint& blueprint_;
    const Schema& schema_;
    Carrier carrier_;
    std::map<std::string, StringVariable> strings_;
    std::map<std::string, const VariableDefinition*> variables_;  ///< by identity
    std::set<std::string> seen_;                                  ///< identities
    std::vector<std::string> objects_{"/"};                       ///< each by its first name
    std::vector<std::string> carried_;  ///< the datasets that are no variables of the schema
};

}  // namespace

void clone_hdf5(const std::filesystem::path& path, Format format, const Blueprint& blueprint,
                const Hints& hints) {
    const QuietHdf5 quiet;
    const FileImage image(std::make_shared<PosixFile>(blueprint.original->path, PosixFile::Access::read),
                          blueprint.original->overlay);
    HeapGuard source(image);
    const Handle original = source.open();
    const Handle creation =
        list_like(Handle(H5Gget_create_plist(Handle(H5Gopen2(original, "/", H5P_DEFAULT)))), H5P_FILE_CREATE);
    // MATLAB, for one, has its own header before HDF5's.
    hsize_t user_block = 0;
    check_hdf5(H5Pget_userblock(Handle(H5Fget_create_plist(original)), &user_block));
    check_hdf5(H5Pset_userblock(creation, user_block));
    const auto adjust = [&](hid_t access) {
        // What is carried over may need a later version of the format. Nothing else gets one.
        check_hdf5(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_LATEST));
        if (user_block > 0) {  // HDF5 takes one only if it is a multiple of the alignment.
            check_hdf5(H5Pset_alignment(access, 1, 1));
        }
    };
    create_staged_file(path, {creation, hints, adjust, image.read(0, user_block)}, [&](hid_t file) {
        Cloner(original, file, blueprint).clone();
        source.check();
        mark_new_file(file,
                      blueprint.exact_format == Format::netcdf4_classic ? Format::netcdf4_classic : format,
                      blueprint.label);
    });
}

}  // namespace slabio::detail
