#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include <slabio/attribute.hpp>
#include <slabio/chunking.hpp>
#include <slabio/settings.hpp>
#include <slabio/shape.hpp>
#include <slabio/types.hpp>

namespace slabio {

struct Dimension {
    std::string name{};
    std::size_t length = 0;
    bool unlimited = false;  ///< it counts steps, and `length` is how many there are to start with
    bool growing = false;    ///< it counts the rows that `Writer::append` adds, and starts with `length`

    [[nodiscard]] bool grows() const { return unlimited || growing; }
};

/// Names a group. The root's name is empty.
struct Group {
    std::string name{};
};

/// Names a variable whose type is known only at run time.
struct AnyVariable {
    std::string name{};
    Type type = Type::float32;
    Shape shape{};
    bool widened = false;  ///< from `variable_as`: the file may have another type
};

/// Names a variable of `T`. It works with any writer or reader whose file has such a variable.
template <Element T>
struct Variable : AnyVariable {};

/// The half of a matrix that has meaning, diagonal included, as C sees it: `lower` is column ≤ row.
enum class Triangle { none, lower, upper };

/// One variable's own `CompressionSettings`. What it leaves out is as the settings have it, and a section
/// `[variables."PATTERN"]` of those wins over it.
struct Compression {
    std::optional<Codec> codec{};
    std::optional<std::size_t> level{};
    std::optional<bool> shuffle{};
    std::optional<std::size_t> significant_bits{};
};

struct VariableOptions {
    Shape block{};       ///< the shape in which the program usually writes; guides the chunk shape
    ChunkSize chunks{};  ///< gives way to a `chunking.size` other than "auto"
    Triangle triangle = Triangle::none;
    std::optional<AttributeValue> fill_value{};  ///< one real number, stored as `_FillValue`
    Transitions transitions{};                   ///< for the named chunk rules
    /// Cells that nobody writes are the fill value, and not missing. NetCDF's default serves if none is
    /// given.
    bool masked = false;
    /// Its `int8` values are 0 or 1, and h5py and xarray read them as booleans. See `slabio::truths`.
    bool boolean = false;
    Compression compression{};
    Fill fill = Fill::automatic;  ///< in place of the setting `file.fill`
};

/// All that a schema says of one variable.
struct VariableDefinition : AnyVariable {
    std::vector<std::string> dimensions{};
    std::vector<Attribute> attributes{};
    ChunkHints chunking{};
    bool masked = false;
    Compression compression{};
    Fill fill = Fill::automatic;

    /// Whether its first dimension is the unlimited one.
    [[nodiscard]] bool has_steps() const { return chunking.stepped; }
    /// Whether it is that or a growing one.
    [[nodiscard]] bool grows() const { return chunking.stepped || chunking.growing; }

    /// Declared by the attribute `stored_triangle`.
    [[nodiscard]] Triangle triangle() const;
    /// Declared, for `int8`, by the attribute `dtype` = "bool".
    [[nodiscard]] bool is_boolean() const;
    /// The attribute `_FillValue`, or null.
    [[nodiscard]] const AttributeValue* fill_value() const;
};

/// The settings with a variable's own choices applied, and then the patterns that match it.
Settings settings_for(Settings settings, const VariableDefinition& variable);

struct GroupDefinition : Group {
    std::vector<Attribute> attributes{};
};

namespace detail {

struct SchemaAccess;

/// What has been done to a schema, so that `Writer::define` looks only at what is new.
struct SchemaLog {
    enum class Part : std::uint8_t { group, dimension, variable };
    struct Entry {
        Part part;
        std::size_t place;
        std::uint64_t stamp;  ///< that no other change of any schema has
    };

    std::vector<Entry> entries;
    /// Set by a change, and cleared when a writer takes the schema. A copy has its own.
    std::shared_ptr<std::atomic<bool>> is_untaken;
};

}  // namespace detail

/// What a file holds. A plain value: building it neither communicates nor touches a file.
/// A name with slashes, such as "grid/x", lies in a group, which is made if need be.
class Schema {
public:
    // Compiled in the library, since they would be a good part of a small program's time to compile.
    Schema();
    ~Schema();
    Schema(const Schema& other);
    Schema(Schema&& other) noexcept;
    Schema& operator=(const Schema& other);
    Schema& operator=(Schema&& other) noexcept;

    Dimension dimension(const std::string& name, std::size_t length);
    template <std::signed_integral Integer>
    Dimension dimension(const std::string& name, Integer length) {
        return dimension(name, Shape(length)[0]);
    }

    /// The dimension that counts steps, and grows with `Writer::next_step`. A schema has one at most, and it
    /// comes first in the variables that have it.
    Dimension unlimited_dimension(const std::string& name);
    /// Makes a dimension the unlimited one, if it is not yet, and has a new file start with `steps`.
    Dimension set_steps(const std::string& dimension, std::size_t steps);
    /// A dimension that grows with `Writer::append`, for particles or events. A schema may have many. It
    /// comes first in the variables that have it. A new file starts with `length` rows.
    Dimension growing_dimension(const std::string& name, std::size_t length = 0);

    Group group(const std::string& name);

    /// The dimensions belong to the variable's group or to one above it. A scalar has none.
    template <Element T>
    Variable<T> variable(const std::string& name, const std::vector<Dimension>& dimensions = {},
                         const VariableOptions& options = {}) {
        return {variable(name, type_of<T>, dimensions, options)};
    }
    AnyVariable variable(const std::string& name, Type type, const std::vector<Dimension>& dimensions,
                         const VariableOptions& options = {});

    /// Sets an attribute of a variable, a group or the file, replacing one of the same name.
    void attribute(const AnyVariable& variable, const std::string& name, const AttributeValue& value);
    void attribute(const Group& group, const std::string& name, const AttributeValue& value);
    void attribute(const std::string& name, const AttributeValue& value);

    /// In the order of definition. The root is the first group, and parents come before their children.
    [[nodiscard]] const std::vector<GroupDefinition>& groups() const noexcept { return groups_; }
    [[nodiscard]] const std::vector<Dimension>& dimensions() const noexcept { return dimensions_; }
    [[nodiscard]] const std::vector<VariableDefinition>& variables() const noexcept { return variables_; }

    /// Null if there is none of that name.
    [[nodiscard]] const GroupDefinition* find_group(std::string_view name) const;
    [[nodiscard]] const Dimension* find_dimension(std::string_view name) const;
    [[nodiscard]] const VariableDefinition* find_variable(std::string_view name) const;
    [[nodiscard]] const Dimension* find_unlimited() const;
    /// The variable's place in `variables()`. Throws unless it is here with this type and, but for a
    /// dimension that grows, shape.
    [[nodiscard]] std::size_t index_of(const AnyVariable& variable) const;

private:
    friend struct detail::SchemaAccess;
    using Places = std::map<std::string, std::size_t, std::less<>>;

    std::size_t make_group(const std::string& name);
    void note(detail::SchemaLog::Part part, std::size_t place);
    /// Among the attributes of the group or variable at `owner`; their count if it has none of that name.
    [[nodiscard]] std::size_t attribute_place(detail::SchemaLog::Part part, std::size_t owner,
                                              const std::string& name) const;
    void set_attribute(detail::SchemaLog::Part part, std::size_t owner, Attribute attribute);

    std::vector<GroupDefinition> groups_;
    std::vector<Dimension> dimensions_;
    std::vector<VariableDefinition> variables_;
    Places group_places_;
    Places dimension_places_;
    Places variable_places_;
    /// Of those that come after the first few of their owner.
    std::map<std::tuple<detail::SchemaLog::Part, std::size_t, std::string>, std::size_t> attribute_places_;
    detail::SchemaLog log_;
};

}  // namespace slabio
