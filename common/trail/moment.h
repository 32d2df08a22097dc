// A point in a source's history, as a person names it: by a commit time or by a CSN.
#pragma once

#include <compare>
#include <string>
#include <string_view>
#include <variant>

#include "common/base/bytes.h"
#include "common/model/record.h"

namespace trailspan::trail {

struct Csn {
  std::string text{};
};

using Moment = std::variant<Timestamp, Csn>;

// Where a run of transactions begins.
struct Bound {
  Moment moment{};
  bool is_included = true;  // a transaction at just that moment
};

// "CSN 0/16B3748", or the time.
std::string describe(const Moment& moment);
void encode(ByteWriter out, const Moment& moment);
Moment decode_moment(ByteReader& in);

// Each throws unless the text is what it reads.
// "2030-01-02 03:04:05.000006+01:00", from the date on as far as is wanted. No zone is local time.
Timestamp parse_commit_time(std::string_view text);
Csn parse_csn(std::string_view text);
Moment parse_moment(std::string_view text);

// "2030-01-02 03:04:05.000006", in local time.
std::string format_commit_time(Timestamp time);

// Whether the transaction committed before, at or after the moment. It must have a CSN.
std::strong_ordering compare(const Begin& transaction, const Moment& moment);

}  // namespace trailspan::trail
