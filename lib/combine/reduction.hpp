#pragma once

#include <optional>
#include <string>

#include "combine/combiner.hpp"
#include "comm/communicator.hpp"
#include "support/status.hpp"

namespace slabio::detail {

/// Collective. Combines all ranks' inputs a stretch at a time, into the `output` of `root` or, without one,
/// of each; any other is empty. The ranks have agreed on their arguments. One that fails stays to the end,
/// and the result is then garbage on all.
void reduce_stretches(const Communicator& comm, const Combiner& combiner, const Input& input,
                      const Memory& output, std::optional<int> root, Status& status);

/// Collective. `slabio::reduce` or, without a root, `allreduce`. With a `fault`, it joins the other ranks
/// only to make all of them throw it.
void reduce_views(const Communicator& comm, const AnyView& input, const AnyView& output,
                  const AnyOperation& op, std::optional<int> root, const Error* fault = nullptr);

/// Throws unless `output` can take the result for `input`, and gives its memory.
const Memory& output_for(const AnyView& input, const AnyView& output, std::string_view title);

}  // namespace slabio::detail
