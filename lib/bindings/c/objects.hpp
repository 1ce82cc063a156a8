#pragma once

#include <deque>
#include <set>

#include "bindings/c/handles.hpp"

namespace slabio::detail {

template <>
struct Behind<slabio_schema> {
    static constexpr std::string_view name = "schema";
    Notation notation;
    Schema schema{};
};

template <>
struct Behind<slabio_settings> {
    static constexpr std::string_view name = "settings object";
    Settings settings{};
};

template <>
struct Behind<slabio_view> {
    static constexpr std::string_view name = "view";
    AnyView view;
};

template <>
struct Behind<slabio_map> {
    static constexpr std::string_view name = "map";
    IndexMap map;
};

/// A selection as the caller gave it, which holds on to its map.
struct GivenSelection {
    slabio_selection given;
    std::optional<IndexMap> map;
};

template <>
struct Behind<slabio_batch> {
    static constexpr std::string_view name = "batch";
    struct Item {
        std::string variable;
        GivenSelection selection;
        AnyView view;
    };
    std::deque<Item> items{};
};

template <>
struct Behind<slabio_span> {
    static constexpr std::string_view name = "span";
    AnySpan span;
};

template <>
struct Behind<slabio_neighbourhood> {
    static constexpr std::string_view name = "neighbourhood";
    Neighbourhood neighbourhood;
};

template <>
struct Behind<slabio_window> {
    static constexpr std::string_view name = "window";
    Notation notation;
    Neighbourhood neighbourhood;
    AnyWindow window;
};

template <>
struct Behind<slabio_writer> {
    static constexpr std::string_view name = "writer";
    Notation notation;
    Writer writer;
};

template <>
struct Behind<slabio_reader> {
    static constexpr std::string_view name = "reader";
    Notation notation;
    Reader reader;
    std::unique_ptr<const slabio_schema, void (*)(const slabio_schema*)> schema{nullptr, free_handle};
    std::set<std::string> texts{};

    /// A copy that lasts as long as the reader.
    const char* lasting(const std::string& text) { return texts.insert(text).first->c_str(); }
    /// With the type that it has in the file.
    [[nodiscard]] AnyVariable variable(const char* given_name) const {
        const std::string wanted = required_text(given_name, "variable");
        const VariableDefinition* stored = reader.schema().find_variable(wanted);
        return reader.variable(wanted, stored != nullptr ? stored->type : Type{});
    }
};

}  // namespace slabio::detail
