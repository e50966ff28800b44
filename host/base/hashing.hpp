// Hashes that decide results, such as samples and random splits. They must never change.
#pragma once

#include <cstdint>

#include "base/host_device.hpp"

namespace itemsim {

// 2^32 over the golden ratio. The top bits of a product with it spread neighbouring numbers over a table.
inline constexpr std::uint32_t kSpreadingFactor = 0x9e3779b1U;

// An id's hash is 64-bit FNV-1a.
inline constexpr std::uint64_t kEmptyIdHash = 0xcbf29ce484222325;

ITEMSIM_SHARED inline std::uint64_t extend_id_hash(std::uint64_t hash, char byte) {
  return (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
}

// The hash of a number written in decimal.
ITEMSIM_SHARED inline std::uint64_t decimal_id_hash(std::uint32_t number) {
  std::uint32_t place = 1;
  while (number / place >= 10) place *= 10;
  std::uint64_t hash = kEmptyIdHash;
  for (; place > 0; place /= 10) hash = extend_id_hash(hash, static_cast<char>('0' + number / place % 10));
  return hash;
}

// Scrambles `value` differently for each seed, by SplitMix64's steps.
ITEMSIM_SHARED inline std::uint64_t seeded_hash(std::uint64_t value, std::uint64_t seed) {
  value += (seed + 1) * 0x9e3779b97f4a7c15;
  value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
  value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
  return value ^ (value >> 31);
}

}  // namespace itemsim
