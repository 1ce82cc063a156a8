// Which cells of a variable a put or a get means.
#pragma once

#include <memory>
#include <vector>

#include "interpose/ordered_writer.hpp"
#include "interpose/pnetcdf/header.hpp"
#include "interpose/stub/pnetcdf.h"

namespace slabio::interpose::pnetcdf {

using Transfer = slabio_transfer;

struct Variable : Numbered {
    bool has_records = false;
    bool has_no_fill = true;
};

/// The boxes of a `varn` call. A climate model passes the same list, of up to a million boxes, for each of
/// hundreds of variables in each record. So lists are kept, with their index maps.
struct BoxList {
    /// Boxes that follow one another in the list, and lie in one record.
    struct Part {
        MPI_Offset record;
        IndexMap map;
    };

    Shape shape{};  ///< of the variable, with 0 for the number of records
    /// Each box's start, and then its count. Here and below, records count from that of the first box.
    std::vector<MPI_Offset> words{};
    std::size_t cells = 0;
    MPI_Offset lowest_record = 0;  ///< at which a box starts
    MPI_Offset highest_record = 0;
    MPI_Offset end_of_records = 0;  ///< that have cells
    std::vector<Part> parts{};      ///< none if the boxes are large enough to be put as they are
};

/// A strided box, or a list of boxes. Their values lie end to end.
class Cells {
public:
    /// Checks the arguments as stock does, and gives its status. There are no cells after an error.
    int select(const Transfer& transfer, const Variable& variable, std::size_t records, Format format);

    [[nodiscard]] std::size_t size() const { return size_; }
    /// That the variable must have.
    [[nodiscard]] std::size_t records() const { return records_; }
    [[nodiscard]] bool is_list() const { return list_ != nullptr; }
    /// Unless it is a list.
    [[nodiscard]] const StridedBox& box() const { return box_; }
    [[nodiscard]] bool has_maps() const { return list_ && !list_->parts.empty(); }

    /// `visit` gets each box that has cells, and how many come before it.
    template <class Visit>
    void for_each_box(const Visit& visit) const {
        if (!list_ && size_ > 0) {
            visit(box_, std::size_t{0});
        }
        for (std::size_t at = 0, before = 0; list_ && before < size_; at += 2 * list_->shape.size()) {
            if (const StridedBox box = box_at(at); box.count.cells() > 0) {
                visit(box, std::exchange(before, before + box.count.cells()));
            }
        }
    }
    /// Likewise, but with maps in place of many small boxes, and with the number of each one's cells.
    void for_each_selection(
        const std::function<void(const Selection&, std::size_t before, std::size_t count)>& visit) const;

private:
    void select_box(const Transfer& transfer, const Variable& variable, std::size_t records, bool is_whole);
    int select_list(const Transfer& transfer, const Variable& variable, std::size_t records, Format format);
    [[nodiscard]] StridedBox box_at(std::size_t word) const;

    StridedBox box_;
    std::shared_ptr<const BoxList> list_;
    MPI_Offset first_record_ = 0;  ///< of the list
    std::size_t size_ = 0;
    std::size_t records_ = 0;
};

Box bounds_of(const StridedBox& cells);
/// Copies the values of the cells that both have. A null `source` stands for zeros.
void copy_common(const StridedBox& from, const std::byte* source, const StridedBox& to, std::byte* target,
                 std::size_t cell_bytes);

}  // namespace slabio::interpose::pnetcdf
