// Finds a time or a CSN in a trail: by bisection over the first transaction of each file, and then
// by reading one file.
//
// Only transactions with a CSN count, since the others carry the extract's clock.
#pragma once

#include "common/trail/browser.h"
#include "common/trail/moment.h"

namespace trailspan::trail {

enum class Order : std::uint8_t { oldest_first, newest_first };

// Null if there is none. This moves the browser, and the result lasts until it moves again.
const Begin* first_transaction(Browser& browser);

// A reversed trail has its newest transaction first. This moves the browser.
Order order_of(Browser& browser);

// Whether the transaction lies before, at or behind the moment in a trail of that order.
std::strong_ordering compare(const Begin& transaction, const Moment& moment, Order order);

// Moves in front of the first transaction at or behind the moment, or of damage that may hide it.
// False, at the end, if there is neither.
bool seek_to(Browser& browser, const Moment& moment, Order order);

// Null unless the entry begins a transaction that has a CSN.
const Begin* source_transaction(const Entry& entry);

}  // namespace trailspan::trail
