#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace itemsim::eval {

// Text that stays text in an HTML element or a quoted attribute.
std::string html_text(std::string_view text);

struct Axis {
  std::string label;
  std::vector<double> ticks;  // rising; the first and the last are the ends of the axis
  bool logarithmic = false;
};

// About six round ticks that span `low` to `high`.
std::vector<double> round_ticks(double low, double high);

struct Point {
  double x;
  double y;
};

// A plot for an HTML page. Its looks come from the page's CSS, and `style` names a class there.
class SvgPlot {
 public:
  SvgPlot(Axis x, Axis y);

  void line(std::span<const Point> points, std::string_view style);
  // `tip` shows under the pointer.
  void dot(Point point, std::string_view style, std::string_view tip);
  // A labelled horizontal line.
  void level(double y, std::string_view label);
  [[nodiscard]] std::string finish() const;

 private:
  [[nodiscard]] Point pixel(Point point) const;

  Axis x_;
  Axis y_;
  std::string body_;
};

}  // namespace itemsim::eval
