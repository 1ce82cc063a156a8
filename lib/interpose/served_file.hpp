#pragma once

#include <filesystem>
#include <functional>

#include "interpose/definitions.hpp"
#include "interpose/ordered_writer.hpp"
#include "interpose/route.hpp"

namespace slabio::interpose {

/// A file whose values go through slabio, whichever library the program calls.
///
/// The program's ncid is that of the *shadow*: a stock file in memory, with the same definitions and no
/// values. It answers all inquiries, and checks all definitions. Where stock would write the definitions,
/// they are *published*: the writer gets what is new in the shadow. A `Lack` is thrown on all ranks, and the
/// file must then be handed over to stock.
class ServedFile {
public:
    ServedFile(const ServedFile&) = delete;
    ServedFile& operator=(const ServedFile&) = delete;
    virtual ~ServedFile() = default;

    [[nodiscard]] int ncid() const { return ncid_; }
    [[nodiscard]] const std::filesystem::path& path() const { return path_; }
    /// Whether the file has any definitions yet.
    [[nodiscard]] bool is_published() const { return !published_.groups.empty(); }

protected:
    using Call = OrderedWriter::Call;

    /// Collective.
    ServedFile(const char* path, int mode, MPI_Comm comm, MPI_Info info);

    /// Collective. Empties or makes the file at once, as stock would.
    void create_empty(bool may_exist);
    /// Collective. `read` gives the file's definitions; it also sets `format_`, and makes the shadow.
    void reopen(const std::function<Definitions()>& read);
    /// Collective. `describe` gives the shadow's definitions.
    void publish(const std::function<Definitions()>& describe);
    /// Learns the writer's names for what is new in `published_`.
    virtual void take_in() = 0;
    /// For a file that is given up before it has any definitions.
    void remove_file() const;
    /// Collective. Lets go of the writer and of MPI.
    void hang_up();

    // NOLINTBEGIN(misc-non-private-member-variables-in-classes)
    std::string given_path_;
    std::filesystem::path path_;
    int mode_;
    MPI_Info info_ = MPI_INFO_NULL;
    OrderedWriter ordered_;
    int ncid_ = -1;
    Format format_ = Format::automatic;
    Settings settings_;
    bool has_changes_ = true;  ///< that are not published
    Definitions published_;
    Schema schema_;
    // NOLINTEND(misc-non-private-member-variables-in-classes)

private:
    void open_writer(const Schema& schema, Mode mode);
};

/// The value of an MPI hint, if it is set.
std::optional<std::string> hint_in(MPI_Info info, const char* key);

}  // namespace slabio::interpose
