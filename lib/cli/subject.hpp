#pragma once

#include <functional>
#include <string>

#include <slabio/reader.hpp>

#include "comm/communicator.hpp"

namespace slabio::cli {

/// Collective. Opens a file, and has rank 0 work on it. A failure throws on every rank.
inline void with_file(std::optional<MPI_Comm> parent, const std::string& file,
                      const std::function<void(const Reader&)>& work) {
    const detail::Communicator comm(parent);
    const Reader reader = parent ? Reader(*parent, file) : Reader(file);
    comm.on_root([&] { work(reader); });
}

/// The same for one of its variables.
inline void with_variable(std::optional<MPI_Comm> parent, const std::string& file, const std::string& name,
                          const std::function<void(const Reader&, const VariableDefinition&)>& work) {
    with_file(parent, file, [&](const Reader& reader) {
        const Schema& schema = reader.schema();
        const VariableDefinition* found = schema.find_variable(name);
        // If there is none, the reader says why.
        work(reader, schema.variables()[schema.index_of(
                         reader.variable(name, found != nullptr ? found->type : Type()))]);
    });
}

}  // namespace slabio::cli
