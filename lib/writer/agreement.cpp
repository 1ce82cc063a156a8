#include "writer/agreement.hpp"

#include <array>

#include "settings/layers.hpp"
#include "support/arithmetic.hpp"
#include "support/fail.hpp"
#include "support/notation.hpp"

namespace slabio::detail {

void check_same_facts(const Communicator& comm, std::string_view what, const std::function<Facts()>& make) {
    // Facts are compared as text, and the ranks may be programs in different languages.
    const Speaking like_root(static_cast<Notation>(
        comm.allreduce(comm.is_root() ? static_cast<std::uint64_t>(Speaking::now()) : 0, MPI_SUM)));
    Bytes own;
    comm.all_or_none([&] { own = comm.size() > 1 ? pack(make()) : Bytes(); });
    const Bytes roots = comm.broadcast(comm.is_root() ? own : Bytes());
    comm.all_or_none([&] {
        if (const auto difference =
                roots == own ? std::nullopt
                             : first_difference(unpack<Facts>(roots), "on rank 0", unpack<Facts>(own),
                                                fmt::format("on rank {}", comm.rank()))) {
            fail(ErrorCode::schema_mismatch, "the {} differ between ranks: {}", what, *difference);
        }
    });
}

void check_same_arguments(const Communicator& comm, const std::filesystem::path& path, const Schema& schema,
                          const WriterOptions& options) {
    constexpr std::array modes{"create", "resume", "create_new", "append"};
    std::string mode;
    comm.all_or_none([&] {
        mode = modes.at(static_cast<std::size_t>(options.mode));
        if (options.fingerprint.size() > 64 * kibibyte) {
            fail(ErrorCode::invalid_argument, "the fingerprint has {} bytes, and the limit is 64 KiB",
                 options.fingerprint.size());
        }
    });
    check_same_facts(comm, "schemas or arguments", [&] {
        Facts own = defined_facts(parts_of(schema));
        own.emplace_back("the path", path.string());
        own.emplace_back("the mode", mode);
        own.emplace_back("the fingerprint", fmt::format("\"{}\"", options.fingerprint));
        return own;
    });
}

Settings shared_settings(const Communicator& comm, const WriterOptions& options) {
    Settings own;
    const Bytes shared = comm.from_root([&] {
        own = load_settings(options.settings, options.config_file);
        const std::string text = comm.size() > 1 ? to_toml(own) : "";
        return Bytes(bytes_of(text).begin(), bytes_of(text).end());
    });
    return comm.size() > 1 ? from_toml(text_of(shared)) : own;
}

}  // namespace slabio::detail
