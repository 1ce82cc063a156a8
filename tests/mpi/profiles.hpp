#pragma once

#include <fstream>
#include <nlohmann/json.hpp>

#include "mpi/fixture.hpp"

namespace slabio::test {

/// Collective, after a writer's close. This rank's part of its profile.
inline nlohmann::json own_profile(const std::string& path) {
    barrier();
    nlohmann::json own = nlohmann::json::parse(std::ifstream(path)).at("ranks").at(rank());
    barrier();
    return own;
}

}  // namespace slabio::test
