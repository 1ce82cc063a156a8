#pragma once

#include "formats/contents.hpp"
#include "formats/hdf5/handle.hpp"

namespace slabio::detail {

struct Link {
    std::string path;
    bool hard;
};

/// All but slabio's own. Parents come before their children.
std::vector<Link> all_links(hid_t file);

/// Dimension scales become dimensions. An axis without one gets a dimension `phony_dim_N`, as in `ncdump`.
Contents describe_hdf5(hid_t file, const Recorded& recorded);

}  // namespace slabio::detail
