// An electrostatic particle-in-cell code in one dimension, which writes one growing openPMD file.
//
//     mpiexec -n 3 pic beam.h5 10     runs up to iteration 10, or goes on from the file's last, on any ranks
//
// Electrons come in from the left, in numbers that vary, and are lost at the walls. Each iteration is a new
// group, with a growing dimension of its own.

#include <cstdint>
#include <iostream>
#include <string>
#include <vector>

#include <slabio/slabio.hpp>

#include "example_main.hpp"

namespace {

constexpr std::size_t cells = 64;  // each 1 m long
constexpr double dt = 0.5;
constexpr double charge_over_mass = -1e-3;

struct Particle {
    std::uint64_t id;
    double z;
    double momentum;
};

/// The length, mass, time and current in a quantity.
std::vector<double> unit_dimension(double length, double mass, double time, double current) {
    return {length, mass, time, current, 0, 0, 0};
}

std::string group_of(std::size_t iteration) {
    return "data/" + std::to_string(iteration);
}

/// Collective. The field of the particles, each counted in its own cell, between walls of equal potential.
std::vector<double> field_of(const std::vector<Particle>& particles) {
    std::vector<double> field(cells);
    for (const Particle& particle : particles) {
        field[static_cast<std::size_t>(particle.z)] -= 1;
    }
    MPI_Allreduce(MPI_IN_PLACE, field.data(), cells, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    double sum = 0;
    double mean = 0;
    for (double& cell : field) {
        cell = sum += cell;
        mean += cell / cells;
    }
    for (double& cell : field) {
        cell -= mean;
    }
    return field;
}

void advance(std::vector<Particle>& particles, std::size_t iteration, const example::Call& call) {
    const std::vector<double> field = field_of(particles);
    for (Particle& particle : particles) {
        particle.momentum += charge_over_mass * field[static_cast<std::size_t>(particle.z)] * dt;
        particle.z += particle.momentum * dt;
    }
    std::erase_if(particles, [](const Particle& each) { return each.z < 0 || each.z >= cells; });
    const std::size_t arrivals = iteration % 4 * 25;
    for (auto i = static_cast<std::size_t>(call.rank); i < arrivals;
         i += static_cast<std::size_t>(call.ranks)) {
        particles.push_back({1000 * iteration + i, 0.5, 10 + 0.25 * static_cast<double>(i)});
    }
}

slabio::Schema series_schema() {
    slabio::Schema schema;
    schema.attribute("openPMD", "1.1.0");
    schema.attribute("openPMDextension", std::uint32_t{0});
    schema.attribute("basePath", "/data/%T/");
    schema.attribute("meshesPath", "meshes/");
    schema.attribute("particlesPath", "particles/");
    schema.attribute("iterationEncoding", "groupBased");
    schema.attribute("iterationFormat", "/data/%T/");
    schema.attribute("software", "pic");
    schema.group("data");
    return schema;
}

/// `Owner` is a variable or a group.
template <class Owner>
void describe_record(slabio::Schema& schema, const Owner& record, const std::vector<double>& dimension) {
    schema.attribute(record, "unitDimension", dimension);
    schema.attribute(record, "timeOffset", 0.0);
}

template <class T>
slabio::Variable<T> component(slabio::Schema& schema, const std::string& name,
                              const slabio::Dimension& dimension) {
    auto variable = schema.variable<T>(name, {dimension});
    schema.attribute(variable, "unitSI", 1.0);
    return variable;
}

slabio::Variable<float> define_field(slabio::Schema& schema, const std::string& meshes) {
    using slabio::AttributeValue;
    const slabio::Group mesh = schema.group(meshes + "E");
    describe_record(schema, mesh, unit_dimension(1, 1, -3, -1));
    schema.attribute(mesh, "geometry", "cartesian");
    schema.attribute(mesh, "dataOrder", "C");
    schema.attribute(mesh, "axisLabels", AttributeValue("z").as_array());
    schema.attribute(mesh, "gridSpacing", AttributeValue(1.0).as_array());
    schema.attribute(mesh, "gridGlobalOffset", AttributeValue(0.0).as_array());
    schema.attribute(mesh, "gridUnitSI", 1.0);
    auto field = component<float>(schema, meshes + "E/z", schema.dimension(meshes + "cell", cells));
    schema.attribute(field, "position", AttributeValue(0.5).as_array());
    return field;
}

void write_iteration(slabio::Writer& writer, slabio::Schema& schema, std::size_t iteration,
                     const std::vector<Particle>& particles, int rank) {
    const slabio::Group group = schema.group(group_of(iteration));
    schema.attribute(group, "time", static_cast<double>(iteration) * dt);
    schema.attribute(group, "dt", dt);
    schema.attribute(group, "timeUnitSI", 1.0);
    const auto field = define_field(schema, group.name + "/meshes/");

    const std::string species = group.name + "/particles/electrons/";
    const slabio::Dimension particle = schema.growing_dimension(species + "particle");
    const auto id = component<std::uint64_t>(schema, species + "id", particle);
    const auto z = component<double>(schema, species + "position/z", particle);
    const auto momentum = component<double>(schema, species + "momentum/z", particle);
    const slabio::Group offset = schema.group(species + "positionOffset/z");  // a constant
    schema.attribute(offset, "value", 0.0);
    schema.attribute(offset, "unitSI", 1.0);
    describe_record(schema, id, unit_dimension(0, 0, 0, 0));
    describe_record(schema, schema.group(species + "position"), unit_dimension(1, 0, 0, 0));
    describe_record(schema, schema.group(species + "positionOffset"), unit_dimension(1, 0, 0, 0));
    describe_record(schema, schema.group(species + "momentum"), unit_dimension(1, 1, -1, 0));
    writer.define(schema);

    const slabio::Box mine{{writer.append(particle, particles.size())}, {particles.size()}};
    writer.attribute(offset, "shape", slabio::AttributeValue(writer.length(particle)).as_array());
    writer.put(id, mine, slabio::member(particles, &Particle::id));
    writer.put(z, mine, slabio::member(particles, &Particle::z));
    writer.put(momentum, mine, slabio::member(particles, &Particle::momentum));
    if (const std::vector<double> values = field_of(particles); rank == 0) {
        writer.put(writer.variable_as<double>(field.name), {{0}, {cells}}, values);
    }
    writer.checkpoint();
}

/// This rank's share of an iteration's particles.
std::vector<Particle> read_iteration(slabio::Writer& writer, std::size_t iteration,
                                     const example::Call& call) {
    const std::string species = group_of(iteration) + "/particles/electrons/";
    const auto id = writer.variable<std::uint64_t>(species + "id");
    const auto first_of = [&](int rank) {
        return id.shape[0] * static_cast<std::size_t>(rank) / static_cast<std::size_t>(call.ranks);
    };
    std::vector<Particle> particles(first_of(call.rank + 1) - first_of(call.rank));
    const slabio::Box mine{{first_of(call.rank)}, {particles.size()}};
    writer.get(id, mine, slabio::member(particles, &Particle::id));
    writer.get(writer.variable<double>(species + "position/z"), mine,
               slabio::member(particles, &Particle::z));
    writer.get(writer.variable<double>(species + "momentum/z"), mine,
               slabio::member(particles, &Particle::momentum));
    return particles;
}

void simulate(const example::Call& call) {
    const std::size_t last = example::count_at(call, 1, 10);
    slabio::Writer writer(
        MPI_COMM_WORLD, call.arguments[0], series_schema(),
        {.mode = slabio::Mode::resume,
         .settings = {.file = {.format = slabio::Format::hdf5, .dimension_scales = false}}});
    slabio::Schema schema = writer.schema();
    std::size_t done = 0;
    while (schema.find_group(group_of(done + 1)) != nullptr) {
        ++done;
    }
    std::vector<Particle> particles = done > 0 ? read_iteration(writer, done, call) : std::vector<Particle>();
    for (std::size_t iteration = done + 1; iteration <= last; ++iteration) {
        advance(particles, iteration, call);
        write_iteration(writer, schema, iteration, particles, call.rank);
    }
    writer.close();
    if (call.rank == 0) {
        std::cout << call.arguments[0] << " had " << done << " iterations, and has " << std::max(done, last)
                  << "\n";
    }
}

}  // namespace

int main(int argc, char** argv) {
    return example::run(argc, argv, "pic", "FILE [ITERATIONS]", 1, 2, simulate);
}
