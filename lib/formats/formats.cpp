#include <algorithm>

#include "formats/built.hpp"
#include "formats/libraries.hpp"
#include "support/fail.hpp"
#include "support/posix_file.hpp"
#include "support/spelling.hpp"

namespace slabio::detail {

namespace {

bool is_classic(const FileImage& image) {
    const std::string start = text_of(image.read(0, 4));
    return start == "CDF\x01" || start == "CDF\x02" || start == "CDF\x05";
}

/// HDF5's signature may follow a user block of 512 bytes, or of that times a power of two.
bool is_hdf5(const FileImage& image) {
    for (std::size_t offset = 0; offset < image.size(); offset = std::max<std::size_t>(512, 2 * offset)) {
        if (text_of(image.read(offset, 8)) == "\x89HDF\r\n\x1A\n") {
            return true;
        }
    }
    return false;
}

}  // namespace

std::unique_lock<std::recursive_mutex> lock_libraries() {
    static std::recursive_mutex mutex;
    return std::unique_lock(mutex);
}

OwnMarks own_marks_of(const FileImage& image) {
    if constexpr (has_hdf5_library) {
        if (!is_classic(image) && is_hdf5(image)) {
            return hdf5_own_marks(image);
        }
    }
    const std::unique_ptr<Backend> file = open_for_reading(detect_format(image), image);
    return {file->label(), file->has_writers_mark()};
}

bool fits_its_patches(const FileImage& image) {
    if constexpr (has_hdf5_library) {
        if (!image.overlay().empty() && !is_classic(image) && is_hdf5(image)) {
            return hdf5_fits_its_patches(image);
        }
    }
    return true;
}

bool was_trimmed(const FileImage& image) {
    if constexpr (has_hdf5_library) {
        return !is_classic(image) && is_hdf5(image) && hdf5_was_trimmed(image);
    }
    return false;
}

Format detect_format(const FileImage& image) {
    if (is_classic(image)) {
        return Format::cdf5;
    }
    if (is_hdf5(image)) {
        if constexpr (has_hdf5_library) {
            return look_at_hdf5(image);
        }
        return format_for_name(image.file().path()) == Format::hdf5 ? Format::hdf5
                                                                    : Format::netcdf4;  // to be refused
    }
    const std::string start = text_of(image.read(0, 4));
    if (start == "\xFD\x37zX" || start.starts_with("\x1F\x8B")) {
        fail(ErrorCode::bad_file, "not a NetCDF or HDF5 file, but an xz or gzip archive; unpack it first");
    }
    fail(ErrorCode::bad_file, "not a NetCDF or HDF5 file{}", start.empty() ? ": it is empty" : "");
}

Format format_for_name(const std::filesystem::path& path) {
    const std::string extension = lower_case(path.extension().string());
    if (extension == ".h5" || extension == ".hdf5") {
        return Format::hdf5;
    }
    return extension == ".cdf5" ? Format::cdf5 : Format::netcdf4;
}

std::string_view title_of(Format format) {
    constexpr std::array<std::string_view, 7> titles{
        "", "NetCDF-4", "HDF5", "CDF-5", "NetCDF-4's classic model", "CDF-2", "CDF-1"};
    return titles.at(static_cast<std::size_t>(format));
}

void amend_file(Format format, const std::shared_ptr<PosixFile>& file, const Amendment& amendment,
                const Hints& hints) {
    library_for(format).amend(file, amendment, hints);
}

bool prepare_to_adopt(Format format, const std::shared_ptr<PosixFile>& file, const Contents& contents,
                      const Hints& hints) {
    return library_for(format).adopt(file, contents, hints);
}

void move_values(const FileImage& from, PosixFile& to, const Blueprint& additions) {
    if constexpr (has_cdf5) {
        move_classic(from, to, additions);
    }
}

void fail_in_library(ErrorCode code, std::string_view library, std::string_view said) {
    std::string_view cause =
        "it cannot be read or written there: the disk may be full or failing, or the file damaged";
    if (code == ErrorCode::bad_file) {
        cause =
            "its metadata cannot be read: the file is damaged or cut short, or its library's version is "
            "newer";
    } else if (code == ErrorCode::unsupported) {
        cause = "the format cannot hold it under this name, or in this form";
    }
    fail(code, "{} ({}: {})", cause, library, said);
}

std::unique_ptr<Backend> open_for_reading(Format format, const FileImage& image) {
    return library_for(format).read(image);
}

std::unique_ptr<MetadataEditor> open_editor(Format format, const MetadataEditor::Request& request) {
    return library_for(format).edit(request);
}

std::unique_ptr<ChunkCompressor> make_compressor() {
    if constexpr (has_hdf5_library) {
        return hdf5_compressor();
    }
    fail(ErrorCode::unsupported, "this slabio was built without HDF5, whose filters compress");
}

}  // namespace slabio::detail
