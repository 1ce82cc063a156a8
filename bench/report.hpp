#pragma once

#include <vector>

#include "bench/harness.hpp"

namespace slabio::bench {

void print_table(const std::vector<Report>& reports);
void print_json(const std::vector<Report>& reports);

}  // namespace slabio::bench
