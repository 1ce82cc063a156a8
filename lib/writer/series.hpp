#pragma once

#include "writer/session.hpp"

namespace slabio::detail {

/// On rank 0, once the records are settled and the values durable. The record of a tiny step is several times
/// its size. So where a series has a stretch of whole steps, this reads them, and makes one record of them.
void join_series(Session& session);

}  // namespace slabio::detail
