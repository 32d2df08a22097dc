// Keeps two sessions of the target busy while replicat is behind.
//
// Every other group of transactions goes to the target's twin, on a thread. Meanwhile the first
// session starts on those rows of the next group that have nothing to do with it.
// Invariant: the groups commit in order, each with its checkpoint.
// Nothing is mended here: a group that meets any trouble is read again, and goes the ordinary way.
#pragma once

#include <future>
#include <memory>

#include <boost/unordered/unordered_flat_set.hpp>

#include "replicat/batch.h"

namespace trailspan::replicat {

// The rows that a run of changes has to do with.
class Footprint {
 public:
  void add(const PendingChange& change);
  // False only if it makes no difference whether the change comes before them or after.
  [[nodiscard]] bool meets(const PendingChange& change) const;

 private:
  struct Lane {
    const Destination* only = nullptr;  // null if rows cannot be told apart by their keys
    bool is_used = false;
  };

  std::vector<Lane> lanes_;
  boost::unordered_flat_set<std::uint64_t> keys_;  // hashes
};

class Overlap {
 public:
  Overlap(Target& target, const Router& router) : target_{target}, router_{router} {}

  // Call it for each full group. True if start() may have this one.
  bool takes(const Batch& group);
  void start(std::unique_ptr<Batch> group, const trail::Position& end, std::string csn);
  // From then until finish().
  [[nodiscard]] bool is_running() const { return outcome_.valid(); }
  // Applies what need not wait, and takes it out of the batch.
  void go_ahead(Batch& next);
  // Waits for the twin. False if it has rolled back.
  bool finish();
  // Gives the twin's connection back, if it has not been needed for a while.
  void tend();

 private:
  bool apply_and_commit(Batch& group, const trail::Position& end, const std::string& csn);
  void back_off();

  Target& target_;
  const Router& router_;
  std::uint64_t groups_to_pass_ = 1;
  std::uint64_t setback_ = 1;  // how many are passed after the next trouble
  std::uint64_t changes_seen_ = 0;
  Instant last_used_;
  Footprint footprint_;

  std::unique_ptr<Target> twin_;
  std::uint64_t generation_ = 0;  // of the router, when the twin was opened
  boost::unordered_flat_set<const Destination*> described_;
  std::future<bool> outcome_;  // last, since it waits for the thread
};

}  // namespace trailspan::replicat
