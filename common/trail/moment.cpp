#include "common/trail/moment.h"

#include <date/date.h>
#include <fmt/core.h>

#include <algorithm>
#include <ctime>
#include <set>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/model/csn.h"

namespace trailspan::trail {
namespace {

constexpr std::size_t kFractionDigits = 6;

// Takes the parts of a time off the front of a text.
class TimeReader {
 public:
  explicit TimeReader(std::string_view text) : rest_{text} {}

  bool take(const char* format) {
    std::tm read = fields;
    const char* const end = strptime(rest_.c_str(), format, &read);
    if (end == nullptr) return false;
    fields = read;
    rest_.erase(0, static_cast<std::size_t>(end - rest_.c_str()));
    return true;
  }

  Duration take_fraction() {
    if (!take(".")) return {};
    std::string digits = rest_.substr(0, rest_.find_first_not_of("0123456789"));
    rest_.erase(0, digits.size());
    digits.resize(kFractionDigits, '0');
    return Duration{parse_number(digits).value()};
  }

  [[nodiscard]] bool at_end() const { return rest_.empty(); }

  std::tm fields{};

 private:
  std::string rest_;
};

// When clocks are changed, an hour comes twice or not at all.
Timestamp local_time(const std::tm& fields, std::string_view text) {
  std::set<std::time_t> found;
  for (const int is_summer : {0, 1}) {
    std::tm tried = fields;
    tried.tm_isdst = is_summer;
    const std::time_t time = mktime(&tried);
    if (tried.tm_isdst == is_summer) found.insert(time);
  }
  if (found.size() == 1) return Timestamp{std::chrono::seconds{*found.begin()}};
  throw Error{{.failed = fmt::format("'{}' is not one moment", text),
               .cause = fmt::format("the clocks {} it", found.empty() ? "skip" : "repeat"),
               .remedy = "Add its zone, as in 2030-01-02 03:04:05+01:00."}};
}

std::ptrdiff_t separators(std::string_view csn) {
  return std::ranges::count_if(csn, [](char c) { return c == '/' || c == ':'; });
}

std::strong_ordering compare_csns(std::string_view ours, std::string_view typed) {
  // Half a CSN would otherwise equal every one that begins with it.
  if (separators(ours) != separators(typed)) {
    throw Error{{.failed = fmt::format("{} is not a CSN of this trail", typed),
                 .remedy = fmt::format("Give one of the form {}.", ours)}};
  }
  if (is_later_csn(ours, typed)) return std::strong_ordering::greater;
  return is_later_csn(typed, ours) ? std::strong_ordering::less : std::strong_ordering::equal;
}

}  // namespace

Timestamp parse_commit_time(std::string_view text) {
  TimeReader in{text};
  const bool has_date = in.take("%Y-%m-%d") || in.take("%Y/%m/%d");
  const bool has_time = in.take("T%H:%M") || in.take(":%H:%M") || in.take(" %H:%M");
  const Duration fraction = has_time && in.take(":%S") ? in.take_fraction() : Duration{};
  const bool has_zone = has_time && in.take("%z");
  std::tm& fields = in.fields;
  const date::year_month_day day =
      date::year{fields.tm_year + 1900} / (fields.tm_mon + 1) / fields.tm_mday;
  if (!has_date || !in.at_end() || !day.ok()) {
    throw Error{{.failed = fmt::format("'{}' is not a time", text),
                 .remedy = "Write it as in 2030-01-02 03:04:05."}};
  }
  if (!has_zone) return local_time(fields, text) + fraction;
  const std::chrono::seconds zone{fields.tm_gmtoff};
  return Timestamp{std::chrono::seconds{timegm(&fields)} - zone + fraction};
}

Csn parse_csn(std::string_view text) {
  if (is_csn(text)) return {std::string{text}};
  throw Error{{.failed = fmt::format("'{}' is not a CSN", text),
               .remedy = "Write it as logdump shows it under GGSTOKEN ON."}};
}

Moment parse_moment(std::string_view text) {
  if (is_csn(text)) return parse_csn(text);
  return parse_commit_time(text);
}

std::string format_commit_time(Timestamp time) {
  const auto second = std::chrono::floor<std::chrono::seconds>(time);
  return fmt::format("{}.{:0{}}", format_time(second), (time - second).count(), kFractionDigits);
}

std::strong_ordering compare(const Begin& transaction, const Moment& moment) {
  return std::visit(
      Overloaded{[&](Timestamp time) { return transaction.commit_time <=> time; },
                 [&](const Csn& csn) { return compare_csns(transaction.csn, csn.text); }},
      moment);
}

std::string describe(const Moment& moment) {
  const auto* csn = std::get_if<Csn>(&moment);
  return csn != nullptr ? "CSN " + csn->text : format_commit_time(std::get<Timestamp>(moment));
}

void encode(ByteWriter out, const Moment& moment) {
  const auto* csn = std::get_if<Csn>(&moment);
  out.blob(csn != nullptr ? csn->text : "");
  if (csn == nullptr) out.fixed(std::get<Timestamp>(moment).time_since_epoch().count());
}

Moment decode_moment(ByteReader& in) {
  if (std::string csn = in.text(); !csn.empty()) return Csn{std::move(csn)};
  return Timestamp{Duration{in.fixed<std::int64_t>()}};
}

}  // namespace trailspan::trail
