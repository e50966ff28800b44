#include "itemsim/similarity.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "api/engine_choice.hpp"
#include "base/message.hpp"
#include "base/stage.hpp"
#include "calls/gpu_engines.hpp"
#include "cpu/engine.hpp"
#include "itemsim/names.hpp"
#include "model/checked_matrix.hpp"
#include "model/families/families.hpp"

namespace itemsim {
namespace {

void announce(Engine engine, const Execution& execution) {
  if (execution.observer != nullptr) execution.observer->engine_chosen(engine);
}

}  // namespace

std::string_view version() { return ITEMSIM_VERSION; }

void validate(const SimilarityParams& params, Engine engine) {
  validate(params);
  if (engine == Engine::cusparse && !with_family(params.measure, [](auto family) { return family.kIsMatrixProduct; })) {
    throw OptionError(message("`--engine cusparse` cannot compute `--measure {}`, which is not a matrix product",
                              name_of(params.measure)));
  }
}

Lists similarity(const MatrixView& matrix, const SimilarityParams& params, const Execution& execution) {
  validate(params, execution.engine);
  cpu::HostBackend backend(execution);
  const auto histories = checked_matrix(backend, matrix, params);
  Execution chosen = execution;
  chosen.engine = choose_engine(matrix, params, execution);
  if (chosen.engine != Engine::cpu) {
    announce(chosen.engine, execution);
    try {
      return gpu::host_similarity(matrix, params, chosen);
    } catch (const DeviceMemoryError& error) {
      if (execution.engine != Engine::automatic) throw;
      note(execution, fmt::format("used the CPU, because {}", error.what()));
    } catch (const DeviceError& error) {
      if (execution.engine != Engine::automatic) throw;
      tell_why_not_the_gpu(error.what(), execution);
    }
  }
  announce(Engine::cpu, execution);
  return with_family(params.measure,
                     [&](auto family) { return cpu::similarity(family, histories, params, execution); });
}

NamedLists similarity(const Log& log, const SimilarityParams& params, const Execution& execution) {
  if (params.values == Values::rating && log.lacks_ratings) {
    // Events are not merged, so repeats give them no ratings.
    if (log.matrix.ratings.empty() || needs_order(params.measure)) {
      throw InputError(spelled(kNoRatings));
    }
    note(execution, "the log has no ratings, so a pair's rating is its number of rows");
  }
  const auto has_pair = [](std::int64_t start, std::int64_t end) { return end - start > 1; };
  if (log.matrix.users > 1 && std::ranges::adjacent_find(log.matrix.offsets, has_pair) == log.matrix.offsets.end()) {
    throw InputError(
        spelled("no user has two items, so no item has a neighbour; check which column is the user's, or name it with "
                "`--columns`"));
  }
  MatrixView matrix = log.matrix.view();
  Array<std::uint64_t> hashes;
  if (params.max_item_users) {
    cpu::HostBackend backend(execution);
    hashes = tabulate<std::uint64_t>(backend, log.user_ids->size(),
                                     [&](std::int32_t user) { return id_hash((*log.user_ids)[user]); });
    matrix.user_hashes = hashes;
  }
  NamedLists result{log.item_ids, log.item_ids, similarity(matrix, params, execution)};
  if (params.only_items) {
    auto& listed = result.listed.emplace(params.only_items->begin(), params.only_items->end());
    std::ranges::sort(listed);
    listed.erase(std::unique(listed.begin(), listed.end()), listed.end());
  }
  return result;
}

Estimate estimate(const MatrixView& matrix, const SimilarityParams& params, const Execution& execution) {
  cpu::HostBackend backend(execution);
  const auto histories = checked_matrix(backend, matrix, params);
  const Work work = with_family(params.measure, [&](auto family) { return family.work(backend, histories, params); });
  constexpr std::int64_t kBytesAUser = 24;
  constexpr std::int64_t kBytesAnItem = 64;
  constexpr std::int64_t kBytesASum = 8;  // each thread has one for every item
  constexpr std::int64_t kBytesAnEvent = 20;
  const std::int64_t bytes_a_pair = params.values != Values::binary ? 20 : 8;
  const std::int64_t rows_bytes =
      needs_order(params.measure) ? std::ssize(matrix.events.items) * kBytesAnEvent : matrix.entries() * bytes_a_pair;
  const std::int64_t working =
      rows_bytes + matrix.users * kBytesAUser + matrix.items * (kBytesAnItem + kBytesASum * backend.threads());
  const auto entries = static_cast<std::int64_t>(work.entries);
  return {work.terms, work.core_nanoseconds * 1e-9 / backend.threads(), work.gpu_nanoseconds * 1e-9, entries,
          working + entries * std::int64_t{sizeof(Entry)}};
}

}  // namespace itemsim
