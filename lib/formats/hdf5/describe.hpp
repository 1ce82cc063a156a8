#pragma once

#include "formats/contents.hpp"
#include "formats/hdf5/handle.hpp"

namespace slabio::detail {

struct Link {
    std::string path;
    bool hard;
};

/// All but the group of slabio's earlier format versions. Parents come before their children.
std::vector<Link> all_links(hid_t file);

/// Of a link that is not hard.
struct LinkTarget {
    std::string file;  ///< empty for a soft link
    std::string path;

    [[nodiscard]] std::string in_words() const;
};
LinkTarget target_of(hid_t file, const std::string& path);

/// Without those that only spell out dimensions.
std::vector<std::string> own_attribute_names(hid_t object);

/// Unlike `H5DSis_scale`, it takes an attribute `CLASS` of any type.
bool is_scale(hid_t dataset);
/// The scales attached to an axis, by their identities: asking for a name would search the whole file.
std::vector<std::string> scales_of(hid_t dataset, unsigned axis);

/// Dimension scales become dimensions. An axis without one gets a dimension `phony_dim_N`, as in `ncdump`.
Contents describe_hdf5(hid_t file, const Recorded& recorded);

}  // namespace slabio::detail
