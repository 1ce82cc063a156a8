#include "writer/agreement.hpp"

#include <array>

#include "schema/facts.hpp"
#include "settings/layers.hpp"
#include "support/arithmetic.hpp"
#include "support/fail.hpp"
#include "support/notation.hpp"

namespace slabio::detail {

void check_same_arguments(const Communicator& comm, const std::filesystem::path& path, const Schema& schema,
                          const WriterOptions& options) {
    // Facts are compared as text, and the ranks may be programs in different languages.
    const Speaking like_root(static_cast<Notation>(
        comm.allreduce(comm.is_root() ? static_cast<std::uint64_t>(Speaking::now()) : 0, MPI_SUM)));
    Facts own;
    comm.all_or_none([&] {
        constexpr std::array modes{"create", "resume", "create_new"};
        own = defined_facts(schema);
        own.emplace_back("the path", path.string());
        own.emplace_back("the mode", modes.at(static_cast<std::size_t>(options.mode)));
        if (options.fingerprint.size() > 64 * kibibyte) {
            fail(ErrorCode::invalid_argument, "the fingerprint has {} bytes, and the limit is 64 KiB",
                 options.fingerprint.size());
        }
        own.emplace_back("the fingerprint", fmt::format("\"{}\"", options.fingerprint));
    });
    const Facts roots = decode_facts(comm.broadcast(comm.is_root() ? encode(own) : Bytes()));
    comm.all_or_none([&] {
        if (const auto difference =
                first_difference(roots, "on rank 0", own, fmt::format("on rank {}", comm.rank()))) {
            fail(ErrorCode::schema_mismatch, "the schemas or arguments differ between ranks: {}",
                 *difference);
        }
    });
}

Settings shared_settings(const Communicator& comm, const WriterOptions& options) {
    return from_toml(text_of(comm.from_root([&] {
        const std::string text = to_toml(load_settings(options.settings, options.config_file));
        return Bytes(bytes_of(text).begin(), bytes_of(text).end());
    })));
}

}  // namespace slabio::detail
