#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "formats/backend.hpp"

namespace slabio::detail {

/// What a file holds, in NetCDF's data model. Groups and variables have ids.
class NetcdfContents {
public:
    /// In place of a variable's id: the attributes of the group itself.
    static constexpr int global = -1;

    struct StoredDimension {
        int id;
        std::string name;
        std::size_t length;
        bool unlimited;
    };
    struct StoredVariable {
        std::string name;
        std::optional<Type> type;  ///< none for strings and user-defined types
        std::vector<int> dimensions;
        // These are only described.
        std::vector<std::size_t> chunks{};
        Filters filters{};
        bool holds_strings = false;
        std::size_t begin = 0;  ///< in a classic file
    };

    NetcdfContents() = default;
    virtual ~NetcdfContents() = default;
    NetcdfContents(const NetcdfContents&) = delete;
    NetcdfContents& operator=(const NetcdfContents&) = delete;

    [[nodiscard]] virtual int root() const = 0;
    virtual std::vector<std::pair<std::string, int>> subgroups(int /*group*/) { return {}; }
    virtual std::vector<StoredDimension> dimensions(int group) = 0;
    /// In the order of their ids.
    virtual std::vector<StoredVariable> variables(int group) = 0;
    virtual std::vector<std::string> attribute_names(int group, int variable) = 0;
    virtual AttributeValue attribute(int group, int variable, const std::string& name) = 0;
};

/// A file that is open for definitions, as both NetCDF-C and PnetCDF offer it.
class NetcdfModel {
public:
    NetcdfModel() = default;
    virtual ~NetcdfModel() = default;
    NetcdfModel(const NetcdfModel&) = delete;
    NetcdfModel& operator=(const NetcdfModel&) = delete;

    [[nodiscard]] virtual int root() const = 0;
    virtual int define_group(int parent, const std::string& name) = 0;
    /// A length of 0 makes it unlimited.
    virtual int define_dimension(int group, const std::string& name, std::size_t length) = 0;
    /// Never pre-filled.
    virtual int define_variable(int group, const NetcdfContents::StoredVariable& variable) = 0;
    virtual void put_attribute(int group, int variable, const std::string& name,
                               const AttributeValue& value) = 0;
};

/// A file that has something already has only its root group, with these `dimensions`.
void define_netcdf(NetcdfModel& file, const Blueprint& blueprint,
                   std::span<const NetcdfContents::StoredDimension> dimensions = {});
Contents describe_netcdf(NetcdfContents& file, const Recorded& recorded);

/// Throws if `status`, from either library, is the refusal of a name.
void check_name_was_taken(int status);

/// The `nc_type` of a real type or of characters.
int netcdf_type(Type type);
std::optional<Type> type_from_netcdf(int code);

/// A box as the libraries take it. It always ends in a complex number's two parts, which a variable without
/// that dimension never looks at.
template <class Integer>
struct NetcdfBox {
    explicit NetcdfBox(const Box& box) {
        const auto narrowed = [](std::size_t value) { return static_cast<Integer>(value); };
        std::ranges::transform(box.start, start.begin(), narrowed);
        std::ranges::transform(box.count, count.begin(), narrowed);
        count.at(box.count.size()) = 2;
    }

    std::array<Integer, max_dimensions + 1> start{};
    std::array<Integer, max_dimensions + 1> count{};
};

}  // namespace slabio::detail
