#pragma once

#include <algorithm>
#include <bit>
#include <initializer_list>

#include "support/plain_array.hpp"

namespace slabio::test {

/// Draw each thing in a statement of its own, or in braces: compilers differ in the order in which they
/// evaluate arguments, and a seed must mean the same to all.
class Chance : public Dice {
public:
    using Dice::Dice;

    bool one_in(std::size_t count) { return between(1, count) == 1; }

    template <class T>
    T one_of(std::initializer_list<T> choices) {
        return choices.begin()[between(0, choices.size() - 1)];
    }

    /// From 1 on. Each order of magnitude is as likely as another, and so is a power of two.
    std::size_t size_up_to(std::size_t most) {
        const std::size_t power = std::size_t{1} << between(0, std::bit_width(most) - 1);
        return one_in(2) ? power : between(power, std::min(most, 2 * power));
    }

    template <class T>
    void shuffle(std::vector<T>& items) {
        for (std::size_t i = 1; i < items.size(); ++i) {
            std::swap(items[i], items[between(0, i)]);
        }
    }
};

}  // namespace slabio::test
