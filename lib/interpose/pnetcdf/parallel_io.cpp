// ParallelIO sorts each distributed array among its I/O tasks before it calls PnetCDF, and that takes several
// times as long as slabio needs for the write. So the ranks send their values to an I/O task as they are, and
// that puts them with `varn`. This is done for the files that slabio serves, and for the maps that have each
// cell once; with others, what ParallelIO writes depends on its rearranger.
#include <climits>
#include <cstring>
#include <numeric>
#include <set>

#include "interpose/pnetcdf/hooks.hpp"
#include "interpose/stub/pio.h"

namespace slabio::interpose::pnetcdf {
namespace {

/// The ranks of one of ParallelIO's I/O systems.
struct System {
    MPI_Comm all = MPI_COMM_NULL;
    MPI_Comm group = MPI_COMM_NULL;  ///< an I/O task as rank 0, and the ranks that send to it
    bool is_io_task = false;
    std::size_t io_tasks = 0;
};

struct Decomposition {
    std::shared_ptr<const System> system{};
    Type type = Type::character;
    Shape shape{};
    std::vector<MPI_Offset> map{};  ///< for each element in memory, its cell from 1 on; 0 for none
    std::optional<bool> is_taken{};

    // What the first write works out. But for `own`, only an I/O task has it.
    int own = 0;  ///< the number of this rank's cells
    std::vector<int> counts{};
    std::vector<int> firsts{};
    std::vector<MPI_Offset> words{};  ///< each box's start and count, each with room for a record in front
    std::array<std::vector<MPI_Offset*>, 2> starts{};  ///< without that record, and with it
    std::array<std::vector<MPI_Offset*>, 2> lengths{};
};

struct Write {
    std::shared_ptr<Decomposition> decomposition;
    int varid;
    std::optional<int> record;
    std::size_t offset;  ///< of its values in the queue
};

struct PioVariable {
    int frame = -1;
    std::optional<bool> is_taken{};  ///< false for good, once ParallelIO has had one of its writes
    bool has_records = false;
    Shape shape{};  ///< of a record
};

struct PioFile {
    std::shared_ptr<const System> system{};
    int ncid = -1;  ///< PnetCDF's, on an I/O task
    std::map<int, PioVariable> variables{};
    std::vector<Write> writes{};
    std::set<std::pair<int, int>> records{};  ///< of those, each with its variable
    std::vector<std::byte> queue{};
    std::size_t queued_bytes = 0;  ///< of all ranks
    int status = NC_NOERR;
};

struct State {
    const slabio_pio_functions* stock = nullptr;
    std::map<int, std::shared_ptr<System>> systems;
    std::map<int, std::shared_ptr<Decomposition>> decompositions;
    std::map<int, PioFile> files;
};

State& state() {
    static State all;
    return all;
}

int init_system(slabio_handle comm, int tasks, int stride, int base, int rearranger, int* id) {
    const int status = state().stock->Init_Intracomm(comm, tasks, stride, base, rearranger, id);
    if (status != NC_NOERR || has_option("strict")) {
        return status;
    }
    System& system = *(state().systems[*id] = std::make_shared<System>());
    MPI_Comm_dup(handle_from<MPI_Comm>(comm), &system.all);
    state().stock->iam_iotask(*id, &system.is_io_task);
    const std::size_t kind = system.is_io_task ? 1 : 0;
    std::array<long, 2> place{};  // among the ranks of each kind, from 1 on
    place.at(kind) = 1;
    std::array<long, 2> total = place;
    MPI_Scan(MPI_IN_PLACE, place.data(), 2, MPI_LONG, MPI_SUM, system.all);
    MPI_Allreduce(MPI_IN_PLACE, total.data(), 2, MPI_LONG, MPI_SUM, system.all);
    system.io_tasks = static_cast<std::size_t>(total[1]);
    MPI_Comm_split(system.all, static_cast<int>((place.at(kind) - 1) * total[1] / total.at(kind)),
                   system.is_io_task ? 0 : 1, &system.group);
    return status;
}

int free_system(int id) {
    const int status = state().stock->free_iosystem(id);
    if (const auto known = state().systems.extract(id)) {
        MPI_Comm_free(&known.mapped()->group);
        MPI_Comm_free(&known.mapped()->all);
    }
    return status;
}

int init_decomposition(int system, int type, int rank, const int* shape, int count, const MPI_Offset* map,
                       int* id, const int* rearranger, const MPI_Offset* starts, const MPI_Offset* counts) {
    const int status =
        state().stock->InitDecomp(system, type, rank, shape, count, map, id, rearranger, starts, counts);
    if (const auto known = state().systems.find(system);
        status == NC_NOERR && known != state().systems.end() && type <= NC_UINT64 && rank > 0 &&
        std::cmp_less(rank, max_dimensions)) {
        state().decompositions[*id] = std::make_shared<Decomposition>(Decomposition{
            known->second, type_from(type), std::vector(shape, shape + rank), {map, map + count}});
    }
    return status;
}

/// Collective. Compares a sum of the indices' hashes with that of all cells'.
bool has_each_cell_once(const Decomposition& decomposition) {
    const auto hash = [](std::uint64_t index) {
        index = (index ^ index >> 30U) * 0xBF58476D1CE4E5B9U;
        index = (index ^ index >> 27U) * 0x94D049BB133111EBU;
        return index ^ index >> 31U;
    };
    int rank = 0;
    int ranks = 0;
    MPI_Comm_rank(decomposition.system->all, &rank);
    MPI_Comm_size(decomposition.system->all, &ranks);
    std::uint64_t sum = 0;
    for (const MPI_Offset index : decomposition.map) {
        sum += hash(static_cast<std::uint64_t>(index));
    }
    for (std::size_t cell = static_cast<std::size_t>(rank) + 1, end = decomposition.shape.cells();
         cell <= end; cell += static_cast<std::size_t>(ranks)) {
        sum -= hash(cell);
    }
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_UINT64_T, MPI_SUM, decomposition.system->all);
    return sum == 0;
}

void make_boxes(Decomposition& decomposition, const std::vector<MPI_Offset>& indices) {
    const Shape& shape = decomposition.shape;
    const std::size_t width = shape.size() + 1;
    const auto row = static_cast<MPI_Offset>(shape[shape.size() - 1]);
    std::vector<MPI_Offset>& words = decomposition.words;
    for (MPI_Offset last = -1; const MPI_Offset index : indices) {
        if (std::exchange(last, index) + 1 == index && (index - 1) % row != 0) {
            ++words.back();
            continue;
        }
        words.resize(words.size() + 2 * width, 1);
        MPI_Offset rest = index - 1;
        for (std::size_t d = shape.size(); d-- > 0; rest /= static_cast<MPI_Offset>(shape[d])) {
            words[words.size() - 2 * width + 1 + d] = rest % static_cast<MPI_Offset>(shape[d]);
        }
    }
    for (std::size_t at = 0; at < words.size(); at += 2 * width) {
        for (const std::size_t has_record : {0U, 1U}) {
            decomposition.starts.at(has_record).push_back(&words[at + 1 - has_record]);
            decomposition.lengths.at(has_record).push_back(&words[at + width + 1 - has_record]);
        }
    }
}

/// Collective. Returns whether its writes are taken from ParallelIO.
bool prepare(Decomposition& decomposition) {
    const System& system = *decomposition.system;
    std::vector<MPI_Offset> own = decomposition.map;
    std::erase(own, 0);
    decomposition.own = static_cast<int>(own.size());
    int ranks = 0;
    MPI_Comm_size(system.group, &ranks);
    decomposition.counts.resize(system.is_io_task ? static_cast<std::size_t>(ranks) : 0);
    MPI_Gather(&decomposition.own, 1, MPI_INT, decomposition.counts.data(), 1, MPI_INT, 0, system.group);
    long most = std::accumulate(decomposition.counts.begin(), decomposition.counts.end(), 0L);
    MPI_Allreduce(MPI_IN_PLACE, &most, 1, MPI_LONG, MPI_MAX, system.all);
    if (most > INT_MAX || !has_each_cell_once(decomposition)) {
        return false;
    }
    decomposition.firsts.resize(decomposition.counts.size() + 1);
    std::partial_sum(decomposition.counts.begin(), decomposition.counts.end(),
                     decomposition.firsts.begin() + 1);
    std::vector<MPI_Offset> indices(static_cast<std::size_t>(decomposition.firsts.back()));
    MPI_Gatherv(own.data(), decomposition.own, MPI_OFFSET, indices.data(), decomposition.counts.data(),
                decomposition.firsts.data(), MPI_OFFSET, 0, system.group);
    make_boxes(decomposition, indices);
    return true;
}

/// Collective. An inquiry shows which of PnetCDF's files is behind ParallelIO's, if any is.
bool look_up(int id, PioFile& file, int varid, PioVariable& variable) {
    int type = 0;
    last_inquiry() = {};
    state().stock->inq_var(id, varid, nullptr, &type, nullptr, nullptr, nullptr);
    struct {
        bool is_served = false;
        bool has_records = false;
        Shape shape{};
    } found;
    if (const Inquiry& inquiry = last_inquiry(); inquiry.variable) {
        file.ncid = inquiry.ncid;
        const Shape& shape = inquiry.variable->variable.shape;
        found = {true, inquiry.variable->has_records,
                 std::vector(shape.begin() + (inquiry.variable->has_records ? 1 : 0), shape.end())};
    }
    MPI_Bcast(&found, sizeof found, MPI_BYTE, 0, file.system->group);
    variable.has_records = found.has_records;
    variable.shape = found.shape;
    return found.is_served;
}

/// Collective among the I/O tasks.
void flush(PioFile& file) {
    std::vector<int> requests;
    for (const auto& [decomposition, varid, record, offset] : file.writes) {
        std::vector<MPI_Offset*>& starts = decomposition->starts.at(record ? 1 : 0);
        for (std::size_t i = record && !starts.empty() && *starts[0] != *record ? 0 : starts.size();
             i < starts.size(); ++i) {
            *starts[i] = record.value();
        }
        const int status = ncmpi_iput_varn(file.ncid, varid, static_cast<int>(starts.size()), starts.data(),
                                           decomposition->lengths.at(record ? 1 : 0).data(),
                                           file.queue.data() + offset, decomposition->firsts.back(),
                                           datatype_of(decomposition->type), &requests.emplace_back());
        file.status = std::min(file.status, status);
    }
    if (!file.writes.empty()) {
        std::erase(requests, NC_REQ_NULL);
        file.status = std::min(file.status, ncmpi_wait_all(file.ncid, static_cast<int>(requests.size()),
                                                           requests.data(), nullptr));
    }
    file.writes.clear();
    file.records.clear();
    file.queue.clear();
    file.queued_bytes = 0;
}

/// Collective. Gives any rank's failure since the last such call.
int flush_and_agree(PioFile& file) {
    flush(file);
    if (file.system) {
        MPI_Allreduce(MPI_IN_PLACE, &file.status, 1, MPI_INT, MPI_MIN, file.system->all);
    }
    return std::exchange(file.status, NC_NOERR);
}

/// Collective.
void queue(PioFile& file, Write write, const std::byte* values) {
    const Decomposition& decomposition = *write.decomposition;
    const std::size_t cell_bytes = size_of(decomposition.type);
    std::vector<std::byte> packed;
    for (std::size_t i = 0;
         std::cmp_less(decomposition.own, decomposition.map.size()) && i < decomposition.map.size(); ++i) {
        packed.insert(packed.end(), values + i * cell_bytes,
                      values + (i + (decomposition.map[i] != 0 ? 1 : 0)) * cell_bytes);
    }
    write.offset = (file.queue.size() + 7) / 8 * 8;
    file.queue.resize(write.offset + static_cast<std::size_t>(decomposition.firsts.back()) * cell_bytes);
    MPI_Datatype datatype = datatype_of(decomposition.type);
    MPI_Gatherv(packed.empty() ? values : packed.data(), decomposition.own, datatype,
                file.queue.data() + write.offset, decomposition.counts.data(), decomposition.firsts.data(),
                datatype, 0, file.system->group);
    file.queued_bytes += decomposition.shape.cells() * cell_bytes;
    file.records.emplace(write.varid, write.record.value_or(0));
    if (file.system->is_io_task) {
        file.writes.push_back(std::move(write));
    }
}

int write_darray(int id, int varid, int decomposition_id, MPI_Offset count, void* values, void* fill) {
    constexpr std::size_t most_bytes_an_io_task = std::size_t{8} << 20U;
    PioFile& file = state().files[id];
    PioVariable& variable = file.variables[varid];
    const auto known = state().decompositions.find(decomposition_id);
    Decomposition* const decomposition =
        known != state().decompositions.end() ? known->second.get() : nullptr;
    if (decomposition != nullptr && !variable.is_taken) {
        file.system = decomposition->system;
        variable.is_taken = look_up(id, file, varid, variable);
    }
    variable.is_taken = decomposition != nullptr && variable.is_taken == true &&
                        variable.shape == decomposition->shape &&
                        (!variable.has_records || variable.frame >= 0) &&
                        (decomposition->is_taken ? *decomposition->is_taken
                                                 : decomposition->is_taken.emplace(prepare(*decomposition)));
    const std::optional<int> record = variable.has_records ? std::optional(variable.frame) : std::nullopt;
    int status = NC_NOERR;
    if (file.records.contains({varid, record.value_or(0)}) ||
        (file.system && file.queued_bytes >= most_bytes_an_io_task * file.system->io_tasks)) {
        status = flush_and_agree(file);
    }
    // Stock refuses too few values on that rank alone, too.
    if (variable.is_taken == false || std::cmp_less(count, decomposition->map.size())) {
        return std::min(status,
                        state().stock->write_darray(id, varid, decomposition_id, count, values, fill));
    }
    queue(file, {known->second, varid, record, 0}, static_cast<const std::byte*>(values));
    return status;
}

int flush_before(int (*call)(int), int id) {
    const auto file = state().files.find(id);
    const int status = file != state().files.end() ? flush_and_agree(file->second) : NC_NOERR;
    return std::min(status, call(id));
}

slabio_pio_functions all_functions() {
    slabio_pio_functions own{};
    own.Init_Intracomm = init_system;
    own.free_iosystem = free_system;
    own.InitDecomp = init_decomposition;
    own.freedecomp = [](int system, int id) {
        state().decompositions.erase(id);
        return state().stock->freedecomp(system, id);
    };
    own.setframe = [](int id, int varid, int frame) {
        state().files[id].variables[varid].frame = frame;
        return state().stock->setframe(id, varid, frame);
    };
    own.advanceframe = [](int id, int varid) {
        ++state().files[id].variables[varid].frame;
        return state().stock->advanceframe(id, varid);
    };
    own.write_darray = write_darray;
    own.sync = [](int id) { return flush_before(state().stock->sync, id); };
    own.closefile = [](int id) {
        const int status = flush_before(state().stock->closefile, id);
        state().files.erase(id);
        return status;
    };
    return own;
}

}  // namespace
}  // namespace slabio::interpose::pnetcdf

extern "C" const slabio_pio_functions* slabio_pio(const slabio_pio_functions* stock) {
    using namespace slabio::interpose::pnetcdf;
    static const slabio_pio_functions own = all_functions();
    state().stock = stock;
    return &own;
}
