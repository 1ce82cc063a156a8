#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <slabio/settings.hpp>

#include "cli/tune/workload.hpp"
#include "support/file_system.hpp"

namespace slabio::cli::tuning {

/// Another value for one setting.
struct Candidate {
    std::string key{};
    std::string value{};
    std::string origin{};    ///< such as the rule that gives this chunk shape
    std::string left_out{};  ///< why it is not worth a run, if it is not
    /// It changes the file's size, its readers or its precision, so it is timed but never chosen.
    bool is_only_shown = false;
};

/// Where the job runs.
struct Site {
    std::size_t ranks = 1;
    std::size_t nodes = 1;
    bool has_stripes = false;  ///< the file system lets a file choose how many servers it lies on
    detail::FileSystem file_system = detail::FileSystem::unknown;
    bool has_direct = true;        ///< it has O_DIRECT
    bool has_real_values = false;  ///< the trials write those of a file
};

/// What might beat `base`, key by key. `known_chunks` are those that the largest array has in a file, if any.
std::vector<Candidate> candidates_for(const Workload& workload, const Workload& sample, const Settings& base,
                                      const Site& site, const Shape& known_chunks = {});

Settings changed(Settings settings, const Candidate& candidate);

/// As a candidate would spell it; "unset" for a hint that is not there.
std::string value_in(const Settings& settings, const std::string& key);

}  // namespace slabio::cli::tuning
