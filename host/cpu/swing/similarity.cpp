#include <deque>
#include <span>

#include "base/stage.hpp"
#include "cpu/engine.hpp"
#include "cpu/select/list_sink.hpp"
#include "cpu/select/selector.hpp"
#include "cpu/select/tasks.hpp"
#include "cpu/swing/corner.hpp"
#include "cpu/swing/pairs.hpp"
#include "model/costs.hpp"
#include "model/forecast.hpp"

namespace itemsim::cpu {
namespace {

constexpr double kTaskNanoseconds = 5e5;
constexpr std::uint64_t kMostProductsAThread = 1 << 24;  // a row takes about 20 bytes a product

constexpr std::int64_t kMostMembersAThread = 1 << 17;  // past this, a row that the estimate misses is slow

class SwingJob {
 public:
  SwingJob(HostBackend& backend, SwingModel<HostBackend>& model, const SimilarityParams& params, Stage& stage)
      : rows_(model.rows()),
        head_(backend, rows_),
        corner_(head_, rows_),
        costs_(model, params.k),
        stage_(stage),
        threads_(backend.threads()),
        columns_(tabulate<RankedItem>(backend, rows_.histories.columns,
                                      [&](std::int32_t item) {
                                        return RankedItem{item, rows_.factor(item)};
                                      })),
        sink_(rows_.histories.columns, threads_, params.normalize) {
    for (int worker = 0; worker < threads_; ++worker) workers_.emplace_back(params.k, columns_.data(), rows_.groups);
  }

  // One thread a row.
  void compute(std::int32_t item, int worker) {
    Worker& mine = workers_[worker];
    const std::int64_t pieces = pieces_of(costs_(item).core_nanoseconds, item);
    do {
      set_up(item, mine);
      start_pairs(mine, mine);
      for (std::int64_t piece = 0; piece < pieces; ++piece) add_piece(item, piece, pieces, worker);
      mine.pairs.add_sums_to(mine.totals);
    } while (!store(item, worker));
  }

  // All threads on one row. Calls foresee(nanoseconds) first, with what the row's own groups will take at least.
  template <class Foresee>
  void compute_together(std::int32_t item, Foresee foresee) {
    Worker& owner = workers_[0];
    do {
      set_up(item, owner);
      const double nanoseconds =
          std::max(costs_(item).core_nanoseconds, kMeetingNanoseconds * owner.groups.least_meetings());
      foresee(nanoseconds);
      const std::int64_t pieces = pieces_of(nanoseconds, item);
      for (Worker& worker : workers_) start_pairs(owner, worker);
      parallel_tasks(pieces, threads_, [&](std::int64_t piece, int worker) { add_piece(item, piece, pieces, worker); });
      for (const Worker& worker : workers_) worker.pairs.add_sums_to(owner.totals);
    } while (!store(item, 0));
  }

  [[nodiscard]] const SwingCorner& corner() const { return corner_; }

  Lists finish() { return sink_.finish(); }

 private:
  struct alignas(64) Worker {
    Worker(std::int64_t k, const RankedItem* columns, GroupRule rule) : selector(k, columns, rule) {}
    SwingGroups groups;
    Array<std::uint64_t> totals;  // by group, like the next two
    Array<float> sums;
    Array<std::uint8_t> is_known;  // from the corner; empty for a row outside it
    SwingPairs pairs;
    Selector selector;
    double unreported = 0;
  };

  void set_up(std::int32_t item, Worker& owner) const {
    owner.groups.build(rows_, head_, item);
    const std::size_t groups = owner.groups.groups.size();
    owner.totals.assign(groups, 0);
    owner.sums.assign(groups, 0);
    owner.is_known.assign(corner_.has(item) ? groups : 0, 0);
    if (corner_.has(item)) corner_.recall(item, owner.sums, owner.is_known);
  }

  void start_pairs(const Worker& owner, Worker& worker) const {
    worker.pairs.start(owner.groups, owner.is_known, static_cast<float>(rows_.formula.alpha));
  }

  [[nodiscard]] std::int64_t pieces_of(double nanoseconds, std::int32_t item) const {
    return std::min(1 + static_cast<std::int64_t>(nanoseconds / kTaskNanoseconds), rows_.members.rows.length(item));
  }

  void add_piece(std::int32_t item, std::int64_t piece, std::int64_t pieces, int worker) {
    Worker& mine = workers_[worker];
    const std::int64_t members = rows_.members.rows.length(item);
    mine.pairs.add(members * piece / pieces, members * (piece + 1) / pieces);
    // Early members have more later ones to meet.
    const double share = static_cast<double>(2 * (pieces - piece) - 1) / static_cast<double>(pieces * pieces);
    mine.unreported += share * costs_(item).core_nanoseconds;
    if (pieces > 1 || mine.unreported > kTaskNanoseconds) stage_.advance(std::exchange(mine.unreported, 0));
  }

  // A sum is 0 for a group with too few members, in both rows of a pair of items.
  std::span<const float> finish_sums(Worker& owner) const {
    const std::span<float> sums = owner.sums;
    const std::uint64_t* totals = owner.totals.data();
    for (std::size_t group = 0; group < sums.size(); ++group)
      sums[group] += static_cast<float>(static_cast<std::int64_t>(totals[group]));
    if (rows_.formula.min_shared_users > 2) {
      for (std::size_t group = 0; group < sums.size(); ++group) {
        if (sums[group] > 0 && owner.groups.size_of(group) < rows_.formula.min_shared_users) sums[group] = 0;
      }
    }
    return sums;
  }

  // Returns false if the row has got a finer unit instead.
  bool store(std::int32_t item, int worker) {
    Selector& selector = workers_[worker].selector;
    const std::span<const Group> groups = workers_[worker].groups.groups;
    const std::span<const float> sums = finish_sums(workers_[worker]);
    selector.start(item, rows_.scorer(item), rows_.formula.least);
    for (std::size_t first = 0; first < groups.size(); first += Selector::kRoom) {
      const Candidates room = selector.room();
      const float bar = selector.cutoff().at(1);
      int count = 0;
      for (std::size_t group = first; group < std::min(groups.size(), first + Selector::kRoom); ++group) {
        room.columns[count] = groups[group].item;
        room.sums[count] = sums[group];
        count += sums[group] > bar ? 1 : 0;
      }
      selector.offer(count);
    }
    const std::span<const Key> best = selector.finish();
    const Rounding rounding = rows_.refine(item, best.empty() ? 0 : score_of(best[0]));
    if (rounding == Rounding::too_coarse) refuse_coarse_swing();
    if (rounding == Rounding::refined) return false;
    sink_.store(item, best, worker);
    if (corner_.has(item)) corner_.keep(item, sums);
    return true;
  }

  SwingRows<HostBackend> rows_;
  SwingHead head_;
  SwingCorner corner_;
  SwingCosts<HostBackend> costs_;
  Stage& stage_;
  int threads_;
  Array<RankedItem> columns_;
  ListSink sink_;
  std::deque<Worker> workers_;
};

}  // namespace

Lists similarity(SwingFamily /*family*/, Histories<HostBackend> matrix, const SimilarityParams& params,
                 const Execution& execution) {
  Stage stage(execution, "similarity");
  HostBackend backend(execution);
  const std::int32_t items = matrix.csr.columns;
  auto model = make_swing_model(backend, matrix, params);
  const SwingCosts costs(model, params.k);
  const Work work = total_work(backend, items, costs);
  require_room_for_lists(static_cast<std::int64_t>(work.entries));
  bool has_warned = false;
  const auto foresee = [&](double nanoseconds) {
    has_warned = has_warned || warn_of_long_run(params.measure, nanoseconds * 1e-9 / backend.threads(), execution);
  };
  foresee(work.core_nanoseconds);
  stage.expect(work.core_nanoseconds);
  stage.advance(0);

  SwingJob job(backend, model, params, stage);
  const auto order = heaviest_first(backend, model.products.data(), items);
  const double fair_share = std::max(work.core_nanoseconds / backend.threads() / 4, 8 * kTaskNanoseconds);
  const Segments<HostBackend> members = model.kept.by_item.view().rows;
  const auto is_heavy = [&](std::int32_t item) {
    return costs(item).core_nanoseconds > fair_share || model.products[item] > kMostProductsAThread ||
           members.length(item) > kMostMembersAThread;
  };
  // The corner's rows go from light to heavy. The others' go from heavy to light, and so even out the threads.
  std::vector<std::int32_t> left;
  std::vector<std::int32_t> last;
  for (const std::int32_t item : job.corner().items()) {
    if (model.products[item] != 0) (is_heavy(item) ? last : left).push_back(item);
  }
  for (const std::int32_t item : order) {
    if (model.products[item] == 0) break;
    if (job.corner().has(item)) continue;
    if (is_heavy(item)) {
      job.compute_together(item, foresee);
    } else {
      left.push_back(item);
    }
  }
  const Tasks tasks(std::ssize(left), kTaskNanoseconds,
                    [&](std::int64_t at) { return costs(left[at]).core_nanoseconds; });
  parallel_tasks(tasks.size(), backend.threads(), [&](std::int64_t task, int worker) {
    for (std::int64_t at = tasks.edges[task]; at < tasks.edges[task + 1]; ++at) job.compute(left[at], worker);
  });
  for (const std::int32_t item : last) job.compute_together(item, foresee);
  return job.finish();
}

}  // namespace itemsim::cpu
