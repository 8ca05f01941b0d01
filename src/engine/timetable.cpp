#include "engine/timetable.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "engine/dump.hpp"
#include "engine/dump_folder.hpp"
#include "engine/engine.hpp"
#include "select/grouping.hpp"

namespace clconv::core {
namespace {

class Scheduler {
 public:
  Scheduler(Engine& engine, std::span<const Call> calls, const std::string& from_dump)
      : engine_(engine), calls_(calls), from_dump_(from_dump) {}

  Timetable run() {
    const Background::Pause pause(engine_.background());
    engine_.gauge();
    while (!lay_out() || !build_chains()) {
    }
    announce_chains();
    make_plans();
    return std::move(timetable_);
  }

 private:
  const Ways& ways_for(size_t index) {
    const Call& call = calls_[index];
    const std::string key = concat(key_of(call.problem, call.options), '\n', call.options.from_dump);
    if (const auto known = ways_.find(key); known != ways_.end()) return known->second;
    return ways_[key] = for_call(index, call.problem, [&]() -> Ways {
             if (!call.options.from_dump.empty()) return {0.0, {}, "it runs from a dump"};
             if (!build_failure_.empty()) return {0.0, {}, build_failure_};
             return ways_of(lower(call.problem), *device_, call.options.kernel);
           });
  }

  Chain chain_of(std::span<const Ways* const> calls) {
    Chain chain{{}, chain::room_on(*device_), {}};
    chain::Extent extent;
    for (const Ways* call : calls) {
      const chain::Link& link = chain.links.emplace_back(call->link.value());
      for (const chain::Piece& piece : link.pieces) {
        extent.tiles += piece.tiles;
        extent.last_activation = std::max(extent.last_activation, static_cast<Activation>(piece.epilogue.activation));
      }
      extent.buffers += link.layer.tensors;
      extent.pieces += std::ssize(link.pieces);
      extent.partial_bytes = std::max(extent.partial_bytes, link.partial_bytes);
    }
    chain.recipe = chain::recipe_of(chain.links.front().kind, extent, *device_);
    timetable_.workspace_bytes = std::max(timetable_.workspace_bytes, chain.recipe.workspace_bytes);
    return chain;
  }

  /// False if a probe has changed what is known of the device.
  bool lay_out() {
    device_ = &engine_.device();
    ways_.clear();
    std::vector<const Ways*> ways(calls_.size());
    for (size_t index = 0; index < calls_.size(); ++index) ways[index] = &ways_for(index);
    const std::vector<Group> groups = group_calls(ways, *device_);

    timetable_ = {};
    for (const Group& group : groups) {
      Timetable::Step& step =
          timetable_.steps.emplace_back(Timetable::Step{group.first, {}, ways[group.first]->refusal});
      if (!group.is_chain) continue;
      const Chain& chain = step.work.emplace<Chain>(chain_of(std::span(ways).subspan(group.first, group.count)));
      engine_.prover().prove(chain.recipe.paths, chain.links.front().kind.operand);
      if (&engine_.device() != device_) return false;
    }
    return true;
  }

  void build(Chain& chain) const {
    const Program& program = chain.recipe.programs.front();
    const auto [source, is_edited] =
        from_dump_.empty() ? DumpedChain{assemble(program)} : read_dumped_chain(program, from_dump_);
    chain.program = engine_.build({source}).front();
    chain.is_edited = is_edited;
    if (engine_.site().context == nullptr) return;
    chain.launcher = std::make_unique<Launcher>(engine_.site(), *device_, chain.recipe, std::span(&chain.program, 1));
  }

  /// False if the calls must do without.
  bool build_chains() {
    try {
      for (Timetable::Step& step : timetable_.steps) {
        if (auto* chain = std::get_if<Chain>(&step.work)) build(*chain);
      }
      return true;
    } catch (const Error& error) {
      const bool is_forced =
          std::ranges::any_of(calls_, [](const Call& call) { return names_link(call.options.kernel); });
      if (error.status() != Status::build_failed || is_forced || !from_dump_.empty()) throw;
      engine_.log().warn("a chain gives way to plain launches: ", error.what());
      build_failure_ = "its program does not build";
      return false;
    }
  }

  void announce_chains() const {
    for (const Timetable::Step& step : timetable_.steps) {
      const auto* chain = std::get_if<Chain>(&step.work);
      if (chain != nullptr) engine_.announce(*chain, calls_.subspan(step.first_call, step.calls()));
    }
  }

  void make_plans() {
    std::vector<Timetable::Step*> alone;
    for (Timetable::Step& step : timetable_.steps) {
      if (std::holds_alternative<Plan>(step.work)) alone.push_back(&step);
    }
    engine_.compile_side_by_side(alone.size(), [&](size_t index) {
      Timetable::Step& step = *alone[index];
      const Call& call = calls_[step.first_call];
      PlanOptions options = call.options;
      if (options.from_dump.empty()) options.from_dump = from_dump_;
      step.work = for_call(step.first_call, call.problem, [&] { return engine_.plan(call.problem, options); });
    });
    for (const Timetable::Step* step : alone) {
      timetable_.workspace_bytes = std::max(timetable_.workspace_bytes, std::get<Plan>(step->work).workspace_bytes());
    }
  }

  Engine& engine_;
  std::span<const Call> calls_;
  const std::string& from_dump_;
  const DeviceInfo* device_ = nullptr;  // as it was known when the steps were laid out
  std::map<std::string, Ways> ways_;    // networks repeat their layers
  std::string build_failure_;
  Timetable timetable_;
};

}  // namespace

size_t Timetable::Step::calls() const {
  const auto* chain = std::get_if<Chain>(&work);
  return chain != nullptr ? chain->links.size() : 1;
}

Timetable timetable_of(Engine& engine, std::span<const Call> calls, const std::string& from_dump) {
  if (from_dump.empty()) return Scheduler(engine, calls, from_dump).run();
  std::vector<Problem> problems(calls.size());
  std::ranges::transform(calls, problems.begin(), &Call::problem);
  const std::optional dumped = find_sequence(from_dump, problems, engine.device());
  if (!dumped) return Scheduler(engine, calls, from_dump).run();

  std::vector<Call> as_dumped(calls.begin(), calls.end());
  for (size_t index = 0; index < calls.size(); ++index) {
    PlanOptions& options = as_dumped[index].options;
    if (options.from_dump.empty()) options.from_dump = dumped->plan_folders[index];
    if (options.from_dump.empty() && names_kernel(options.kernel, dumped->kernels[index]))
      options.kernel = dumped->kernels[index];
  }
  return Scheduler(engine, as_dumped, dumped->folder).run();
}

}  // namespace clconv::core
