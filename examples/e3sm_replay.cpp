// Writes a history file as a climate model does: many variables on a few index maps, step after step.
//
//     mpiexec -n 4 e3sm_replay map_f_case_16p.nc history.nc
//
// In step s, cell i of a map's variable v holds i + 1000000 · s + v / 4.
#include "e3sm_maps.hpp"
#include "example_main.hpp"

namespace {

constexpr std::size_t variables_a_map = 4;

struct Field {
    slabio::Variable<double> variable;
    std::size_t map;
    double offset;
    std::vector<double> values;
};

void replay(const example::Call& call) {
    const std::size_t steps = example::count_at(call, 2, 3);
    const std::vector<e3sm::Map> recorded = e3sm::read_maps(MPI_COMM_WORLD, call.arguments[0]);

    slabio::Schema schema;
    const auto time = schema.unlimited_dimension("time");
    std::vector<slabio::IndexMap> maps;  // each analysed once
    std::vector<Field> fields;
    for (const e3sm::Map& map : recorded) {
        std::vector<slabio::Dimension> dimensions{time};
        for (const std::size_t length : map.shape) {
            dimensions.push_back(
                schema.dimension(map.name + "_axis" + std::to_string(dimensions.size()), length));
        }
        maps.emplace_back(map.runs);
        for (std::size_t v = 0; v < variables_a_map; ++v) {
            // A land map leaves out the oceans, which get the fill value.
            fields.push_back({schema.variable<double>(map.name + "_field" + std::to_string(v), dimensions,
                                                      {.fill_value = -1}),
                              maps.size() - 1, static_cast<double>(v) / variables_a_map,
                              std::vector<double>(maps.back().size())});
        }
    }

    slabio::Batch batch;  // built once: it refers to the fields' memory, and goes to the current step
    for (const Field& field : fields) {
        batch.add(field.variable, maps[field.map], field.values);
    }
    slabio::Writer writer(MPI_COMM_WORLD, call.arguments[1], schema);
    while (writer.steps() < steps) {
        const auto step = static_cast<double>(writer.next_step());
        for (Field& field : fields) {
            const std::vector<std::size_t> cells = recorded[field.map].cells();
            std::transform(cells.begin(), cells.end(), field.values.begin(), [&](std::size_t cell) {
                return static_cast<double>(cell) + 1e6 * step + field.offset;
            });
        }
        writer.put_all(batch);
    }
    writer.close();
    if (call.rank == 0) {
        std::cout << "wrote " << steps << " steps of " << fields.size() << " variables on " << maps.size()
                  << " maps to " << call.arguments[1] << "\n";
    }
}

}  // namespace

int main(int argc, char** argv) {
    return example::run(argc, argv, "e3sm_replay", "MAPS OUT [STEPS]", 2, 3, replay);
}
