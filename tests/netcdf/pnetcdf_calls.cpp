// Seeded random programs of PnetCDF calls, which know nothing of slabio. Each writes SEED.nc, and each rank
// logs every status and every value that it reads to SEED.RANK. They do nothing that stock leaves undefined.
// Those whose seed leaves 2 when divided by 3 also do what slabio lacks.
//
//     pnetcdf_calls FIRST_SEED LAST_SEED
#include <fmt/format.h>
#include <fmt/os.h>
#include <fmt/ranges.h>
#include <pnetcdf.h>

#include <algorithm>
#include <array>
#include <functional>
#include <limits>
#include <memory>
#include <numeric>
#include <random>
#include <set>
#include <string>
#include <utility>
#include <vector>

#define LOGGED(call) logged(#call, call)

namespace {

using Offsets = std::vector<MPI_Offset>;

/// Stock 1.15.0 ignores some strides between records, and hangs in a collective put to records in which a
/// rank has no cells.
constexpr bool stock_mistakes_records = PNETCDF_VERSION_MINOR == 15 && PNETCDF_VERSION_SUB == 0;

struct Variable {
    int id = 0;
    nc_type type = NC_NAT;
    Offsets shape{};
    bool has_records = false;
    bool is_new = true;
    bool is_busy = false;  ///< with requests, or with independent puts or gets that nothing has ordered
    std::set<MPI_Offset>
        covered{};  ///< the records that have all their values; a fixed variable has record 0
};

struct Slab {
    Offsets start{};
    Offsets count{};
    Offsets stride{};

    [[nodiscard]] MPI_Offset cells() const {
        return std::accumulate(count.begin(), count.end(), MPI_Offset{1}, std::multiplies());
    }
};

enum class Form : std::uint8_t { one, box, strided, mapped, list, many, flexible, flexible_list, count };
enum class Kind : std::uint8_t { put, get, iput, iget, bput };

/// The arguments of one call.
struct Call {
    int ncid;
    int varid;
    Kind kind;
    Form form;
    bool is_collective;
    Slab slab;
    Offsets imap{};
    std::vector<Slab> boxes{};
    std::vector<MPI_Offset*> starts{};
    std::vector<MPI_Offset*> counts{};
    MPI_Offset items = 0;
    MPI_Datatype datatype = MPI_DATATYPE_NULL;
    int request = NC_REQ_NULL;
};

// NOLINTBEGIN(bugprone-macro-parentheses)
#define OF_ANY_KIND(name, ...)                                                                         \
    (c.kind == Kind::iput   ? ncmpi_iput_##name(c.ncid, c.varid, __VA_ARGS__, &c.request)              \
     : c.kind == Kind::iget ? ncmpi_iget_##name(c.ncid, c.varid, __VA_ARGS__, &c.request)              \
     : c.kind == Kind::bput ? ncmpi_bput_##name(c.ncid, c.varid, __VA_ARGS__, &c.request)              \
     : c.kind == Kind::put                                                                             \
         ? (c.is_collective ? ncmpi_put_##name##_all : ncmpi_put_##name)(c.ncid, c.varid, __VA_ARGS__) \
         : (c.is_collective ? ncmpi_get_##name##_all : ncmpi_get_##name)(c.ncid, c.varid, __VA_ARGS__))
#define MAKE(T, name)                                                                                        \
    int make(Call& c, T* values) {                                                                           \
        MPI_Offset* start = c.slab.start.data();                                                             \
        MPI_Offset* count = c.slab.count.data();                                                             \
        const auto boxes = static_cast<int>(c.starts.size());                                                \
        switch (c.form) {                                                                                    \
            case Form::one:                                                                                  \
                return OF_ANY_KIND(var1_##name, start, values);                                              \
            case Form::box:                                                                                  \
                return OF_ANY_KIND(vara_##name, start, count, values);                                       \
            case Form::strided:                                                                              \
                return OF_ANY_KIND(vars_##name, start, count, c.slab.stride.data(), values);                 \
            case Form::mapped:                                                                               \
                return OF_ANY_KIND(varm_##name, start, count, c.slab.stride.data(), c.imap.data(), values);  \
            case Form::list:                                                                                 \
                return OF_ANY_KIND(varn_##name, boxes, c.starts.data(), c.counts.data(), values);            \
            case Form::flexible:                                                                             \
                return OF_ANY_KIND(varm, start, count, c.slab.stride.data(), c.imap.data(), values, c.items, \
                                   c.datatype);                                                              \
            case Form::flexible_list:                                                                        \
                return OF_ANY_KIND(varn, boxes, c.starts.data(), c.counts.data(), values, c.items,           \
                                   c.datatype);                                                              \
            default: {                                                                                       \
                MPI_Offset* stride = c.slab.stride.data();                                                   \
                return c.kind == Kind::put                                                                   \
                           ? (c.is_collective ? ncmpi_mput_vars_##name##_all : ncmpi_mput_vars_##name)(      \
                                 c.ncid, 1, &c.varid, &start, &count, &stride, &values)                      \
                           : (c.is_collective ? ncmpi_mget_vars_##name##_all : ncmpi_mget_vars_##name)(      \
                                 c.ncid, 1, &c.varid, &start, &count, &stride, &values);                     \
            }                                                                                                \
        }                                                                                                    \
    }
#define TYPES(X)                                  \
    X(char, text, MPI_CHAR)                       \
    X(signed char, schar, MPI_SIGNED_CHAR)        \
    X(unsigned char, uchar, MPI_UNSIGNED_CHAR)    \
    X(short, short, MPI_SHORT)                    \
    X(unsigned short, ushort, MPI_UNSIGNED_SHORT) \
    X(int, int, MPI_INT)                          \
    X(unsigned, uint, MPI_UNSIGNED)               \
    X(long, long, MPI_LONG)                       \
    X(float, float, MPI_FLOAT)                    \
    X(double, double, MPI_DOUBLE)                 \
    X(long long, longlong, MPI_LONG_LONG) X(unsigned long long, ulonglong, MPI_UNSIGNED_LONG_LONG)
#define DEFINE_MAKE(T, name, datatype) MAKE(T, name)
#define VISIT(T, name, datatype) [&] { visit(static_cast<T>(0), datatype); },
TYPES(DEFINE_MAKE)  // NOLINT(readability-function-cognitive-complexity)
// NOLINTEND(bugprone-macro-parentheses)

template <class Visit>
void with_type(std::size_t number, const Visit& visit) {
    const std::array<std::function<void()>, 12> all{TYPES(VISIT)};
    all.at(number)();
}

struct Dice {
    std::mt19937 engine;

    int below(MPI_Offset end) { return static_cast<int>(engine() % static_cast<std::size_t>(end)); }
    bool one_in(int cases) { return below(cases) == 0; }
    template <class T>
    T value(bool is_wild) {
        using Limits = std::numeric_limits<T>;
        if (is_wild && one_in(4)) {
            const T extreme = Limits::has_infinity && one_in(3) ? Limits::infinity() : Limits::max();
            return std::array{extreme, Limits::lowest(), static_cast<T>(-1), static_cast<T>(200)}.at(
                static_cast<std::size_t>(below(4)));
        }
        return static_cast<T>(below(480) / 4.0);
    }
};

class Program {
public:
    Program(unsigned seed, int rank, int ranks)
        : rank_(rank),
          ranks_(ranks),
          lacks_(seed % 3 == 2),
          all_{std::mt19937(seed)},
          own_{std::mt19937(seed * 64 + static_cast<unsigned>(rank) + 1)},
          path_(fmt::format("{}.nc", seed)),
          log_(fmt::output_file(fmt::format("{}.{}", seed, rank))) {}

    void run() {
        const int format = std::array{0, NC_64BIT_OFFSET, NC_64BIT_DATA, NC_64BIT_DATA}.at(
            static_cast<std::size_t>(all_.below(4)));
        types_ = format == NC_64BIT_DATA ? NC_UINT64 : NC_DOUBLE;
        LOGGED(ncmpi_create(MPI_COMM_WORLD, path_.c_str(), format, MPI_INFO_NULL, &ncid_));
        define(true);
        for (int steps = 20 + all_.below(60); steps > 0; --steps) {
            step();
        }
        finish_requests();
        order();
        set_independent(false);
        for (Variable& variable : variables_) {
            for (MPI_Offset record = 0; record < (variable.has_records ? records() : 1); ++record) {
                if (!variable.covered.contains(record)) {
                    transfer(variable, Kind::put, all_of(variable, record, 1));
                }
            }
        }
        LOGGED(ncmpi_close(ncid_));
        LOGGED(ncmpi_open(MPI_COMM_WORLD, path_.c_str(), NC_NOWRITE, MPI_INFO_NULL, &ncid_));
        inquire();
        LOGGED(ncmpi_close(ncid_));
    }

private:
    int logged(std::string_view call, int status) {
        log_.print("{}: {}\n", call.substr(0, call.find('(')), status);
        return status;
    }

    [[nodiscard]] MPI_Offset records() const {
        MPI_Offset length = 0;
        ncmpi_inq_dimlen(ncid_, 0, &length);
        return length;
    }

    Variable& any_variable() {
        return variables_[static_cast<std::size_t>(all_.below(std::ssize(variables_)))];
    }

    void set_attribute() {
        const int owner = variables_.empty() || all_.one_in(3) ? NC_GLOBAL : any_variable().id;
        const std::string name = fmt::format("a{}", all_.below(4));
        std::vector<double> numbers(static_cast<std::size_t>(all_.below(4)));
        std::ranges::generate(numbers, [&] { return all_.value<double>(false); });
        const std::string text(static_cast<std::size_t>(all_.one_in(20) ? 20'000 : all_.below(9)),
                               all_.one_in(4) ? '\0' : 't');
        const nc_type type = 1 + all_.below(types_);
        type == NC_CHAR
            ? LOGGED(ncmpi_put_att_text(ncid_, owner, name.c_str(), std::ssize(text), text.data()))
            : LOGGED(ncmpi_put_att_double(ncid_, owner, name.c_str(), type, std::ssize(numbers),
                                          numbers.data()));
    }

    void add_variable() {
        Variable variable{.type = 1 + all_.below(types_), .has_records = all_.one_in(2)};
        std::vector<int> dimensions(variable.has_records ? 1 : 0, 0);
        variable.shape.resize(dimensions.size());
        for (int more = all_.below(4); more > 0; --more) {
            int id = 1 + all_.below(std::ssize(lengths_) + 1);
            if (id > std::ssize(lengths_)) {
                lengths_.push_back(1 + all_.below(all_.one_in(4) ? 30 : 7));
                LOGGED(ncmpi_def_dim(ncid_, fmt::format("d{}", id).c_str(), lengths_.back(), &id));
            }
            dimensions.push_back(id);
            variable.shape.push_back(lengths_[static_cast<std::size_t>(id) - 1]);
        }
        LOGGED(ncmpi_def_var(ncid_, fmt::format("v{}", variables_.size()).c_str(), variable.type,
                             static_cast<int>(dimensions.size()), dimensions.data(), &variable.id));
        if (const std::array<char, 8> fill{7, 7, 7, 7, 7, 7, 7, 7}; all_.one_in(3)) {
            const bool has_value = all_.one_in(2);
            LOGGED(
                ncmpi_def_var_fill(ncid_, variable.id, all_.below(3) / 2, has_value ? fill.data() : nullptr));
        }
        variables_.push_back(variable);
    }

    /// Ends with ncmpi_enddef.
    void define(bool is_first) {
        if (int id = 0; is_first) {
            LOGGED(ncmpi_def_dim(ncid_, "time", NC_UNLIMITED, &id));
        }
        for (int count = (is_first ? 2 : 0) + all_.below(4); count > 0; --count) {
            if (int old = 0; all_.one_in(5)) {
                LOGGED(ncmpi_set_fill(ncid_, all_.one_in(3) ? NC_NOFILL : NC_FILL, &old));
                log_.print("{}\n", old);
            }
            is_first || all_.one_in(2) ? add_variable() : set_attribute();
            set_attribute();
        }
        if (lacks_ && all_.one_in(3)) {
            LOGGED(ncmpi_del_att(ncid_, NC_GLOBAL, "a0"));
        }
        LOGGED(ncmpi_wait_all(ncid_, NC_REQ_ALL, nullptr, nullptr));
        // Before 1.15, stock moves the records for a new variable only if the header grows too.
        is_first&& all_.one_in(2)
            ? LOGGED(ncmpi_enddef(ncid_))
            : LOGGED(ncmpi__enddef(ncid_, PNETCDF_VERSION_MINOR < 15 ? header_room_ += 30'000 : 0, 8, 0, 8));
        is_independent_ = false;
        for (Variable& variable : variables_) {
            int has_no_fill = 1;
            ncmpi_inq_var_fill(ncid_, variable.id, &has_no_fill, nullptr);
            for (MPI_Offset i = 0;
                 variable.is_new && has_no_fill == 0 && i < (variable.has_records ? records() : 1); ++i) {
                variable.covered.insert(i);
            }
            variable.is_new = false;
        }
    }

    void inquire() {
        std::array<int, 4> counts{};
        std::array<char, NC_MAX_NAME + 1> name{};
        LOGGED(ncmpi_inq(ncid_, counts.data(), &counts[1], &counts[2], &counts[3]));
        for (int number = 0; number <= counts[2]; ++number) {
            LOGGED(ncmpi_inq_attname(ncid_, NC_GLOBAL, number, name.data()));
            LOGGED(ncmpi_inq_attid(ncid_, NC_GLOBAL, name.data(), &counts[3]));
            log_.print("{} {}\n", name.data(), counts);
        }
        MPI_Offset fill = 0;
        MPI_Offset record_bytes = 0;
        LOGGED(ncmpi_inq_var_fill(ncid_, any_variable().id, counts.data(), &fill));
        LOGGED(ncmpi_inq_nreqs(ncid_, &counts[1]));
        LOGGED(ncmpi_inq_varnatts(ncid_, NC_GLOBAL, &counts[2]));
        LOGGED(ncmpi_inq_path(ncid_, &counts[3], name.data()));
        LOGGED(ncmpi_inq_recsize(ncid_, &record_bytes));
        log_.print("{} {} {} {} {}\n", counts, fill, name.data(), records(), record_bytes);
    }

    static Slab all_of(const Variable& variable, MPI_Offset first, MPI_Offset count) {
        Slab slab{Offsets(variable.shape.size()), variable.shape, Offsets(variable.shape.size(), 1)};
        if (variable.has_records) {
            slab.start[0] = first;
            slab.count[0] = count;
        }
        return slab;
    }

    Slab part_of(Slab slab) {
        const bool has_strides = all_.one_in(3);
        for (std::size_t d = 0; d < slab.start.size(); ++d) {
            const int skipped = all_.one_in(2) ? 0 : all_.below(slab.count[d]);
            slab.stride[d] = has_strides && !(stock_mistakes_records && d == 0) ? 1 + all_.below(3) : 1;
            slab.start[d] += skipped;
            slab.count[d] = 1 + all_.below((slab.count[d] - skipped + slab.stride[d] - 1) / slab.stride[d]);
        }
        return slab;
    }

    Slab share_of(Slab slab) {
        if (!slab.start.empty()) {
            const auto d = static_cast<std::size_t>(all_.below(std::ssize(slab.start)));
            const int place = (rank_ + all_.below(ranks_)) % ranks_;
            const MPI_Offset first = slab.count[d] * place / ranks_;
            slab.count[d] = slab.count[d] * (place + 1) / ranks_ - first;
            slab.start[d] += first * slab.stride[d];
        }
        return slab;
    }

    /// Cuts the slab into single cells or into slices, in any order.
    void make_list(Call& call) {
        call.boxes.assign(1, call.slab);
        for (std::size_t d = 0; d < call.slab.start.size(); ++d) {
            // Stock refuses some lists with boxes of several records.
            if (call.slab.stride[d] == 1 && d > 0 && own_.one_in(2)) {
                continue;
            }
            for (Slab box : std::exchange(call.boxes, {})) {
                for (MPI_Offset left = std::exchange(box.count[d], 1); left > 0;
                     --left, box.start[d] += box.stride[d]) {
                    call.boxes.push_back(box);
                }
            }
        }
        std::ranges::shuffle(call.boxes, own_.engine);
        for (Slab& box : call.boxes) {
            call.starts.push_back(box.start.data());
            call.counts.push_back(box.count.data());
        }
    }

    /// The ranks must agree on a collective call's form.
    Form form_for(const Slab& slab, Kind kind) {
        const auto form = static_cast<Form>(all_.below(static_cast<int>(Form::count)));
        const bool has_strides = std::ranges::any_of(slab.stride, [](MPI_Offset each) { return each > 1; });
        const bool is_blocking = kind == Kind::put || kind == Kind::get;
        // For these, stock waits for a part of its requests, and then miscounts the new records.
        const bool waits =
            is_blocking && (form == Form::many || form == Form::list || form == Form::flexible_list);
        const bool is_unfit = (form == Form::one && slab.cells() != 1) ||
                              (form == Form::box && has_strides) || (form == Form::many && !is_blocking) ||
                              (waits && !requests_.empty());
        return is_unfit ? Form::strided : form;
    }

    template <class T>
    void make_call(Call call, MPI_Datatype element) {
        const bool is_flexible = call.form == Form::flexible || call.form == Form::flexible_list;
        const MPI_Offset cells = call.slab.cells();
        const int gap = is_flexible && cells > 0 ? 1 + own_.below(2) : 1;
        call.items = gap > 1 ? 1 : own_.one_in(2) ? -1 : cells;
        call.datatype = element;
        if (gap > 1) {
            MPI_Type_vector(static_cast<int>(cells), 1, gap, element, &call.datatype);
            MPI_Type_commit(&call.datatype);
        }
        for (MPI_Offset step = 1; const MPI_Offset count : call.slab.count) {  // in Fortran's order
            call.imap.push_back(std::exchange(step, step * count));
        }
        const auto values = std::make_shared<std::vector<T>>(static_cast<std::size_t>(cells * gap) + 1);
        // Several ranks may put a scalar. Stock does not write some puts that have a value out of range.
        const bool is_dropped =
            call.form == Form::many || (!call.boxes.empty() && call.kind == Kind::put && !call.is_collective);
        const bool is_wild = !is_dropped && !call.slab.start.empty() && own_.one_in(3);
        std::ranges::generate(*values,
                              [&] { return call.slab.start.empty() ? T{5} : own_.value<T>(is_wild); });
        log_.print("v{} kind {} form {} {} {} {} {}: ", call.varid, static_cast<int>(call.kind),
                   static_cast<int>(call.form), typeid(T).name(), call.slab.start, call.slab.count,
                   call.slab.stride);
        LOGGED(make(call, values->data()));
        if (gap > 1) {
            MPI_Type_free(&call.datatype);
        }
        const auto show = [this, values] {
            log_.print("{}\n", fmt::join(std::vector<long double>(values->begin(), values->end()), " "));
        };
        if (call.kind == Kind::put || call.kind == Kind::get) {
            show();
            return;
        }
        if (call.kind == Kind::bput) {
            std::ranges::fill(*values, T{});
        }
        log_.print("posted: {}\n", call.request != NC_REQ_NULL);
        requests_.push_back(call.request);
        after_wait_.emplace_back(show);
    }

    void transfer_own(const Variable& variable, Kind kind, const Slab& slab) {
        Call call{ncid_, variable.id, kind, form_for(slab, kind), !is_independent_, slab};
        if (call.form == Form::list || call.form == Form::flexible_list) {
            make_list(call);
        }
        const int type = variable.type == NC_CHAR ? 0 : 1 + own_.below(11);
        with_type(static_cast<std::size_t>(type),
                  [&]<class T>(T, MPI_Datatype element) { make_call<T>(call, element); });
    }

    void transfer(Variable& variable, Kind kind, const Slab& slab) {
        const Slab share = share_of(slab);
        bool would_hang = stock_mistakes_records && kind == Kind::put && !is_independent_ &&
                          variable.has_records && share.cells() == 0;
        MPI_Allreduce(MPI_IN_PLACE, &would_hang, 1, MPI_CXX_BOOL, MPI_LOR, MPI_COMM_WORLD);
        if (would_hang) {
            set_independent(true);
        }
        transfer_own(variable, kind, share);
        if (is_independent_ && kind == Kind::put && all_.one_in(2) && !slab.start.empty()) {
            transfer_own(variable, Kind::get, share);
        }
        if (kind != Kind::get && kind != Kind::iget) {
            for (MPI_Offset i = 0; i < (variable.has_records ? slab.count[0] : 1); ++i) {
                variable.covered.insert(variable.has_records ? slab.start[0] + i * slab.stride[0] : 0);
            }
        }
        variable.is_busy = is_independent_ || (kind != Kind::put && kind != Kind::get);
        MPI_Barrier(MPI_COMM_WORLD);
        if (would_hang) {
            set_independent(false);
        }
    }

    void put_or_get() {
        Variable& variable = any_variable();
        auto kind = static_cast<Kind>(all_.below(5));
        const MPI_Offset first = all_.below(shared_records_ + 2);
        const Slab whole = all_of(variable, first, 1 + all_.below(3));
        bool is_covered = true;
        for (MPI_Offset i = 0; i < (variable.has_records ? whole.count[0] : 1); ++i) {
            is_covered = is_covered && variable.covered.contains(variable.has_records ? first + i : 0);
        }
        if (variable.is_busy) {
            return;
        }
        if (!is_covered) {
            kind = kind == Kind::get ? Kind::put : kind == Kind::iget ? Kind::iput : kind;
            may_pick_requests_ = may_pick_requests_ && kind == Kind::put;
        }
        if (kind == Kind::bput) {
            LOGGED(ncmpi_buffer_attach(ncid_, 1 << 22));
        }
        transfer(variable, kind, is_covered ? part_of(whole) : whole);
    }

    void finish_requests() {
        const auto wait = is_independent_ ? ncmpi_wait : ncmpi_wait_all;
        std::vector<int> statuses(requests_.size(), 1);
        MPI_Offset used = 0;
        if (may_pick_requests_ && all_.one_in(2)) {  // Stock miscounts the new records of a part.
            std::ranges::shuffle(requests_, own_.engine);
            const int count = own_.below(std::ssize(requests_) + 1);
            LOGGED((all_.one_in(2) ? wait : ncmpi_cancel)(ncid_, count, requests_.data(), statuses.data()));
            LOGGED(ncmpi_inq_buffer_usage(ncid_, &used));
            std::ranges::sort(statuses);
            log_.print("{} {} {}\n", std::ranges::count(requests_, NC_REQ_NULL), statuses,
                       is_handed_over_ ? 0 : used);
            // That may have completed requests that it did not name. If a rank names one again in a
            // collective wait, stock drops the requests of all ranks.
            if (int left = 0; !is_independent_ && ncmpi_inq_nreqs(ncid_, &left) == NC_NOERR && left == 0) {
                std::ranges::fill(requests_, NC_REQ_NULL);
            }
        }
        all_.one_in(2)
            ? LOGGED(wait(ncid_, NC_REQ_ALL, nullptr, nullptr))
            : LOGGED(wait(ncid_, static_cast<int>(requests_.size()), requests_.data(), statuses.data()));
        std::ranges::sort(statuses);
        log_.print("{} {}\n", std::ranges::count(requests_, NC_REQ_NULL), statuses);
        for (const std::function<void()>& show : std::exchange(after_wait_, {})) {
            show();
        }
        if (all_.one_in(2)) {
            LOGGED(ncmpi_buffer_detach(ncid_));
        }
        requests_.clear();
        may_pick_requests_ = true;
        if (!is_independent_) {
            order();
        }
    }

    /// After a call that orders the ranks' puts and gets.
    void order() {
        MPI_Barrier(MPI_COMM_WORLD);
        shared_records_ = records();
        MPI_Allreduce(MPI_IN_PLACE, &shared_records_, 1, MPI_OFFSET, MPI_MAX, MPI_COMM_WORLD);
        for (Variable& variable : variables_) {
            variable.is_busy = variable.is_busy && !requests_.empty();
        }
    }

    void set_independent(bool is_independent) {
        is_independent ? LOGGED(ncmpi_begin_indep_data(ncid_)) : LOGGED(ncmpi_end_indep_data(ncid_));
        const bool was_independent = std::exchange(is_independent_, is_independent);
        if (!is_independent || !was_independent) {
            order();
        }
    }

    void make_mistakes() {
        const Variable& variable = any_variable();
        Slab slab = all_of(variable, 0, 1);
        if (!slab.start.empty()) {
            Offsets& numbers = *std::array{&slab.start, &slab.count, &slab.stride}.at(
                static_cast<std::size_t>(all_.below(3)));
            numbers.back() = all_.one_in(2) ? -1 : 1000;
        }
        std::vector<double> values(1 << 15);
        int id = 0;
        LOGGED(ncmpi_iget_vars_double(ncid_, variable.id, slab.start.data(), slab.count.data(),
                                      slab.stride.data(), values.data(), &id));
        LOGGED(ncmpi_cancel(ncid_, 1, &id, nullptr));
        LOGGED(ncmpi_iput_var(ncid_, variable.id, values.data(), 77'777, MPI_CHAR, &id));
        LOGGED(ncmpi_bput_var_text(ncid_, all_.one_in(2) ? NC_GLOBAL : 99, "", &id));
        LOGGED((is_independent_ ? ncmpi_get_var_double_all : ncmpi_get_var_double)(ncid_, 0, values.data()));
        LOGGED((is_independent_ ? ncmpi_wait_all : ncmpi_wait)(ncid_, NC_REQ_ALL, nullptr, nullptr));
        LOGGED(ncmpi_cancel(ncid_, 1, &(id = 9998), nullptr));
        LOGGED(ncmpi_def_var(ncid_, "late", NC_INT, 0, nullptr, &id));
        LOGGED(ncmpi_set_fill(ncid_, NC_FILL, nullptr));
        LOGGED(ncmpi_enddef(ncid_));
    }

    void fill_record() {
        Variable& variable = any_variable();
        const MPI_Offset record = all_.below(shared_records_ + 1);
        if (variable.has_records && !variable.is_busy && !is_independent_ &&
            LOGGED(ncmpi_fill_var_rec(ncid_, variable.id, record)) == NC_NOERR) {
            variable.covered.insert(record);
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }

    void reopen() {
        finish_requests();
        if (all_.one_in(3)) {
            LOGGED(ncmpi_redef(ncid_));
            LOGGED(ncmpi_put_att_text(ncid_, NC_GLOBAL, "last", 1, "x"));
        }
        all_.one_in(4) ? LOGGED(ncmpi_abort(ncid_)) : LOGGED(ncmpi_close(ncid_));
        MPI_Barrier(MPI_COMM_WORLD);
        LOGGED(ncmpi_open(MPI_COMM_WORLD, path_.c_str(), NC_WRITE, MPI_INFO_NULL, &ncid_));
        is_independent_ = false;
        order();
    }

    void step() {
        switch (all_.below(26)) {
            case 0:
            case 1:
                return set_independent(!is_independent_);
            case 2:
            case 3:
                return finish_requests();
            case 4:
                all_.one_in(2) ? LOGGED(ncmpi_sync(ncid_)) : LOGGED(ncmpi_sync_numrecs(ncid_));
                return order();
            case 5:
                if (!lacks_ || all_.one_in(2)) {
                    finish_requests();
                }
                if (requests_.empty()) {  // Stock does not move a request with its variable.
                    LOGGED(ncmpi_redef(ncid_));
                    is_handed_over_ = lacks_;
                    define(false);
                } else {
                    is_handed_over_ = true;
                    LOGGED(ncmpi_rename_var(ncid_, 0, fmt::format("w{}", all_.below(9)).c_str()));
                    set_independent(false);
                }
                return order();
            case 6:
                return inquire();
            case 7:
                return make_mistakes();
            case 8:
                return fill_record();
            case 9:
                return is_independent_ ? void() : set_attribute();
            case 10:
                return all_.one_in(2) ? reopen() : void();
            default:
                return put_or_get();
        }
    }

    int rank_;
    int ranks_;
    bool lacks_;
    Dice all_;  ///< the same on all ranks
    Dice own_;
    std::string path_;
    fmt::ostream log_;
    int ncid_ = -1;
    int types_ = 0;
    bool is_independent_ = false;
    bool is_handed_over_ = false;  ///< or it may be. Buffered puts from before that take no room any more.
    bool may_pick_requests_ = true;
    MPI_Offset shared_records_ = 0;
    MPI_Offset header_room_ = 0;
    Offsets lengths_;
    std::vector<Variable> variables_;
    std::vector<int> requests_;
    std::vector<std::function<void()>> after_wait_;
};

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
    MPI_Init(&argc, &argv);
    int rank = 0;
    int ranks = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (auto seed = static_cast<unsigned>(std::stoul(argv[1])); seed <= std::stoul(argv[2]); ++seed) {
        Program(seed, rank, ranks).run();
    }
    MPI_Finalize();
}
