// How a command declares its options. Only parser.cpp sees the parsing library.
#pragma once

#include <charconv>
#include <cmath>
#include <deque>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/console.hpp"
#include "itemsim/errors.hpp"
#include "itemsim/names.hpp"

namespace itemsim::cli {

struct Option {
  std::string names;  // such as "-o,--output", or "LOG" for a positional argument
  std::string value;  // what the help calls the value; empty for a flag
  std::string help;
  std::string group;
  std::function<void(const std::string&)> store;
  bool repeatable = false;
  bool greedy = false;  // takes every word up to the next option
  bool required = false;
  std::string waived_by;           // an option that makes a required one unnecessary
  std::vector<std::string> given;  // the values as typed

  [[nodiscard]] std::string name() const { return names.substr(0, names.find(',')); }
};

template <class Value>
Value parse_value(std::string_view text) {
  if constexpr (std::is_enum_v<Value>) {
    return from_name<Value>(text);
  } else if constexpr (std::is_arithmetic_v<Value>) {
    Value number{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error == std::errc() && end == text.data() + text.size() && std::isfinite(number)) return number;
    const char* fault = std::is_integral_v<Value> ? "' is not a whole number in range" : "' is not a number";
    throw OptionError("'" + std::string(text) + fault);
  } else {
    if (text.empty()) throw OptionError("the value is empty");
    return Value(text);
  }
}

class Options {
 public:
  // The heading in the help for the options that follow.
  void group(std::string heading) { group_ = std::move(heading); }

  // `target` is a number, an enumeration with names, a string or a path, or an optional or a vector of
  // one. A vector's option may be repeated, and takes numbers and names separated by commas.
  template <class Target>
  Option& add(std::string names, std::string value, Target& target, std::string help) {
    Option& option = all_.emplace_back(Option{std::move(names), std::move(value), std::move(help), group_});
    bind(option, target);
    return option;
  }

  void flag(std::string names, bool& target, std::string help) {
    all_.push_back({std::move(names), "", std::move(help), group_, [&target](const std::string&) { target = true; }});
  }

  // `name` is all of an option's names, as they were declared.
  [[nodiscard]] bool given(std::string_view name) const;
  // The options of a group that were given, as words that would give them again.
  [[nodiscard]] std::vector<std::string> words_of(std::string_view heading) const;

  std::deque<Option>& all() { return all_; }

 private:
  template <class Value>
  static void list_choices(Option& option) {
    for (const std::string_view name : kNames<Value>) {
      option.help.append(name == kNames<Value>.front() ? "\n" : " | ").append(name);
    }
  }

  template <class Value>
  static void bind(Option& option, Value& target) {
    list_choices<Value>(option);
    option.store = [&target](const std::string& text) { target = parse_value<Value>(text); };
  }

  template <class Value>
  static void bind(Option& option, std::optional<Value>& target) {
    list_choices<Value>(option);
    option.store = [&target](const std::string& text) { target = parse_value<Value>(text); };
  }
  // Empty text is a value here, since it is not what stands for "not given".
  static void bind(Option& option, std::optional<std::string>& target) {
    option.store = [&target](const std::string& text) { target = text; };
  }
  template <class Value>
  static void bind(Option& option, std::vector<Value>& target) {
    list_choices<Value>(option);
    option.repeatable = true;
    option.store = [&target](std::string_view text) {
      if constexpr (std::is_scalar_v<Value>) {
        for (std::size_t comma = 0; (comma = text.find(',')) != std::string_view::npos; text.remove_prefix(comma + 1)) {
          target.push_back(parse_value<Value>(text.substr(0, comma)));
        }
      }
      target.push_back(parse_value<Value>(text));
    };
  }

  std::deque<Option> all_;
  std::string group_ = "Options";
};

// A command lives until the process ends, so what it keeps in members is never freed.
class Command {
 public:
  Command(std::string_view command_name, std::string_view command_purpose)
      : name(command_name), purpose(command_purpose) {}
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;
  virtual ~Command() = default;

  // An OptionError ends the program with status 2, and any other exception with status 1.
  virtual void run(Console& console) = 0;

  std::string_view name;
  std::string_view purpose;
  Options options;  // filled by the constructor
};

using Commands = std::vector<std::unique_ptr<Command>>;

// Stores the options and returns the chosen command, or null after printing help or the version.
Command* parse_command_line(int argc, const char* const* argv, const Commands& commands);

std::unique_ptr<Command> similarity_command();
std::unique_ptr<Command> recommend_command();
std::unique_ptr<Command> evaluate_command();
std::unique_ptr<Command> split_command();
std::unique_ptr<Command> tune_command();
std::unique_ptr<Command> lookup_command();
std::unique_ptr<Command> inspect_command();
std::unique_ptr<Command> generate_command();

}  // namespace itemsim::cli
