#include "writer/opening.hpp"

#include "transport/stripes.hpp"

namespace slabio::detail {

MakeScratch scratch_beside(const RootState& root) {
    return [&root] { return PosixFile::nameless_beside(*root.file); };
}

Settings with_stripes_of(const Destination& destination, Settings settings) {
    if (destination.stripe_bytes > 0) {
        settings.mpi_hints.try_emplace(found_stripes_hint, std::to_string(destination.stripe_bytes));
    }
    return settings;
}

template <>
inline constexpr auto members_of<Destination> = std::tuple(
    &Destination::path, &Destination::driver_prefix, &Destination::id, &Destination::run,
    &Destination::file_system, &Destination::is_coherent, &Destination::stripe_bytes,
    &Destination::has_unsynced_name, &Destination::file, &Destination::journal, &Destination::lease);
template <>
inline constexpr auto members_of<Opening> =
    std::tuple(&Opening::destination, &Opening::format, &Opening::exact_format, &Opening::found,
               &Opening::epoch, &Opening::table, &Opening::chunks, &Opening::filters, &Opening::own_fills,
               &Opening::steps, &Opening::stored_steps, &Opening::reached_steps, &Opening::rows,
               &Opening::has_scales, &Opening::has_doubtful_values, &Opening::was_killed,
               &Opening::was_complete, &Opening::appends, &Opening::base, &Opening::beyond);

// As records, regions that share a map send it once.
Bytes encode(const Opening& opening) {
    const auto as_records = [&](const std::vector<std::vector<Region>>& regions) {
        EntryWriter entries(opening.table);
        for (std::size_t i = 0; i < regions.size(); ++i) {
            entries.add(i, regions[i]);
        }
        return entries.take();
    };
    return pack(opening, as_records(opening.adopted), as_records(opening.written));
}

Opening decode_opening(ByteSpan bytes) {
    Decoder decoder(bytes);
    auto opening = unpack<Opening>(decoder);
    opening.adopted = EntryReader(opening.table).read_regions(decoder.blob());
    opening.written = EntryReader(opening.table).read_regions(decoder.blob());
    return opening;
}

}  // namespace slabio::detail
