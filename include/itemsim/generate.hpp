#pragma once

#include <cstdint>

#include "itemsim/execution.hpp"
#include "itemsim/log.hpp"
#include "itemsim/names.hpp"

namespace itemsim {

/// The first six have about the size and skew of MovieLens 100K, 1M and 25M, the Netflix Prize, the
/// Million Song taste profiles and Taobao's user behaviour. The next three are extremes.
enum class Shape {
  tiny,
  movies_1m,
  movies_25m,
  movies_100m,
  songs_48m,
  shop_76m,
  many_users,   ///< ten million users with three rows each
  all_share,    ///< a hundred items that everyone has
  one_has_all,  ///< one user with every item
  otto,         ///< sessions like those of OTTO's shop, whose ratings are the weights of clicks, carts and orders
};
enum class RowOrder { user, time, shuffled };

template <>
inline constexpr auto kNames<Shape> = std::to_array<std::string_view>({"tiny", "movies-1m", "movies-25m", "movies-100m",
                                                                       "songs-48m", "shop-76m", "many-users",
                                                                       "all-share", "one-has-all", "otto"});
template <>
inline constexpr auto kNames<RowOrder> = std::to_array<std::string_view>({"user", "time", "shuffled"});

struct GenerateParams {
  Shape shape = Shape::movies_1m;
  std::uint64_t seed = 1;
  double user_scale = 1;  ///< multiplies the number of users
  bool text_ids = false;  ///< ids such as "u5f0c2a91d37be648" in place of 1, 2, 3
  RowOrder order = RowOrder::user;
};

/// A synthetic log with ratings and times, whose users have tastes. The same for any thread count.
Rows generate(const GenerateParams& params = {}, const Execution& execution = {});

}  // namespace itemsim
