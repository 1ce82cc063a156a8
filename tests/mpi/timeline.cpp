#include "mpi/timeline.hpp"

#include <fcntl.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <map>

#include "comm/communicator.hpp"
#include "mpi/fixture.hpp"

namespace slabio::test {
namespace {

using CallKind = DiskCall::Kind;

constexpr std::size_t sector_bytes = 512;

constexpr std::size_t any_descriptor = INT32_MAX;

/// A new file's draft is closed and opened again before it is synced, which flushes a client's cache too.
bool is_to_draft(const DiskCall& call) {
    return call.path.ends_with(".slabio-new");
}

/// It is with the disk when it returns, and no descriptor holds it back.
bool is_direct_write(const DiskCall& call) {
    const int flags = call.kind == CallKind::write ? fcntl(call.descriptor, F_GETFL) : -1;
    return flags >= 0 && (flags & O_DIRECT) != 0;
}

void write_sectors(detail::Bytes& file, std::size_t offset, detail::ByteSpan bytes,
                   const Timeline::Luck& arrives) {
    while (!bytes.empty()) {
        const std::size_t size = std::min(bytes.size(), sector_bytes - offset % sector_bytes);
        if (arrives()) {
            file.resize(std::max(file.size(), offset + size));
            std::copy_n(bytes.begin(), size, &file[offset]);
        }
        offset += size;
        bytes = bytes.subspan(size);
    }
}

}  // namespace

std::uint64_t now() {
    return static_cast<std::uint64_t>(std::chrono::steady_clock::now().time_since_epoch().count());
}

int Timeline::watch(const DiskCall& call, const MakeCall& make) {
    // Open MPI has files of its own beside the data, and no crash leaves a scratch file.
    const bool is_ours =
        call.path == folder_ ||
        (call.path.starts_with(folder_ + "/") &&
         call.path.find("lock", folder_.size()) == std::string::npos && !call.path.ends_with("(deleted)"));
    const std::uint64_t begun = now();
    const int error = is_ours && call.kind == CallKind::sync ? 0 : make();
    if (is_ours && error == 0 && call.kind != CallKind::reserve) {
        const auto name_in = [&](const std::string& path) {
            return path.substr(std::min(path.size(), folder_.size() + 1));
        };
        entries_.push_back({call.kind,
                            rank(),
                            run_,
                            is_direct_write(call) || is_to_draft(call)
                                ? any_descriptor
                                : static_cast<std::size_t>(call.descriptor),
                            begun,
                            now(),
                            name_in(call.path),
                            name_in(call.new_path),
                            call.offset,
                            {call.bytes.begin(), call.bytes.end()}});
    }
    return error;
}

void Timeline::share() {
    detail::Encoder encoder;
    for (const Entry& entry : std::exchange(entries_, {})) {
        for (const std::uint64_t number : {static_cast<std::uint64_t>(entry.kind), entry.rank, entry.run,
                                           entry.descriptor, entry.begun, entry.ended}) {
            encoder.number(number);
        }
        encoder.text(entry.name);
        encoder.text(entry.new_name);
        encoder.number(entry.offset);
        encoder.blob(entry.bytes);
    }
    const detail::Communicator comm(MPI_COMM_WORLD);
    const detail::Bytes all = comm.all_gather(encoder.bytes());
    for (detail::Decoder decoder(all); !decoder.done();) {
        entries_.push_back({static_cast<CallKind>(decoder.number()),
                            decoder.number(),
                            decoder.number(),
                            decoder.number(),
                            decoder.number(),
                            decoder.number(),
                            decoder.text(),
                            decoder.text(),
                            decoder.number(),
                            {}});
        const detail::ByteSpan bytes = decoder.blob();
        entries_.back().bytes.assign(bytes.begin(), bytes.end());
    }
    std::ranges::sort(entries_, {}, &Entry::ended);
    follow_files();
    for (const Entry& sync : entries_) {
        for (Entry& entry : entries_) {
            if (sync.kind == CallKind::sync && entry.rank == sync.rank && entry.ended <= sync.begun &&
                (sync.name.empty() ||
                 (entry.file == sync.file && (entry.descriptor == sync.descriptor ||
                                              entry.descriptor == any_descriptor || entry.run < sync.run)))) {
                std::uint64_t& durable = sync.name.empty() ? entry.name_durable : entry.contents_durable;
                durable = std::min(durable, sync.ended);
            }
        }
    }
}

void Timeline::follow_files() {
    std::map<std::string, std::size_t> files{{"", 0}};
    std::size_t count = 0;
    for (Entry& entry : entries_) {
        entry.creates = !files.contains(entry.name);
        entry.file = entry.creates ? files[entry.name] = ++count : files[entry.name];
        if (entry.kind == CallKind::rename || entry.kind == CallKind::remove) {
            files.erase(entry.name);
        }
        if (entry.kind == CallKind::rename) {
            files[entry.new_name] = entry.file;
        }
    }
}

std::vector<std::uint64_t> Timeline::moments() const {
    std::vector<std::uint64_t> moments(entries_.size());
    std::ranges::transform(entries_, moments.begin(), &Entry::ended);
    return moments;
}

void Timeline::replay(std::uint64_t moment, const Luck& luck, const std::filesystem::path& target) const {
    std::map<std::size_t, detail::Bytes> contents;
    std::map<std::string, std::size_t> names;
    for (const Entry& entry : entries_) {
        if (entry.ended > moment) {
            break;
        }
        const Luck arrives = [&] { return entry.contents_durable <= moment || luck(); };
        if (entry.kind == CallKind::write) {
            write_sectors(contents[entry.file], entry.offset, entry.bytes, arrives);
        } else if (entry.kind == CallKind::resize && arrives()) {
            contents[entry.file].resize(entry.offset);
        }
        const bool moves = entry.kind == CallKind::rename || entry.kind == CallKind::remove;
        if ((entry.creates || moves) && (entry.name_durable <= moment || luck())) {
            names.erase(entry.name);
            if (entry.kind != CallKind::remove) {
                names[moves ? entry.new_name : entry.name] = entry.file;
            }
        }
    }
    std::filesystem::remove_all(target);
    std::filesystem::create_directory(target);
    for (const auto& [name, file] : names) {
        std::ofstream(target / name, std::ios::binary) << detail::text_of(contents[file]);
    }
}

}  // namespace slabio::test
