// What is asked of an HDF5 file before a library is trusted with it.
#include "formats/built.hpp"
#include "formats/hdf5/describe.hpp"
#include "formats/hdf5/own_marks.hpp"
#include "formats/hdf5/staged_file.hpp"
#include "formats/hdf5/values.hpp"
#include "formats/libraries.hpp"
#include "support/fail.hpp"
#include "support/visit_type.hpp"

namespace slabio::detail {
namespace {

/// Global heaps, which hold the links to dimensions, have no checksum, and HDF5 goes round for ever in one
/// whose lengths are damaged. This medium refuses it such a heap.
class HeapGuard final : public Medium {
public:
    explicit HeapGuard(const FileImage& image) : file_(image) { end = file_.end; }

    [[nodiscard]] std::optional<std::size_t> damaged_at() const { return damaged_at_; }

    bool read(std::size_t offset, std::span<std::byte> bytes, bool is_raw_data) noexcept override {
        if (!file_.read(offset, bytes, is_raw_data)) {
            return false;
        }
        if (bytes.size() >= header_bytes && std::ranges::equal(bytes.first(5), bytes_of("GCOL\x01")) &&
            !is_sound(offset, load<std::uint64_t>(&bytes[8]))) {
            damaged_at_ = offset;
        }
        return !damaged_at_;
    }

    void write(std::size_t /*offset*/, ByteSpan /*bytes*/, bool /*is_raw_data*/) noexcept override {}

private:
    /// Of the heap, and of each object in it.
    static constexpr std::size_t header_bytes = 16;

    bool is_sound(std::size_t offset, std::size_t size) noexcept {
        if (size > end - offset) {
            return false;
        }
        for (std::size_t at = header_bytes; at + header_bytes <= size;) {
            std::array<std::byte, header_bytes> header{};
            file_.read(offset + at, header, false);
            const auto length = load<std::uint64_t>(&header[8]);
            // Object 0 is the free space, whose length takes in its header.
            const std::size_t taken =
                load<std::uint16_t>(header.data()) == 0 ? length : header_bytes + round_up(length, 8);
            if (length > size || taken < header_bytes || taken > size - at) {
                return false;
            }
            at += taken;
        }
        return true;
    }

    StagedFile file_;
    std::optional<std::size_t> damaged_at_;
};

/// Reads the attributes whose values are in a heap.
void touch_heaps(hid_t object) {
    for (const std::string& name : attribute_names(object)) {
        const Handle attribute(H5Aopen(object, name.c_str(), H5P_DEFAULT));
        const Handle type(H5Aget_type(attribute));
        if (H5Tget_class(type) != H5T_VLEN && H5Tis_variable_str(type) <= 0) {
            continue;
        }
        const Handle space(H5Aget_space(attribute));
        std::vector<hvl_t> values(static_cast<std::size_t>(check_hdf5(H5Sget_simple_extent_npoints(space))));
        check_hdf5(H5Aread(attribute, type, values.data()));
        reclaim(type, space, values.data());
    }
}

bool has_netcdf_mark(hid_t object) {
    return H5Aexists(object, "_nc3_strict") > 0 || H5Aexists(object, "_Netcdf4Dimid") > 0 ||
           is_bare_dimension(object);
}

bool has_lengths_of_8_bytes(hid_t file) {
    std::size_t length_bytes = 0;
    check_hdf5(H5Pget_sizes(Handle(H5Fget_create_plist(file)), nullptr, &length_bytes));
    return length_bytes == 8;
}

}  // namespace

OwnMarks hdf5_own_marks(const FileImage& image) {
    const QuietHdf5 quiet;
    HeapGuard guard(image);
    const Handle file(H5Fopen(image.file().path().c_str(), H5F_ACC_RDONLY, guard.access()),
                      ErrorCode::bad_file);
    return {read_label(file), has_writers_mark(file)};
}

Format look_at_hdf5(const FileImage& image) {
    const QuietHdf5 quiet;
    HeapGuard guard(image);
    const Handle file(H5Fopen(image.file().path().c_str(), H5F_ACC_RDONLY, guard.access()),
                      ErrorCode::bad_file);
    // Before version 4.4.1, NetCDF-C left only the marks of its dimensions. slabio's HDF5 files have one kind
    // too.
    bool is_netcdf = H5Aexists(file, "_NCProperties") > 0;
    const bool may_be_old_netcdf = has_netcdf4 && !read_label(file);
    const bool has_usual_heaps = has_lengths_of_8_bytes(file);
    std::vector<Link> links = has_usual_heaps ? all_links(file) : std::vector<Link>();
    links.push_back({"/", has_usual_heaps});
    for (const Link& link : links) {
        try {
            if (link.hard) {
                const Handle object(H5Oopen(file, link.path.c_str(), H5P_DEFAULT));
                touch_heaps(object);
                is_netcdf = is_netcdf || (may_be_old_netcdf && has_netcdf_mark(object));
            }
        } catch (const Error&) {
            // Any other fault is for the one who needs that object to report.
            if (const auto offset = guard.damaged_at()) {
                fail(ErrorCode::bad_file, "its metadata is damaged: the heap at byte {}", *offset);
            }
        }
    }
    return is_netcdf ? Format::netcdf4 : Format::hdf5;
}

}  // namespace slabio::detail
