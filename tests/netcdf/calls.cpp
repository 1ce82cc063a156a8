// Seeded random programs of NetCDF calls, which know nothing of slabio. Each writes SEED.nc, and each rank
// logs every status and every value that it reads to SEED.RANK. Its ranks order their puts and gets only as
// stock needs them to.
//
//     netcdf_calls FIRST_SEED LAST_SEED
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <mpi.h>
#include <netcdf.h>
#include <netcdf_par.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <functional>
#include <numeric>
#include <random>
#include <string>
#include <utility>
#include <vector>

#define LOGGED(call) logged(#call, call)

namespace {

using Sizes = std::vector<std::size_t>;
using Strides = std::vector<std::ptrdiff_t>;

struct Dimension {
    std::size_t group;
    int id;
    std::size_t length;  ///< 0: unlimited
    std::string name;
};

struct Variable {
    std::size_t group = 0;
    int id = 0;
    nc_type type = NC_NAT;
    Sizes shape{};
    int first_dimension = 0;
    bool grows = false;
    bool is_collective = false;
    bool is_filtered = false;
    bool is_filled = true;
    bool is_inherited = false;
    bool is_busy = false;     ///< it has had independent puts or gets since the last nc_sync
    std::size_t rows = 0;     ///< that it has, if it grows
    std::size_t covered = 0;  ///< rows that have values, if it is not filled
};

struct Slab {
    Sizes start{};
    Sizes count{};
    Strides stride{};

    [[nodiscard]] std::size_t cells() const {
        return std::accumulate(count.begin(), count.end(), std::size_t{1}, std::multiplies());
    }
};

/// The typed functions for values of one type in memory.
template <class T>
struct Functions {
    int (*put)(int, int, const size_t*, const size_t*, const ptrdiff_t*, const ptrdiff_t*, const T*);
    int (*get)(int, int, const size_t*, const size_t*, const ptrdiff_t*, const ptrdiff_t*, T*);
    int (*put_strided)(int, int, const size_t*, const size_t*, const ptrdiff_t*, const T*);
    int (*get_strided)(int, int, const size_t*, const size_t*, const ptrdiff_t*, T*);
    int (*put_attribute)(int, int, const char*, nc_type, size_t, const T*);
};

#define FUNCTIONS(T, name)                                                                                \
    Functions<T> {                                                                                        \
        nc_put_varm_##name, nc_get_varm_##name, nc_put_vars_##name, nc_get_vars_##name, nc_put_att_##name \
    }

int put_text(int group, int variable, const char* name, nc_type /*type*/, std::size_t count,
             const char* text) {
    return nc_put_att_text(group, variable, name, count, text);
}

template <class Visit>
void with_type(nc_type type, Visit visit) {
    switch (type) {
        case NC_BYTE:
            return visit(FUNCTIONS(signed char, schar));
        case NC_SHORT:
            return visit(FUNCTIONS(short, short));
        case NC_INT:
            return visit(FUNCTIONS(int, int));
        case NC_FLOAT:
            return visit(FUNCTIONS(float, float));
        case NC_DOUBLE:
            return visit(FUNCTIONS(double, double));
        case NC_UBYTE:
            return visit(FUNCTIONS(unsigned char, uchar));
        case NC_USHORT:
            return visit(FUNCTIONS(unsigned short, ushort));
        case NC_UINT:
            return visit(FUNCTIONS(unsigned, uint));
        case NC_INT64:
            return visit(FUNCTIONS(long long, longlong));
        case NC_UINT64:
            return visit(FUNCTIONS(unsigned long long, ulonglong));
        default:
            return visit(Functions<char>{nc_put_varm_text, nc_get_varm_text, nc_put_vars_text,
                                         nc_get_vars_text, put_text});
    }
}

class Program {
public:
    explicit Program(unsigned seed)
        : random_(seed), path_(fmt::format("{}.nc", seed)), may_fall_back_(seed % 3 == 2) {
        MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
        MPI_Comm_size(MPI_COMM_WORLD, &ranks_);
        log_ = std::fopen(fmt::format("{}.{}", seed, rank_).c_str(), "w");
    }

    void run() {
        is_classic_ = chance(15);
        LOGGED(nc_create_par(path_.c_str(), NC_NETCDF4 | (is_classic_ ? NC_CLASSIC_MODEL : 0), MPI_COMM_WORLD,
                             MPI_INFO_NULL, groups_.data()));
        const std::array<std::pair<std::size_t, void (Program::*)()>, 12> steps{{{5, &Program::add_dimension},
                                                                                 {9, &Program::add_variable},
                                                                                 {2, &Program::add_group},
                                                                                 {7, &Program::set_attribute},
                                                                                 {5, &Program::change_mode},
                                                                                 {30, &Program::put},
                                                                                 {22, &Program::get},
                                                                                 {7, &Program::change_access},
                                                                                 {4, &Program::make_mistake},
                                                                                 {4, &Program::inquire},
                                                                                 {3, &Program::reopen},
                                                                                 {2, &Program::need_stock}}};
        for (std::size_t left = 1 + below(4); left > 0; --left) {
            add_dimension();
        }
        for (std::size_t left = below(150); left > 0; --left) {
            std::size_t choice = below(100);
            const auto* step = steps.begin();
            for (; choice >= step->first; ++step) {
                choice -= step->first;
            }
            (this->*step->second)();
        }
        cover_all();
        inquire();
        LOGGED(nc_close(root()));
        static_cast<void>(std::fclose(log_));
    }

private:
    std::size_t below(std::size_t end) { return random_() % end; }
    bool chance(std::size_t percent) { return below(100) < percent; }
    nc_type any_type() { return static_cast<nc_type>(1 + below(is_classic_ ? 6 : 11)); }
    std::string new_name(char kind) { return kind + std::to_string(++names_); }
    [[nodiscard]] int root() const { return groups_[0]; }

    bool logged(const char* call, int status) {
        fmt::print(log_, "{}: {}\n", std::string_view(call).substr(0, std::string_view(call).find('(')),
                   status);
        static_cast<void>(std::fflush(log_));
        return status == NC_NOERR;
    }

    /// The classic model insists on it, and other programs do it now and then.
    void enter(bool define_mode) {
        if (is_classic_ || chance(40)) {
            LOGGED(define_mode ? nc_redef(root()) : nc_enddef(root()));
        }
    }

    [[nodiscard]] bool is_within(std::size_t group, std::size_t other) const {
        for (; group > other; group = parents_[group]) {
        }
        return group == other;
    }

    void add_dimension() {
        enter(true);
        Dimension dimension{below(groups_.size()), 0, chance(25) ? 0 : 1 + below(chance(10) ? 40 : 7),
                            new_name('d')};
        if (LOGGED(nc_def_dim(groups_[dimension.group], dimension.name.c_str(), dimension.length,
                              &dimension.id))) {
            dimensions_.push_back(dimension);
        }
    }

    void add_group() {
        enter(true);
        std::size_t parent = may_fall_back_ ? below(groups_.size()) : groups_.size() - 1;
        while (chance(50)) {
            parent = parents_[parent];
        }
        names_of_groups_.push_back(new_name('g'));
        if (int group = 0; LOGGED(nc_def_grp(groups_[parent], names_of_groups_.back().c_str(), &group))) {
            groups_.push_back(group);
            parents_.push_back(parent);
        }
    }

    void add_variable() {
        enter(true);
        Variable variable{.group = below(groups_.size()), .type = any_type()};
        const int group = groups_[variable.group];
        std::string name = new_name('v');
        std::vector<int> ids;
        for (std::size_t left = dimensions_.empty() ? 0 : below(5); left > 0 && ids.size() < 3; --left) {
            const Dimension& dimension = dimensions_[below(dimensions_.size())];
            if (is_within(variable.group, dimension.group) && (dimension.length > 0 || ids.empty())) {
                ids.push_back(dimension.id);
                variable.shape.push_back(dimension.length);
                name = left == 1 && ids.size() == 1 && dimension.group == variable.group && chance(50)
                           ? dimension.name
                           : name;
            }
        }
        if (!LOGGED(nc_def_var(group, name.c_str(), variable.type, static_cast<int>(ids.size()), ids.data(),
                               &variable.id))) {
            return;
        }
        variable.grows = !ids.empty() && variable.shape[0] == 0;
        variable.first_dimension = ids.empty() ? 0 : ids[0];
        choose_storage(variable);
        int has_no_fill = 0;
        LOGGED(nc_inq_var_fill(group, variable.id, &has_no_fill, nullptr));
        variable.is_filled = has_no_fill == 0;
        variables_.push_back(variable);
    }

    void choose_storage(Variable& variable) {
        const int group = groups_[variable.group];
        // In a reopened file, stock's default chunk for a series depends on the order in which it was read.
        // Falling back reopens it too.
        const bool has_no_default = (is_reopened_ || may_fall_back_) && variable.shape == Sizes{0};
        if (!variable.shape.empty() && (chance(40) || has_no_default)) {
            Sizes chunks;
            std::ranges::transform(variable.shape, std::back_inserter(chunks),
                                   [&](std::size_t length) { return 1 + below(length > 0 ? length : 3); });
            LOGGED(nc_def_var_chunking(group, variable.id, NC_CHUNKED, chunks.data()));
        }
        if (!variable.shape.empty() && chance(25)) {
            const int shuffles = chance(50) ? 1 : 0;
            variable.is_filtered =
                LOGGED(nc_def_var_deflate(group, variable.id, shuffles, 1, static_cast<int>(1 + below(9))));
        }
        if (may_fall_back_ && !variable.shape.empty() && chance(10)) {
            variable.is_filtered = LOGGED(nc_def_var_fletcher32(group, variable.id, 1));
        }
        if (variable.type != NC_CHAR && chance(10) && !variable.is_filtered) {
            LOGGED(nc_def_var_endian(group, variable.id, may_fall_back_ ? NC_ENDIAN_BIG : NC_ENDIAN_LITTLE));
        }
        variable.is_collective = variable.is_filtered;
        if (const std::array<char, 8> fill{'7', '3', '1', 'A', '5', '4', '2', '@'}; chance(35)) {
            LOGGED(nc_def_var_fill(group, variable.id, chance(25) ? NC_NOFILL : NC_FILL, fill.data()));
        }
    }

    void set_attribute() {
        enter(true);
        const bool is_global = variables_.empty() || chance(40);
        const Variable owner =
            is_global ? Variable{below(groups_.size()), NC_GLOBAL} : variables_[below(variables_.size())];
        const std::string name = fmt::format("a{}", below(4));
        const nc_type type = any_type();
        const std::size_t count = below(5);
        if (std::array<const char*, 4> strings{"one", "", "drei \xc3\xa4", "4"}; !is_classic_ && chance(15)) {
            LOGGED(nc_put_att_string(groups_[owner.group], owner.id, name.c_str(), count, strings.data()));
            return;
        }
        with_type(type, [&]<class T>(Functions<T> functions) {
            LOGGED(functions.put_attribute(groups_[owner.group], owner.id, name.c_str(), type, count,
                                           values_of<T>(count + 1, false).data()));
        });
    }

    void change_mode() {
        int old = 0;
        switch (below(4)) {
            case 0:
                LOGGED(nc_redef(root()));
                break;
            case 1:
                LOGGED(nc_enddef(root()));
                break;
            case 2:
                sync();
                break;
            default:
                LOGGED(nc_set_fill(root(), chance(50) ? NC_FILL : NC_NOFILL, &old));
                fmt::print(log_, "was {}\n", old);
        }
    }

    void sync() {
        if (LOGGED(nc_sync(root()))) {
            std::ranges::for_each(variables_, [](Variable& each) { each.is_busy = false; });
        }
    }

    void set_access(Variable& variable, bool is_collective) {
        if (LOGGED(nc_var_par_access(groups_[variable.group], variable.id,
                                     is_collective ? NC_COLLECTIVE : NC_INDEPENDENT))) {
            variable.is_collective = is_collective;
        }
    }

    void change_access() {
        if (!variables_.empty()) {
            Variable& variable = variables_[below(variables_.size())];
            // In a reopened file, stock knows of a filter only once it has been asked about the variable.
            set_access(variable, variable.is_inherited && variable.is_filtered ? true : chance(50));
        }
    }

    /// The same on all ranks, unless they are a rank's `own`.
    template <class T>
    std::vector<T> values_of(std::size_t count, bool are_own) {
        std::minstd_rand own(random_() % 1000 + 1 + (are_own ? 1000 * static_cast<unsigned>(rank_) : 0));
        const unsigned long range = chance(15) && sizeof(T) > 1 ? 32000 : 100;
        std::vector<T> values(count);
        std::ranges::generate(values, [&] {
            return std::is_same_v<T, char> ? static_cast<T>('a' + own() % 26)
                                           : static_cast<T>(static_cast<double>(own() % range) +
                                                            (std::is_floating_point_v<T> ? 0.75 : 0));
        });
        return values;
    }

    Slab slab_in(const Variable& variable, std::size_t rows, bool has_strides) {
        Slab slab;
        for (std::size_t d = 0; d < variable.shape.size(); ++d) {
            const bool grows = variable.grows && d == 0;
            const std::size_t length = grows ? rows : variable.shape[d];
            const std::size_t start = length == 0 || chance(40) ? 0 : below(length);
            // NetCDF 4.9.2 misreads strides beyond a variable's own rows.
            const std::size_t stride = has_strides && !grows ? 1 + below(3) : 1;
            const std::size_t most = (length - start + stride - 1) / stride;
            slab.start.push_back(start);
            slab.stride.push_back(static_cast<std::ptrdiff_t>(stride));
            slab.count.push_back(most == 0 || chance(50) ? most : 1 + below(most));
        }
        return slab;
    }

    /// Cuts it along a dimension. A scalar stays whole.
    Slab own_part(Slab slab) {
        if (!slab.start.empty()) {
            const std::size_t d = below(slab.start.size());
            const auto ranks = static_cast<std::size_t>(ranks_);
            const std::size_t place = (static_cast<std::size_t>(rank_) + below(ranks)) % ranks;
            const std::size_t first = slab.count[d] * place / ranks;
            slab.count[d] = slab.count[d] * (place + 1) / ranks - first;
            slab.start[d] += first * static_cast<std::size_t>(slab.stride[d]);
        }
        return slab;
    }

    /// Stock hangs in a collective get in which only some ranks read.
    [[nodiscard]] bool all_have_parts(const Slab& slab) const {
        return std::ranges::all_of(slab.count,
                                   [&](std::size_t count) { return std::cmp_greater_equal(count, ranks_); });
    }

    /// Values in Fortran's order.
    static Strides map_of(const Slab& slab) {
        Strides map;
        for (std::size_t step = 1; const std::size_t count : slab.count) {
            map.push_back(static_cast<std::ptrdiff_t>(std::exchange(step, step * count)));
        }
        return map;
    }

    nc_type type_in_memory(const Variable& variable) {
        const auto other = static_cast<nc_type>(1 + below(11));
        return chance(60) || other == NC_CHAR || variable.type == NC_CHAR ? variable.type : other;
    }

    void write(const Variable& variable, const Slab& slab, bool are_own, bool has_map) {
        const int group = groups_[variable.group];
        fmt::print(log_, "variable {} of group {}: {} from {} by {}\n", variable.id, variable.group,
                   slab.count, slab.start, slab.stride);
        with_type(type_in_memory(variable), [&]<class T>(Functions<T> functions) {
            const std::vector<T> values = values_of<T>(slab.cells() + 1, are_own && !slab.start.empty());
            LOGGED(has_map ? functions.put(group, variable.id, slab.start.data(), slab.count.data(),
                                           slab.stride.data(), map_of(slab).data(), values.data())
                           : functions.put_strided(group, variable.id, slab.start.data(), slab.count.data(),
                                                   slab.stride.data(), values.data()));
        });
    }

    void read(const Variable& variable, const Slab& slab, bool has_map) {
        const int group = groups_[variable.group];
        with_type(type_in_memory(variable), [&]<class T>(Functions<T> functions) {
            std::vector<T> values(slab.cells() + 1);
            LOGGED(has_map ? functions.get(group, variable.id, slab.start.data(), slab.count.data(),
                                           slab.stride.data(), map_of(slab).data(), values.data())
                           : functions.get_strided(group, variable.id, slab.start.data(), slab.count.data(),
                                                   slab.stride.data(), values.data()));
            fmt::print(log_, "variable {} from {}: {}\n", variable.id, slab.start, values);
        });
    }

    /// Before a put or a get.
    void order(Variable& variable) {
        enter(false);
        if (variable.is_busy) {
            sync();
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }

    /// What is not filled must be written before it is read.
    void cover(Variable& variable, std::size_t rows) {
        rows = variable.grows ? rows : 1;
        if (variable.is_filled || variable.covered >= rows) {
            return;
        }
        Slab slab{Sizes(variable.shape.size()), variable.shape, Strides(variable.shape.size(), 1)};
        if (variable.grows) {
            slab.start[0] = variable.covered;
            slab.count[0] = rows - variable.covered;
        }
        const bool was_collective = variable.is_collective;
        order(variable);
        set_access(variable, true);
        write(variable, own_part(slab), true, false);
        set_access(variable, was_collective);
        variable.covered = variable.rows = rows;
    }

    void cover_all() {
        std::ranges::for_each(variables_, [&](Variable& each) { cover(each, 0); });
    }

    void put() {
        if (variables_.empty()) {
            return;
        }
        Variable& variable = variables_[below(variables_.size())];
        if (variable.grows && chance(70)) {
            set_access(variable, true);
        }
        const Slab all =
            slab_in(variable, variable.rows + (variable.is_collective ? below(4) : 0), chance(30));
        const std::size_t rows = variable.grows && all.cells() > 0 ? all.start[0] + all.count[0] : 0;
        cover(variable, rows);
        order(variable);
        variable.rows = std::max(variable.rows, rows);
        const bool is_shared = chance(15);
        const Slab own = is_shared ? all : own_part(all);
        // A map makes many calls, so it is not for collective puts.
        const bool has_map = !variable.is_collective && chance(20) && !all.start.empty() && !is_shared;
        if (has_map) {
            LOGGED(nc_enddef(root()));
        }
        write(variable, own, !is_shared, has_map);
        variable.is_busy = !variable.is_collective;
        if (chance(25) && (is_shared || !variable.is_collective || all_have_parts(all))) {
            read(variable, own, false);
        }
    }

    void get() {
        if (variables_.empty()) {
            return;
        }
        Variable& variable = variables_[below(variables_.size())];
        cover(variable, 0);
        order(variable);
        std::size_t rows = 0;
        if (variable.grows) {
            LOGGED(nc_inq_dimlen(groups_[variable.group], variable.first_dimension, &rows));
        }
        const Slab all = slab_in(variable, rows, chance(30));
        const bool is_shared =
            chance(50) || (variable.is_collective && (!all_have_parts(all) || rows > variable.rows));
        const Slab own = own_part(all);
        read(variable, is_shared ? all : own, is_shared && chance(20) && all.cells() > 0 && all.cells() < 30);
    }

    void make_mistake() {
        if (variables_.empty()) {
            return;
        }
        Variable& variable = variables_[below(variables_.size())];
        cover(variable, 0);
        order(variable);
        const int group = groups_[variable.group];
        Slab slab = slab_in(variable, variable.rows, false);
        std::vector<double> values(100'000);
        std::vector<char> text(values.size());
        const std::size_t d = slab.start.empty() ? 0 : below(slab.start.size());
        const std::size_t mistake = slab.start.empty() ? 3 + below(3) : below(6);
        if (mistake < 3) {
            mistake == 0   ? void(slab.start[d] += 1000)
            : mistake == 1 ? void(slab.count[d] += 40)
                           : void(slab.stride[d] = 0);
            const bool would_grow = variable.grows && d == 0 && mistake < 2;
            const bool puts = chance(50) && !(would_grow && (variable.is_collective || mistake == 1));
            if (puts || !would_grow || mistake == 0) {
                LOGGED(puts ? nc_put_vars(group, variable.id, slab.start.data(), slab.count.data(),
                                          slab.stride.data(), values.data())
                            : nc_get_vars(group, variable.id, slab.start.data(), slab.count.data(),
                                          slab.stride.data(), values.data()));
            }
        } else if (mistake == 3) {
            LOGGED(variable.type == NC_CHAR ? nc_put_vara_double(group, variable.id, slab.start.data(),
                                                                 slab.count.data(), values.data())
                                            : nc_get_vara_text(group, variable.id, slab.start.data(),
                                                               slab.count.data(), text.data()));
        } else if (mistake == 4) {
            LOGGED(nc_put_vara(group, 9999, slab.start.data(), slab.count.data(), values.data()));
            LOGGED(nc_var_par_access(group, 9999, NC_COLLECTIVE));
            LOGGED(nc_var_par_access(group, variable.id, 77));
        } else {
            LOGGED(nc_enddef(root()));
            LOGGED(nc_def_var_deflate(group, variable.id, 0, 1, 1));
            LOGGED(nc_def_dim(group, "a/b", 3, nullptr));
        }
    }

    void inquire() {
        for (const int group : groups_) {
            std::array<int, 4> numbers{};
            LOGGED(nc_inq(group, numbers.data(), &numbers[1], &numbers[2], nullptr));
            LOGGED(nc_inq_format(group, &numbers[3]));
            fmt::print(log_, "group {}: {}\n", group - root(), numbers);
        }
        for (const Dimension& dimension : dimensions_) {
            std::array<char, NC_MAX_NAME + 1> name{};
            std::size_t length = 0;
            LOGGED(nc_inq_dim(groups_[dimension.group], dimension.id, name.data(), &length));
            fmt::print(log_, "{}: {}\n", name.data(), length);
        }
    }

    void reopen() {
        cover_all();
        is_reopened_ = true;
        LOGGED(nc_close(root()));
        LOGGED(nc_open_par(path_.c_str(), NC_WRITE, MPI_COMM_WORLD, MPI_INFO_NULL, groups_.data()));
        for (std::size_t i = 1; i < groups_.size(); ++i) {
            LOGGED(nc_inq_ncid(groups_[parents_[i]], names_of_groups_[i].c_str(), &groups_[i]));
        }
        for (Variable& variable : variables_) {
            variable.is_busy = variable.is_collective = false;
            variable.is_inherited = true;
            if (variable.is_filtered) {
                set_access(variable, true);
            }
        }
    }

    void need_stock() {
        if (!may_fall_back_ || variables_.empty()) {
            return;
        }
        enter(true);
        const Variable& variable = variables_[below(variables_.size())];
        const int group = groups_[variable.group];
        int id = 0;
        const std::vector<int> many(9, dimensions_[0].id);
        switch (below(4)) {
            case 0:
                LOGGED(nc_rename_att(group, variable.id, "a0", new_name('a').c_str()));
                break;
            case 1:
                LOGGED(nc_del_att(group, NC_GLOBAL, "a1"));
                break;
            case 2:
                LOGGED(nc_def_opaque(group, 3, new_name('t').c_str(), &id));
                break;
            default:
                if (dimensions_[0].length == 1 || dimensions_[0].length == 2) {
                    LOGGED(nc_set_fill(root(), NC_FILL, &id));
                    LOGGED(nc_def_var(root(), new_name('v').c_str(), NC_INT, 9, many.data(), &id));
                }
        }
    }

    std::mt19937 random_;
    std::string path_;
    bool may_fall_back_;
    bool is_classic_ = false;
    bool is_reopened_ = false;
    int rank_ = 0;
    int ranks_ = 0;
    std::FILE* log_ = nullptr;
    std::size_t names_ = 0;
    std::vector<int> groups_{0};
    std::vector<std::size_t> parents_{0};
    std::vector<std::string> names_of_groups_{""};
    std::vector<Dimension> dimensions_;
    std::vector<Variable> variables_;
};

}  // namespace

int main(int argc, char** argv) try {
    MPI_Init(&argc, &argv);
    for (unsigned long seed = std::stoul(argv[1]); seed <= std::stoul(argv[2]); ++seed) {
        Program(static_cast<unsigned>(seed)).run();
    }
    MPI_Finalize();
} catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
    return 1;
}
