#include "common/trail/search.h"

#include <algorithm>

#include "common/base/stop.h"

namespace trailspan::trail {
namespace {

struct Found {
  const Begin* transaction = nullptr;  // null at the end
  Location start{};
  std::optional<Location> damage{};  // in front of the first that lay on the way
};

Found next_transaction(Browser& browser, FileNumber last_file = UINT32_MAX) {
  Found found;
  while (found.transaction == nullptr) {
    throw_if_stop_requested();
    try {
      const Entry* const entry = browser.step();
      if (entry == nullptr || entry->start.file > last_file) break;
      found.transaction = source_transaction(*entry);
      found.start = entry->start;
    } catch (const Damaged&) {
      if (!found.damage) found.damage = browser.location();
      browser.pass_damage();
    }
  }
  return found;
}

// The last file whose first transaction lies before the moment; else the first file.
FileNumber bisect(Browser& browser, const Moment& moment, Order order) {
  const std::vector<FileNumber> numbers = browser.files().numbers();
  auto low = numbers.begin();
  for (auto high = numbers.end(); high - low > 1;) {
    const auto middle = low + (high - low) / 2;
    browser.seek({*middle, 0});
    // Inside a large transaction, this reads on into later files.
    const Found found = next_transaction(browser, *(high - 1));
    if (found.transaction != nullptr && std::is_lt(compare(*found.transaction, moment, order))) {
      low = std::ranges::lower_bound(numbers, found.start.file);
    } else {
      high = middle;
    }
  }
  return *low;
}

}  // namespace

const Begin* source_transaction(const Entry& entry) {
  const auto* begin = std::get_if<Begin>(&entry.record);
  return begin != nullptr && !begin->csn.empty() ? begin : nullptr;
}

const Begin* first_transaction(Browser& browser) {
  browser.seek_to_start();
  return next_transaction(browser).transaction;
}

Order order_of(Browser& browser) {
  const Begin* const first = first_transaction(browser);
  if (first == nullptr) return Order::oldest_first;
  const Moment start = Csn{std::string{first->csn}};
  while (const Begin* transaction = next_transaction(browser).transaction) {
    if (const auto side = compare(*transaction, start); std::is_neq(side))
      return std::is_lt(side) ? Order::newest_first : Order::oldest_first;
  }
  return Order::oldest_first;
}

std::strong_ordering compare(const Begin& transaction, const Moment& moment, Order order) {
  const std::strong_ordering side = compare(transaction, moment);
  return order == Order::oldest_first ? side : 0 <=> side;
}

bool seek_to(Browser& browser, const Moment& moment, Order order) {
  browser.seek({bisect(browser, moment, order), 0});
  while (true) {
    const auto [transaction, start, damage] = next_transaction(browser);
    if (transaction == nullptr && !damage) return false;
    if (transaction != nullptr && std::is_lt(compare(*transaction, moment, order))) continue;
    // No other transaction has that very CSN, so the damage hides nothing.
    const bool is_certain = transaction != nullptr && std::holds_alternative<Csn>(moment) &&
                            std::is_eq(compare(*transaction, moment));
    browser.seek(is_certain ? start : damage.value_or(start));
    return true;
  }
}

}  // namespace trailspan::trail
