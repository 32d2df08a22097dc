// Which table each page belongs to, so that a commit costs only the pages that it changed.
//
// A page is touched if its bytes changed, or those of a page below it. An untouched page that is
// still in its table has the same rows below it as before, wherever it now hangs, and is kept. What
// differs between two states of a table then lies in the pages that are not kept. The changed pages
// alone would not do: SQLite frees pages without writing them.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "engines/sqlite/pages.h"

namespace trailspan::sqlite {

enum class TreeId : std::uint32_t {};
inline constexpr TreeId kNoTree{0};

struct Tree {
  const Pages& pages;
  const FileHeader& header;
  TreeId id;
};

// A page of a tree, with all that is below it.
struct Subtree {
  PageNumber top = 0;
  PageNumber parent = 0;

  auto operator<=>(const Subtree&) const = default;
};

class PageMap {
 public:
  // A change is begin(), touch() for each changed page, walks of the trees, and finish().
  void begin(PageNumber page_count);
  void touch(PageNumber page);
  // The subtrees that hold every changed page. Nothing above them has changed, so each covers the
  // same keys as before and can be compared by itself.
  [[nodiscard]] std::map<TreeId, std::set<Subtree>> changed_subtrees() const;

  // Each returns the pages that hold rows and are not kept; for a table with rowids, in their
  // order. All of a tree's new parts are walked first. `may_keep` is false if its rows now read
  // differently.
  std::vector<PageNumber> walk_new(const Tree& tree, Subtree part, bool may_keep);
  std::vector<PageNumber> walk_old(const Tree& tree, Subtree part);
  [[nodiscard]] bool is_kept(PageNumber page) const { return pages_.at(page).kept == change_; }
  void finish();

  // Whether both give each page the same place.
  [[nodiscard]] bool agrees_with(const PageMap& other) const;

 private:
  struct Place {
    TreeId tree = kNoTree;
    PageNumber parent = 0;  // of an overflow page: the page before it in its chain
    bool is_overflow = false;

    bool operator==(const Place&) const = default;
  };
  struct Entry {
    Place place;
    // The last change in which each happened to it.
    std::uint32_t changed = 0;
    std::uint32_t touched = 0;
    std::uint32_t kept = 0;
    std::uint32_t reached = 0;
  };

  // `enter` says whether to go on below a page.
  template <typename Enter>
  std::vector<PageNumber> walk(const Tree& tree, Subtree part, Enter enter);

  std::vector<Entry> pages_;
  std::uint32_t change_ = 0;
  std::vector<PageNumber> changed_;
  // One table's old pages may be another's new ones, so places change only after all walks.
  std::vector<PageNumber> left_;
  std::vector<std::pair<PageNumber, Place>> entered_;
};

}  // namespace trailspan::sqlite
