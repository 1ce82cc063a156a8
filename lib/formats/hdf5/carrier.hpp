#pragma once

#include <functional>
#include <map>
#include <string>

#include "formats/hdf5/handle.hpp"

namespace slabio::detail {

/// Carries attributes, types and datasets of any kind from one HDF5 file to another, as they are.
///
/// HDF5's own copy of an object clears the references in it, and gives it a type of its own in place of a
/// named one. So such values pass through memory, and their references are pointed at the copies.
class Carrier {
public:
    Carrier(hid_t original, hid_t file) : original_(original), file_(file) {}

    /// The copy of an object of the original; negative if there is none yet.
    [[nodiscard]] hid_t copy_of(hid_t object) const;
    hid_t note(hid_t object, Handle copy);

    /// For a type that has a name, its copy, which may not have one yet. Any other is its own.
    hid_t type_for(hid_t type);

    /// Makes a dataset without its attributes, with this extent. Its values may wait for `finish_dataset`.
    Handle start_dataset(hid_t dataset, const std::string& path, const Lengths& extent);

    // These two come once all objects have their copies.

    void finish_dataset(hid_t dataset);
    void copy_attribute(hid_t object, const std::string& name);

private:
    /// Runs `read` into a buffer for a space's elements, and then `write` from it.
    void pass(hid_t type, hid_t space, const std::function<herr_t(void*)>& read,
              const std::function<herr_t(const void*)>& write);
    void redirect(hid_t type, std::byte* values, std::size_t count) const;
    void redirect_reference(hid_t type, std::byte* reference) const;

    hid_t original_;
    hid_t file_;
    std::map<std::string, Handle> copies_;  ///< by the original's identity
};

}  // namespace slabio::detail
