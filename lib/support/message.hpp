// Messages between ranks. All run the same build, so unlike a file's records, a message needs no stable form.
//
// Plain structs, strings, containers, optionals and pairs travel as they are. Any other struct lists its
// members once, in `members_of`.
#pragma once

#include <algorithm>
#include <array>
#include <filesystem>
#include <optional>
#include <ranges>
#include <tuple>

#include "support/bytes.hpp"

namespace slabio::detail {

/// A tuple of pointers to members. For a struct that cannot be made empty: all of them, in order.
template <class T>
inline constexpr std::nullptr_t members_of = nullptr;

/// Can be specialised for a type that has an encoding of its own.
template <class T>
struct MessageForm {
    static constexpr bool has_members = !std::is_null_pointer_v<decltype(members_of<T>)>;

    template <class Each>
    using Unqualified = MessageForm<std::remove_cvref_t<Each>>;

    static void put(Encoder& encoder, const T& value) {
        const auto add = [&]<class Each>(const Each& each) { MessageForm<Each>::put(encoder, each); };
        if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
            encoder.number(static_cast<std::uint64_t>(value));
        } else if constexpr (std::same_as<T, Shape>) {
            encoder.shape(value);
        } else if constexpr (has_members) {
            std::apply([&](auto... member) { (add(value.*member), ...); }, members_of<T>);
        } else if constexpr (std::is_trivially_copyable_v<T>) {
            encoder.raw(std::as_bytes(std::span(&value, 1)));
        } else if constexpr (std::same_as<T, std::filesystem::path>) {
            encoder.text(value.native());
        } else if constexpr (requires { value.has_value(); }) {
            add(value.has_value());
            value ? add(*value) : void();
        } else if constexpr (requires { value.second; }) {
            add(value.first);
            add(value.second);
        } else if constexpr (is_plain_list()) {
            encoder.blob(std::as_bytes(std::span(value)));
        } else {
            add(value.size());
            std::ranges::for_each(value, add);
        }
    }

    static T take(Decoder& decoder) {
        if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
            return static_cast<T>(decoder.number());
        } else if constexpr (std::same_as<T, Shape>) {
            return decoder.shape();
        } else if constexpr (has_members) {
            return std::apply([&](auto... member) { return take_members(decoder, member...); },
                              members_of<T>);
        } else if constexpr (std::is_trivially_copyable_v<T>) {
            std::array<std::byte, sizeof(T)> bytes{};
            std::ranges::copy(decoder.raw(bytes.size()), bytes.begin());
            return std::bit_cast<T>(bytes);
        } else if constexpr (std::same_as<T, std::filesystem::path>) {
            return decoder.text();
        } else if constexpr (requires(T value) { value.has_value(); }) {
            return decoder.number() == 1 ? T(MessageForm<typename T::value_type>::take(decoder))
                                         : std::nullopt;
        } else if constexpr (requires(T value) { value.second; }) {
            return {Unqualified<typename T::first_type>::take(decoder),
                    MessageForm<typename T::second_type>::take(decoder)};
        } else if constexpr (is_plain_list()) {
            const ByteSpan bytes = decoder.blob();
            T list;
            list.resize(bytes.size() / sizeof(typename T::value_type));
            std::ranges::copy(bytes, std::as_writable_bytes(std::span(list)).begin());
            return list;
        } else {
            T list;
            for (std::size_t left = decoder.number(); left > 0; --left) {
                list.insert(list.end(), MessageForm<typename T::value_type>::take(decoder));
            }
            return list;
        }
    }

private:
    static constexpr bool is_plain_list() {
        using Item = std::ranges::range_value_t<T>;
        return std::ranges::contiguous_range<T> && std::is_trivially_copyable_v<Item> &&
               !std::same_as<Item, Shape>;
    }

    template <class... Values, class... Owners>
    static T take_members(Decoder& decoder, Values Owners::*... members) {
        if constexpr (std::is_default_constructible_v<T>) {
            T value{};
            ((value.*members = MessageForm<Values>::take(decoder)), ...);
            return value;
        } else {
            return {MessageForm<Values>::take(decoder)...};
        }
    }
};

template <>
inline constexpr auto members_of<Box> = std::tuple(&Box::start, &Box::count);

template <class... Values>
void pack_into(Encoder& encoder, const Values&... values) {
    (MessageForm<Values>::put(encoder, values), ...);
}

template <class... Values>
Bytes pack(const Values&... values) {
    Encoder encoder;
    pack_into(encoder, values...);
    return encoder.take();
}

template <class... Values>
void unpack_into(Decoder& decoder, Values&... values) {
    ((values = MessageForm<Values>::take(decoder)), ...);
}

template <class T>
T unpack(Decoder& decoder) {
    return MessageForm<T>::take(decoder);
}

template <class T>
T unpack(ByteSpan bytes) {
    Decoder decoder(bytes);
    return unpack<T>(decoder);
}

}  // namespace slabio::detail
