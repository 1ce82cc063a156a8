#pragma once

#include <map>
#include <string>

#include "schema/change.hpp"

namespace slabio::detail {

/// An open file's schema, and how a program's schemas differ from it.
///
/// A program usually passes one schema again and again, a little longer each time. Then only what its log has
/// gained is looked at, so that the cost does not grow with the file.
class SchemaTracker {
public:
    /// What a program's schema would change.
    struct Proposal {
        SchemaChange change;
        /// The file's names for dimensions that the program calls otherwise.
        std::map<std::string, std::string> aliases{};
    };

    /// The file has all of `base`, and what is `beyond` it.
    SchemaTracker(const Schema& base, const SchemaChange& beyond);

    [[nodiscard]] const Schema& schema() const { return schema_; }
    /// By the program's name for it. Throws if there is none.
    [[nodiscard]] const Dimension& dimension(const std::string& name) const;

    /// Throws if `given` has another type or shape for something.
    [[nodiscard]] Proposal proposal_of(const Schema& given) const;
    /// `given` is null if the change comes from no schema.
    void accept(const Proposal& proposal, const Schema* given);
    /// Whether the last schema was changed after it was taken, and no writer has seen that.
    [[nodiscard]] bool is_behind() const { return is_untaken_ && *is_untaken_; }

private:
    /// What `given` has gained or changed since it was last taken.
    [[nodiscard]] SchemaChange touched_parts(const Schema& given) const;
    void note_taken(const Schema& given);
    void keep_overridden(const SchemaChange& change);

    Schema schema_;
    std::map<std::string, std::string> aliases_;
    /// By title: what the program's schema still says of attributes that were set in another way. That is no
    /// change, when it comes again.
    std::map<std::string, AttributeValue> overridden_;
    std::size_t seen_entries_ = 0;  ///< of the last schema's log
    std::uint64_t last_stamp_ = 0;
    std::shared_ptr<const std::atomic<bool>> is_untaken_;
};

}  // namespace slabio::detail
