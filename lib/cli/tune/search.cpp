#include "cli/tune/search.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "support/median.hpp"

namespace slabio::cli::tuning {
namespace {

constexpr std::size_t most_rounds = 5;
constexpr std::size_t contenders_between_bases = 3;
constexpr std::size_t wanted_pairs = 8;
constexpr std::size_t most_pairs = 15;

class Search {
public:
    Search(Trials& trials, const SizedSample& sized, Findings& findings)
        : trials_(trials), sample_(sized.sample), costs_{sized.cost}, findings_(findings) {}

    void screen() {
        // The first round keeps back the time for one rematch, if there is that much; later ones, half.
        const double seconds = trials_.seconds_left();
        const double one_rematch = 2 * (least_runs + 1) * cost();
        bool goes_on = play_round(0, seconds > 1.5 * one_rematch ? one_rematch : 0);
        for (std::size_t round = 1; goes_on && round < most_rounds; ++round) {
            goes_on = play_round(round, seconds / 2);
        }
    }

    void confirm() {
        const std::vector<Contender*> all = finalists();
        for (std::size_t i = 0; i < all.size(); ++i) {
            const auto later = static_cast<double>(all.size() - i - 1);
            play_rematch(*all[i], trials_.seconds_left() * later / (later + 1));
        }
    }

private:
    [[nodiscard]] double cost() const { return detail::median_of(costs_); }

    bool has_time(double kept_back) { return trials_.seconds_left() > kept_back + 1.5 * cost(); }

    [[nodiscard]] double gain_of(const Contender& contender) const {
        return judge(findings_.base_seconds, contender.seconds).gain;
    }

    [[nodiscard]] bool is_in_the_race(const Contender& contender) const {
        const std::vector<double>& seconds = contender.seconds;
        const bool lags = seconds.size() >= 2 &&
                          std::ranges::min(seconds) > 1.2 * detail::median_of(findings_.base_seconds);
        return contender.candidate.left_out.empty() && contender.dropped.empty() && !lags;
    }

    /// Each key's first, then each key's second, so that a short time still reaches all keys.
    std::vector<Contender*> line_up() {
        std::map<std::string, std::size_t> counts;
        std::multimap<std::size_t, Contender*> by_place;
        for (Contender& contender : findings_.contenders) {
            if (is_in_the_race(contender)) {
                by_place.emplace(counts[contender.candidate.key]++, &contender);
            }
        }
        std::vector<Contender*> line;
        line.reserve(by_place.size());
        for (const auto& [place, contender] : by_place) {
            line.push_back(contender);
        }
        return line;
    }

    /// These two are false if they have added no time to `seconds`.
    bool run_holder(std::vector<double>& seconds) {
        const Timing timing = trials_.run(sample_, findings_.settings, Trials::unhurried);
        if (timing.failure) {
            throw Error(*timing.failure);
        }
        if (timing.end == Timing::End::checked) {
            seconds.push_back(timing.seconds);
            costs_.push_back(timing.cost);
            findings_.base_file_bytes =
                findings_.base_file_bytes > 0 ? findings_.base_file_bytes : timing.file_bytes;
        }
        return timing.end == Timing::End::checked;
    }

    bool run_contender(Contender& contender, std::vector<double>& seconds) {
        const double patience = 4 * std::ranges::max(findings_.base_seconds) + 0.1;
        const Timing timing =
            trials_.run(sample_, changed(findings_.settings, contender.candidate), patience);
        if (timing.end == Timing::End::checked) {
            seconds.push_back(timing.seconds);
            contender.file_bytes = timing.file_bytes;
        } else if (timing.end == Timing::End::too_slow) {
            contender.dropped = fmt::format("stopped after {:.2f} s", patience);
        } else if (timing.failure) {
            contender.dropped = fmt::format("failed: {}", timing.failure->what());
        }
        return timing.end == Timing::End::checked;
    }

    /// False if the time ran out.
    bool play_round(std::size_t round, double kept_back) {
        std::vector<Contender*> line = line_up();
        if (round % 2 == 1) {  // so that none always follows the same one
            std::reverse(line.begin(), line.end());
        }
        for (std::size_t i = 0; i < line.size(); ++i) {
            if (i % contenders_between_bases == 0 &&
                !(has_time(kept_back) && run_holder(findings_.base_seconds))) {
                return false;
            }
            if (!has_time(kept_back)) {
                return false;
            }
            run_contender(*line[i], line[i]->seconds);
        }
        return true;
    }

    /// The best of each key that looks worth having, the most promising first.
    std::vector<Contender*> finalists() {
        std::vector<Contender*> line = line_up();
        std::erase_if(line, [&](auto* each) {
            return each->candidate.is_only_shown || each->seconds.empty() || gain_of(*each) < worthwhile_gain;
        });
        std::stable_sort(line.begin(), line.end(),
                         [&](auto* a, auto* b) { return gain_of(*a) > gain_of(*b); });
        std::vector<Contender*> best;
        for (Contender* each : line) {
            if (std::ranges::none_of(
                    best, [&](auto* other) { return other->candidate.key == each->candidate.key; })) {
                best.push_back(each);
            }
        }
        return best;
    }

    /// Only the clock ends it: to stop once the times look good would favour luck.
    void play_rematch(Contender& contender, double kept_back) {
        Rematch& rematch = contender.rematch.emplace();
        const auto holder = [&] { return run_holder(rematch.without); };
        const auto challenger = [&] { return run_contender(contender, rematch.with); };
        for (std::size_t pair = 0;
             pair < most_pairs && has_time(cost() + (pair < wanted_pairs ? 0 : kept_back)); ++pair) {
            if (!(pair % 2 == 0 ? holder() && challenger() : challenger() && holder())) {
                break;
            }
        }
        if (contender.dropped.empty() && !rematch.with.empty() &&
            judge(rematch.without, rematch.with).wins()) {
            contender.chosen = true;
            findings_.settings = changed(findings_.settings, contender.candidate);
        }
    }

    Trials& trials_;
    const Workload& sample_;
    std::vector<double> costs_;
    Findings& findings_;
};

}  // namespace

Findings search(Trials& trials, const SizedSample& sized, const Settings& base,
                const std::vector<Candidate>& candidates) {
    Findings findings{.settings = base};
    for (const Candidate& candidate : candidates) {
        findings.contenders.push_back({candidate});
    }
    if (sized.cost > 0) {
        Search steps(trials, sized, findings);
        steps.screen();
        steps.confirm();
    }
    return findings;
}

}  // namespace slabio::cli::tuning
