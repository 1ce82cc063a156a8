// How a copy takes its metadata straight from an original that HDF5 stores too.
#include <hdf5_hl.h>

#include <algorithm>
#include <map>

#include "formats/hdf5/describe.hpp"
#include "formats/hdf5/own_marks.hpp"
#include "formats/hdf5/staged_file.hpp"
#include "formats/hdf5/storage.hpp"
#include "formats/libraries.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

using AttributeFilter = std::function<bool(const std::string& name)>;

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

void copy_attribute(hid_t from, hid_t to, const std::string& name) {
    const Handle attribute(H5Aopen(from, name.c_str(), H5P_DEFAULT), ErrorCode::bad_file);
    const Handle type(H5Tcopy(Handle(H5Aget_type(attribute))));
    const Handle space(H5Aget_space(attribute));
    const Handle copy(H5Acreate2(to, name.c_str(), type, space, H5P_DEFAULT, H5P_DEFAULT),
                      ErrorCode::unsupported);
    Bytes values(static_cast<std::size_t>(check_hdf5(H5Sget_simple_extent_npoints(space))) *
                 H5Tget_size(type));
    if (!values.empty()) {
        check_hdf5(H5Aread(attribute, type, values.data()), ErrorCode::bad_file);
        check_hdf5(H5Awrite(copy, type, values.data()));
        reclaim(type, space, values.data());
    }
}

/// But for the list of its scales, which HDF5 writes when they are attached.
void copy_attributes(hid_t from, hid_t to, const AttributeFilter& wanted) {
    for (const std::string& name : attribute_names(from)) {
        if (name != "DIMENSION_LIST" && wanted(name)) {
            at(fmt::format("attribute \"{}\"", name), [&] { copy_attribute(from, to, name); });
        }
    }
}

bool is_readable(hid_t object, const std::string& attribute) {
    return Contents().attempt("", [&] { read_attribute(object, attribute); });
}

/// Makes all that the schema has of the original's objects, as they are but for their chunks and filters.
class Cloner {
public:
    Cloner(hid_t original, hid_t file, const Blueprint& blueprint)
        : original_(original), file_(file), blueprint_(blueprint), schema_(blueprint.schema) {
        for (const GroupDefinition& group : schema_.groups()) {
            groups_[group.name] = &group;
        }
    }

    void clone() {
        copy_group_attributes(open("/"), Handle(H5Oopen(file_, "/", H5P_DEFAULT)), *groups_.at(""));
        for (const Link& link : all_links(original_)) {
            if (link.hard && groups_.contains(parent_of(link.path))) {
                at(fmt::format("object \"{}\"", link.path), [&] { add(link.path, open(link.path)); });
            }
        }
        // A dataset's own attribute `CLASS` can keep HDF5 from attaching scales, so those come first.
        for (const std::string& path : datasets_) {
            at(variable_title(variable_at(path)), [&] { finish_dataset(path, open(path)); });
        }
    }

private:
    [[nodiscard]] Handle open(const std::string& path) const {
        return Handle(H5Oopen(original_, path.c_str(), H5P_DEFAULT), ErrorCode::bad_file);
    }

    /// Null for a dimension that is no variable, and for what is left out.
    [[nodiscard]] const VariableDefinition* variable_in(const std::string& path, hid_t dataset) const {
        return is_scale(dataset) && is_bare_dimension(dataset) ? nullptr
                                                               : schema_.find_variable(variable_at(path));
    }

    static void copy_group_attributes(hid_t from, hid_t to, const GroupDefinition& group) {
        copy_attributes(from, to, [&](const std::string& name) {
            return find_attribute(group.attributes, name) != nullptr || is_bookkeeping(name, false);
        });
    }

    void add(const std::string& path, const Handle& object) {
        const H5I_type_t kind = H5Iget_type(object);
        if (kind == H5I_DATATYPE) {
            link(named_type(object), path);
        } else if (kind == H5I_GROUP ? !groups_.contains(path)
                                     : variable_in(path, object) == nullptr &&
                                           !(is_scale(object) && schema_.find_dimension(path) != nullptr)) {
            return;
        } else if (const auto first = made_.find(identity_of(object)); first != made_.end()) {
            link(first->second, path);
        } else if (kind == H5I_GROUP) {
            const Handle list = list_like(Handle(H5Gget_create_plist(object)), H5P_GROUP_CREATE);
            Handle group(H5Gcreate2(file_, path.c_str(), H5P_DEFAULT, list, H5P_DEFAULT));
            copy_group_attributes(object, group, *groups_.at(path));
            made_[identity_of(object)] = std::move(group);
        } else {
            const VariableDefinition* variable = variable_in(path, object);
            made_[identity_of(object)] =
                variable != nullptr ? add_variable(path, object, *variable) : add_dimension(path, object);
            datasets_.push_back(path);
        }
    }

    void link(hid_t object, const std::string& path) const {
        check_hdf5(H5Olink(object, file_, path.c_str(), H5P_DEFAULT, H5P_DEFAULT));
    }

    /// A dataset may come before the name of its type.
    hid_t named_type(hid_t original) {
        Handle& type = made_[identity_of(original)];
        if (type < 0) {
            type = Handle(H5Tcopy(original));
            check_hdf5(H5Tcommit_anon(file_, type, H5P_DEFAULT, H5P_DEFAULT));
            copy_attributes(original, type,
                            [&](const std::string& name) { return is_readable(original, name); });
        }
        return type;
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
        } else if (blueprint_.original->has_holes && variable.fill_value() != nullptr &&
                   blueprint_.compression[index].codec != Codec::none) {
            // Chunks that stay absent are to read as the fill value.
            check_hdf5(H5Pset_fill_value(list, memory.handle,
                                         as_cell(*variable.fill_value(), memory.type).bytes().data()));
        }
        // A type with padding or an odd precision becomes the plain one that holds its values.
        const bool is_kept = swapped_bytes_of(type).has_value();
        const Handle unnamed(H5Tcopy(is_kept ? type : memory.handle));
        return Handle(
            H5Dcreate2(file_, path.c_str(), is_kept && H5Tcommitted(type) > 0 ? named_type(type) : unnamed,
                       space, H5P_DEFAULT, list, H5P_DEFAULT),
            ErrorCode::unsupported);
    }

    /// Also for a scale whose values are left out.
    [[nodiscard]] Handle add_dimension(const std::string& path, hid_t scale) const {
        const std::size_t length = schema_.find_dimension(path)->length;
        const Handle original(H5Dget_space(scale));
        const Lengths extent{std::min<hsize_t>(extent_of(original)[0], length)};
        const hsize_t limit = limits_of(original)[0];
        const Handle list = list_like(Handle(H5Dget_create_plist(scale)), H5P_DATASET_CREATE);
        set_storage(list, extent[0] == limit ? Lengths() : Lengths{std::min<hsize_t>(page_bytes, limit)}, {});
        const Handle type = is_bare_dimension(scale) ? Handle(H5Tcopy(scale)) : make_type(Type::int8);
        Handle dataset(H5Dcreate2(file_, path.c_str(), type, make_space(extent, &limit), H5P_DEFAULT, list,
                                  H5P_DEFAULT));
        make_bare_dimension(dataset, length);
        return dataset;
    }

    void finish_dataset(const std::string& path, const Handle& dataset) {
        const hid_t copy = made_.at(identity_of(dataset));
        const VariableDefinition* variable = variable_in(path, dataset);
        const bool of_scale = is_scale(dataset);
        const std::size_t axes = variable == nullptr ? 0 : extent_of(Handle(H5Dget_space(dataset))).size();
        for (unsigned axis = 0; axis < axes; ++axis) {
            for (const std::string& identity : scales_of(dataset, axis)) {
                if (const auto scale = made_.find(identity); scale != made_.end()) {
                    check_hdf5(H5DSattach_scale(copy, scale->second, axis));
                }
            }
        }
        copy_attributes(dataset, copy, [&](const std::string& name) {
            if (variable == nullptr) {
                return name == "_Netcdf4Dimid";
            }
            return find_attribute(variable->attributes, name) != nullptr ||
                   (is_bookkeeping(name, of_scale) && name != "REFERENCE_LIST" &&
                    H5Aexists(copy, name.c_str()) == 0);
        });
    }

    hid_t original_;
    hid_t file_;
    const Blueprint& blueprint_;
    const Schema& schema_;
    std::map<std::string, const GroupDefinition*> groups_;
    std::map<std::string, Handle> made_;  ///< by the original's identity
    std::vector<std::string> datasets_;
};

}  // namespace

void clone_hdf5(const std::filesystem::path& path, Format format, const Blueprint& blueprint,
                const Hints& hints) {
    const QuietHdf5 quiet;
    const FileImage image(blueprint.original->path);
    StagedFile source(image);
    const Handle original(H5Fopen(blueprint.original->path.c_str(), H5F_ACC_RDONLY, source.access()),
                          ErrorCode::bad_file);
    const Handle creation =
        list_like(Handle(H5Gget_create_plist(Handle(H5Gopen2(original, "/", H5P_DEFAULT)))), H5P_FILE_CREATE);
    const Handle access = mpi_access(path, hints);
    // MATLAB, for one, has its own header before HDF5's. HDF5 takes one only if it is a multiple of the
    // alignment.
    hsize_t user_block = 0;
    check_hdf5(H5Pget_userblock(Handle(H5Fget_create_plist(original)), &user_block));
    check_hdf5(H5Pset_userblock(creation, user_block));
    if (user_block > 0) {
        check_hdf5(H5Pset_alignment(access, 1, 1));
    }
    Handle file(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, creation, access));
    Cloner(original, file, blueprint).clone();
    if (format == Format::netcdf4 && H5Aexists(file, "_NCProperties") == 0) {
        write_attribute(Handle(H5Oopen(file, "/", H5P_DEFAULT)), "_NCProperties", "version=2");
    }
    write_label(file, blueprint.label);
    set_writers_mark(file, true);
    check_hdf5(H5Fclose(file.release()));
    PosixFile(path, PosixFile::Access::write).write(0, image.read(0, user_block));
}

}  // namespace slabio::detail
