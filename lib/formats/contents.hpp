#pragma once

#include <array>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include <slabio/other_object.hpp>
#include <slabio/schema.hpp>
#include <slabio/strings.hpp>

#include "formats/filters.hpp"
#include "support/bytes.hpp"

namespace slabio::detail {

/// What slabio's records tell of a file, beyond the format's own metadata.
struct Recorded {
    std::set<std::string> real_variables;   ///< real even if their last dimension is `complex`
    std::set<std::string> own_ranges;       ///< variables whose `actual_range` is slabio's, not the schema's
    std::map<std::string, bool> has_steps;  ///< by variable
    bool is_open = false;                   ///< its writer is still running, or died
    std::set<std::string> growing{};        ///< variables
    /// By variable: the names of the dimensions that have no scales.
    std::map<std::string, std::vector<std::string>> dimensions{};
    /// If there are no records, and all this is from a program's schema: that schema's dimensions.
    std::optional<std::vector<Dimension>> hinted{};
    bool may_lack_chunks = false;  ///< that have records, since the journal's patches no longer fit the file
};

/// How HDF5 stores a variable, beyond what slabio needs to know for reading it.
struct DatasetForm {
    std::vector<std::size_t> chunks;  ///< in the dataset's own dimensions
    std::map<unsigned, std::vector<unsigned>> filter_parameters;
    bool is_big_endian = false;
    bool implies_boolean = false;  ///< the schema's attribute for booleans stands for its type
    std::string enumeration;       ///< the name of its type, if that is one and has a name
    std::vector<std::pair<std::string, AttributeValue>> members;  ///< of an enumeration
};

/// What a file holds. The schema is without slabio's own additions.
struct Contents {
    Schema schema;
    std::optional<Format> stricter_format;  ///< if it is not the one that stands for its family
    std::vector<StringVariable> strings;
    std::vector<OtherObject> others;
    std::map<std::string, Shape> chunks;     ///< of the chunked variables
    std::map<std::string, Filters> filters;  ///< absent or empty if there are none
    std::vector<std::string> unreadable;     ///< what no schema can hold: "title: why"
    std::vector<std::string> unlimited;
    /// Of the variables that the file ends before or in: how many of their first cells it has.
    std::map<std::string, std::size_t> cut_short;
    /// Of the variables that lack chunks and have no fill value to read there: the cells that they have.
    std::map<std::string, std::vector<Box>> allocated;
    /// Of the variables whose unwritten cells the format fills: with what.
    std::map<std::string, AttributeValue> own_fills;
    std::set<std::string> extendible;   ///< variables that may grow in some dimension
    std::set<std::string> unscaled;     ///< variables with a dimension that only the records name
    bool has_phony_dimensions = false;  ///< that nothing names
    /// Of the complex variables that have a compound type: the names of its members.
    std::map<std::string, std::array<std::string, 2>> compounds;
    /// Of the variables that share a dataset with another: that one's name. It has the records, if any has.
    std::map<std::string, std::string> second_names;
    std::set<std::string> enumerations;             ///< variables, other than booleans
    std::vector<std::string> refer_to_other_files;  ///< titles of things that are unreadable
    /// What slabio has added to the attributes: the label, and `actual_range` by variable.
    std::optional<AttributeValue> label;
    std::map<std::string, AttributeValue> own_ranges;
    /// By variable: the `_FillValue`s that lack its type. The schema has them converted, or not at all if
    /// they do not fit, since they then mask nothing.
    std::map<std::string, AttributeValue> odd_fill_values;
    std::map<std::string, DatasetForm> forms;  ///< by variable, strings too; none in a classic file

    /// A variable's own fill value as one real number; empty if it has none, that is zero, or its two parts
    /// differ.
    [[nodiscard]] Bytes own_fill(const std::string& variable) const;

    /// The line of `unreadable` for the thing with this title; null if there is none.
    [[nodiscard]] const std::string* why_unreadable(const std::string& title) const;

    /// Runs `add`. If that finds something unfit for a schema, notes it as unreadable and returns false.
    bool attempt(const std::string& title, const std::function<void()>& add);

    /// Once all is added, of the dimensions that can grow and come first in all their variables: makes those
    /// growing that are recorded so, and of the rest the one with the most variables the unlimited one. With
    /// hints, the others that those do not name grow too.
    void find_steps(const Recorded& recorded);

    using AttributeReader = std::function<AttributeValue(const std::string& name)>;
    void add_attributes(const Group& group, const std::vector<std::string>& names,
                        const AttributeReader& read);
    void add_attributes(const AnyVariable& variable, const std::vector<std::string>& names,
                        const AttributeReader& read, const Recorded& recorded);
    /// Those that can be read, of something that is not in the schema.
    std::vector<Attribute> read_attributes(const std::string& owner_title,
                                           const std::vector<std::string>& names,
                                           const AttributeReader& read);
    void add_strings(StringVariable variable, const std::vector<std::string>& names,
                     const AttributeReader& read);
};

}  // namespace slabio::detail
