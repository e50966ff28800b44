#include "io/text/piece_text.hpp"

#include "base/parallel.hpp"

namespace itemsim {

SpelledIds::SpelledIds(const Ids& ids, int threads, const std::function<void(std::string&, std::string_view)>& spell)
    : spellings_(ids.size()) {
  constexpr std::int64_t kGrain = 1 << 12;
  blocks_.resize(ids.size() / kGrain + 1);
  std::vector<std::size_t> longest(blocks_.size());
  parallel_ranges(ids.size(), kGrain, threads, [&](std::int64_t begin, std::int64_t end, int /*worker*/) {
    std::string text;
    std::vector<std::size_t> starts{0};
    for (auto index = static_cast<std::int32_t>(begin); index < end; ++index) {
      spell(text, ids[index]);
      starts.push_back(text.size());
    }
    const std::string& block = blocks_[begin / kGrain] = text + std::string(kCopyStep, ' ');
    std::size_t most = 0;
    for (std::int64_t at = 0; at < end - begin; ++at) {
      spellings_[begin + at] = {&block[starts[at]], &block[starts[at + 1]]};
      most = std::max(most, starts[at + 1] - starts[at]);
    }
    longest[begin / kGrain] = most;
  });
  longest_ = std::ranges::max(longest);
}

}  // namespace itemsim
