#include "writer/agenda.hpp"

#include <algorithm>
#include <bit>

namespace slabio::detail {
namespace {

constexpr unsigned first_pace_bit = 32;

constexpr std::array<std::pair<Flags, std::string_view>, 8> calls{
    {{wants_plan, "plan"},
     {wants_put_all, "put_all"},
     {wants_reduced, "put_reduced"},
     {wants_step, "next_step"},
     {wants_append, "append"},
     {wants_define, "define or attribute"},
     {wants_rewind, "rewind_to_step"},
     {wants_checkpoint | wants_close, "checkpoint or close"}}};

}  // namespace

std::vector<std::pair<Flags, std::string_view>> calls_in(Flags flags) {
    std::vector<std::pair<Flags, std::string_view>> found;
    std::ranges::copy_if(calls, std::back_inserter(found),
                         [&](auto& call) { return has(flags, call.first); });
    return found;
}

Agenda agenda_of(Flags all) {
    if (has(all, withdrew) && !has(all, is_gone)) {
        return Agenda::meet_again;
    }
    if (has(all, has_failed | is_leaving)) {
        return Agenda::break_up;
    }
    if (has(all, wants_scheduled | wants_exchange)) {
        return has(all, wants_scheduled) ? Agenda::scheduled_checkpoint : Agenda::exchange;
    }
    if (calls_in(all).size() > 1) {
        return Agenda::break_up;
    }
    return has(all, wants_checkpoint) ? Agenda::checkpoint : Agenda::own_call;
}

Flags request_for(const CheckpointScheduler& scheduler) {
    return (scheduler.due().front().kind == Stop::Kind::exchange ? wants_exchange : wants_scheduled) |
           flag_if(scheduler.due().size() == 1, has_one_stop_due);
}

Flags pace_flag(std::chrono::steady_clock::duration time) {
    const auto count =
        static_cast<std::uint64_t>(std::chrono::duration_cast<std::chrono::milliseconds>(time).count());
    return Flags{1} << std::min<Flags>(first_pace_bit + static_cast<Flags>(std::bit_width(count)), 63);
}

std::chrono::milliseconds slowest_pace(Flags all) {
    return std::chrono::milliseconds(std::bit_floor(all >> first_pace_bit));
}

}  // namespace slabio::detail
