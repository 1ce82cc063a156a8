#include "formats/patch.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "support/arithmetic.hpp"
#include "support/checksum.hpp"
#include "support/fail.hpp"
#include "support/visit_type.hpp"

namespace slabio::detail {
namespace {

constexpr std::uint64_t patch_magic = 0x4843544150424C53;  // "SLBPATCH"
constexpr std::size_t footer_bytes = 24;

/// The order in which edits leave the file readable to other programs for longest: first those to space that
/// nothing refers to yet, then the format's own note of where the file ends, and then the rest.
enum Precedence : std::size_t { to_new_space, to_first_bytes, to_old_space, precedences };

Bytes bytes_under(const PosixFile& file, std::size_t offset, std::size_t size) {
    Bytes bytes = file.read(offset, size);
    bytes.resize(size);
    return bytes;
}

/// Where the edits end that are worth reading in one go with the first.
template <class Edit>
std::size_t end_of_neighbours(Edit first, Edit last) {
    constexpr std::size_t longest_gap = 16 * kibibyte;
    std::size_t end = first->first + first->second.size();
    for (Edit next = std::next(first);
         next != last && next->first - end <= longest_gap && end - first->first < mebibyte; ++next) {
        end = next->first + next->second.size();
    }
    return end;
}

/// Edits that follow one another are joined.
class Writes {
public:
    void add(std::size_t offset, const Bytes& bytes) {
        if (writes_.empty() || writes_.back().first + writes_.back().second.size() != offset) {
            writes_.emplace_back(offset, Bytes());
        }
        writes_.back().second.insert(writes_.back().second.end(), bytes.begin(), bytes.end());
    }

    void make(PosixFile& file) const {
        for (const auto& [offset, bytes] : writes_) {
            file.write(offset, bytes);
        }
    }

    [[nodiscard]] bool empty() const { return writes_.empty(); }

private:
    std::vector<std::pair<std::size_t, Bytes>> writes_;
};

/// What a patch has yet to do to a file.
struct Remainder {
    Remainder(const PosixFile& file, const Patch& patch) {
        const auto& edits = patch.edits();
        Bytes window;
        std::size_t window_start = 0;
        for (auto edit = edits.begin(); edit != edits.end(); ++edit) {
            const auto& [offset, bytes] = *edit;
            if (offset + bytes.size() > window_start + window.size()) {
                window_start = offset;
                window = bytes_under(file, offset, end_of_neighbours(edit, edits.end()) - offset);
            }
            const ByteSpan old = ByteSpan(window).subspan(offset - window_start, bytes.size());
            if (!std::ranges::equal(old, bytes)) {
                const bool is_new = std::ranges::all_of(old, [](std::byte b) { return b == std::byte{0}; });
                const Precedence otherwise = offset == 0 ? to_first_bytes : to_old_space;
                writes.at(is_new ? to_new_space : otherwise).add(offset, bytes);
            }
        }
    }

    [[nodiscard]] bool empty() const { return std::ranges::all_of(writes, &Writes::empty); }

    void make(PosixFile& file) const {
        for (const Writes& each : writes) {
            each.make(file);
        }
    }

    std::array<Writes, precedences> writes;
};

/// Without holding them, since their length may be garbage.
std::uint64_t checksum_in(const PosixFile& file, std::size_t offset, std::size_t size) {
    RunningChecksum running;
    for (std::size_t done = 0; done < size; done += mebibyte) {
        running.add(file.read(offset + done, std::min(mebibyte, size - done)));
    }
    return running.value();
}

}  // namespace

void Patch::erase(std::size_t offset, std::size_t size) {
    const std::size_t end = offset + size;
    auto next = edits_.lower_bound(offset);
    if (next != edits_.begin() && std::prev(next)->first + std::prev(next)->second.size() > offset) {
        --next;
    }
    while (size > 0 && next != edits_.end() && next->first < end) {
        const auto old = edits_.extract(next++);
        const ByteSpan kept = old.mapped();
        if (old.key() < offset) {
            edits_[old.key()].assign(kept.data(), kept.data() + (offset - old.key()));
        }
        if (old.key() + kept.size() > end) {
            edits_[end].assign(kept.data() + (end - old.key()), kept.data() + kept.size());
        }
    }
}

void Patch::put(std::size_t offset, ByteSpan bytes) {
    erase(offset, bytes.size());
    if (!bytes.empty()) {
        edits_[offset].assign(bytes.begin(), bytes.end());
    }
}

void Patch::lay_over(std::size_t offset, std::span<std::byte> bytes) const {
    auto next = edits_.upper_bound(offset);
    for (next = next == edits_.begin() ? next : std::prev(next);
         next != edits_.end() && next->first < offset + bytes.size(); ++next) {
        const std::size_t begin = std::max(offset, next->first);
        const std::size_t end = std::min(offset + bytes.size(), next->first + next->second.size());
        if (begin < end) {
            std::copy_n(&next->second[begin - next->first], end - begin, &bytes[begin - offset]);
        }
    }
}

Bytes Patch::encode() const {
    Encoder encoder;
    for (const auto& [offset, bytes] : edits_) {
        encoder.number(offset);
        encoder.blob(bytes);
    }
    return encoder.take();
}

void Patch::merge(ByteSpan encoded) {
    for (Decoder decoder(encoded); !decoder.done();) {
        const std::size_t offset = decoder.below(INT64_MAX);
        put(offset, decoder.blob());
    }
}

void Patch::merge(const Patch& later) {
    for (const auto& [offset, bytes] : later.edits_) {
        put(offset, bytes);
    }
}

void carry_out(PosixFile& file, const Patch& patch) {
    Remainder(file, patch).make(file);
}

void redo(PosixFile& file, const Patch& patch) {
    for (const auto& [offset, bytes] : patch.edits()) {
        file.write(offset, bytes);
    }
}

void write_before(Patch& patch, PosixFile& file, std::size_t offset, const Stream& bytes) {
    if (bytes.size <= mebibyte) {
        bytes.pour([&](std::size_t place, ByteSpan part) { patch.put(offset + place, part); });
    } else {
        file.write(offset, bytes);
        file.sync();
    }
}

void commit(PosixFile& file, const Patch& patch, std::size_t file_size,
            const std::function<void()>& announce) {
    const Remainder remainder(file, patch);
    const std::size_t old_size = file.size();
    if (remainder.empty() && old_size == file_size) {
        file.sync();
        return;
    }
    std::size_t offset = std::max(old_size, file_size);
    if (const auto& edits = patch.edits(); !edits.empty()) {
        offset = std::max(offset, edits.rbegin()->first + edits.rbegin()->second.size());
    }
    Encoder encoder;
    encoder.number(file_size);
    encoder.fixed(0);
    encoder.raw(patch.encode());
    const std::size_t length = encoder.size();
    // With the offset in it, bytes that a program stores never pass for a patch.
    encoder.fixed(checksum(encoder.bytes()) ^ offset);
    encoder.fixed(length);
    encoder.fixed(patch_magic);
    try {
        file.write(offset, encoder.take());
    } catch (const Error&) {
        file.resize(old_size);
        throw;
    }
    file.sync();
    announce();
    remainder.make(file);
    file.sync();
    // Should the patch come back after a loss of power, it changes nothing unless the file was written since.
    file.resize(file_size);
}

std::optional<PendingPatch> pending_patch(const PosixFile& file) {
    const std::size_t end = std::max(file.size(), footer_bytes) - footer_bytes;
    const Bytes footer = bytes_under(file, end, footer_bytes);
    const auto length = load<std::uint64_t>(&footer[8]);
    if (load<std::uint64_t>(&footer[16]) != patch_magic || length > end) {
        return std::nullopt;
    }
    const std::size_t offset = end - length;
    const std::uint64_t expected = load<std::uint64_t>(footer.data()) ^ offset;
    if (checksum_in(file, offset, length) != expected) {
        return std::nullopt;
    }
    const Bytes body = file.read(offset, length);
    if (checksum(body) != expected) {
        return std::nullopt;  // A running writer has finished with it.
    }
    return at("the change that is pending at its end is damaged", [&] {
        Decoder decoder(body);
        PendingPatch pending;
        pending.file_size = decoder.below(offset + 1);
        decoder.fixed();  // unused since format version 4
        pending.patch.merge(decoder.rest());
        for (const auto& [start, bytes] : pending.patch.edits()) {
            if (start + bytes.size() > offset) {
                fail(ErrorCode::bad_file, "it reaches beyond the file");
            }
        }
        return pending;
    });
}

void finish_pending_patch(PosixFile& file) {
    if (const auto pending = pending_patch(file)) {
        file.sync();  // The writer that died may not have.
        redo(file, pending->patch);
        file.sync();
        file.resize(pending->file_size);
    }
}

}  // namespace slabio::detail
