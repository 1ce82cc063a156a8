#include "formats/trailer.hpp"

namespace slabio::detail {
namespace {

constexpr std::uint64_t trailer_magic = 0x5845444E49424C53;  // "SLBINDEX"

}  // namespace

Bytes encode(const Trailer& trailer) {
    Encoder encoder;
    for (const std::uint64_t field :
         {trailer_magic, trailer.index_offset, trailer.header, trailer.samples, trailer.time}) {
        encoder.fixed(field);
    }
    return encoder.take();
}

std::optional<Trailer> decode_trailer(ByteSpan bytes) {
    Decoder decoder(bytes);
    if (bytes.size() < Trailer::bytes || decoder.fixed() != trailer_magic) {
        return std::nullopt;
    }
    return Trailer{decoder.fixed(), decoder.fixed(), decoder.fixed(), decoder.fixed()};
}

}  // namespace slabio::detail
