#pragma once

#include <map>

#include "comm/communicator.hpp"

namespace slabio::detail {

/// Collective. Sends each message, of under 2 GiB, to its rank, and returns those sent here, by sender.
/// No rank needs to know who will write to it, and time and memory grow with its partners only.
/// Two of these must have another collective call between them.
std::map<int, Bytes> sparse_exchange(const Communicator& comm, const std::map<int, Bytes>& outgoing);

}  // namespace slabio::detail
