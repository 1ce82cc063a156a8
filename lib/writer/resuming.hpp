#pragma once

#include "writer/opening.hpp"

namespace slabio::detail {

/// The part of `prepare_file` for a file that is there, under the lock. The mode is `resume` or `append`.
void resume(Opening& opening, const Schema& schema, const WriterOptions& options, const Settings& settings,
            RootState& root);

}  // namespace slabio::detail
