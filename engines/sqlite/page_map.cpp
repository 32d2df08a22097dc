#include "engines/sqlite/page_map.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace trailspan::sqlite {

void PageMap::begin(PageNumber page_count) {
  if (pages_.size() <= page_count) pages_.resize(std::size_t{page_count} + 1);
  changed_.clear();
  if (++change_ != 0) return;
  for (Entry& entry : pages_) entry = {entry.place};
  change_ = 1;
}

void PageMap::touch(PageNumber page) {
  if (pages_.at(page).place.tree == kNoTree) return;
  // A change in an overflow chain counts as one of the page that owns the chain.
  for (; pages_[page].place.is_overflow; page = pages_[page].place.parent) {
    if (std::exchange(pages_[page].touched, change_) == change_) return;
  }
  pages_[page].changed = change_;
  changed_.push_back(page);
  for (; page != 0 && pages_[page].touched != change_; page = pages_[page].place.parent) {
    pages_[page].touched = change_;
  }
}

std::map<TreeId, std::set<Subtree>> PageMap::changed_subtrees() const {
  std::map<TreeId, std::set<Subtree>> subtrees;
  for (PageNumber top : changed_) {
    for (PageNumber page = top; page != 0; page = pages_[page].place.parent) {
      if (pages_[page].changed == change_) top = page;
    }
    subtrees[pages_[top].place.tree].insert({top, pages_[top].place.parent});
  }
  return subtrees;
}

template <typename Enter>
std::vector<PageNumber> PageMap::walk(const Tree& tree, Subtree part, Enter enter) {
  const auto visit = [&](PageNumber page, PageNumber parent, bool is_overflow) {
    check_range(tree.pages, page);
    return enter(page, Place{tree.id, parent, is_overflow});
  };
  std::vector<PageNumber> with_rows;
  std::vector<PageNumber> pending;
  if (visit(part.top, part.parent, false)) pending.push_back(part.top);
  while (!pending.empty()) {
    const PageNumber number = pending.back();
    pending.pop_back();
    const TreePage page{tree.pages, tree.header, number};
    for (std::size_t i = page.is_leaf() ? 0 : page.cells() + 1; i-- > 0;) {
      if (const PageNumber child = page.child(i); visit(child, number, false))
        pending.push_back(child);
    }
    if (!page.holds_rows()) continue;
    with_rows.push_back(number);
    for (std::size_t i = 0; i < page.cells(); ++i) {
      const TreeCell cell = page.cell(i);
      PageNumber previous = number;
      PageNumber overflow = cell.overflow;
      for (auto left = overflow_pages(cell, tree.header);
           left > 0 && visit(overflow, previous, true); --left) {
        previous = std::exchange(overflow, next_overflow(tree.pages, overflow));
      }
    }
  }
  return with_rows;
}

std::vector<PageNumber> PageMap::walk_new(const Tree& tree, Subtree part, bool may_keep) {
  return walk(tree, part, [&](PageNumber page, const Place& place) {
    Entry& entry = pages_[page];
    if (std::exchange(entry.reached, change_) == change_) throw damaged("a page is used twice");
    const bool keep = may_keep && entry.touched != change_ && entry.place.tree == place.tree &&
                      entry.place.is_overflow == place.is_overflow;
    if (keep) entry.kept = change_;
    if (!keep || entry.place != place) entered_.emplace_back(page, place);
    return !keep;
  });
}

std::vector<PageNumber> PageMap::walk_old(const Tree& tree, Subtree part) {
  return walk(tree, part, [&](PageNumber page, const Place& /*place*/) {
    if (is_kept(page)) return false;
    left_.push_back(page);
    return true;
  });
}

void PageMap::finish() {
  for (const PageNumber page : std::exchange(left_, {})) pages_[page].place = {};
  for (const auto& [page, place] : std::exchange(entered_, {})) pages_[page].place = place;
}

bool PageMap::agrees_with(const PageMap& other) const {
  const auto place = [](const PageMap& map, std::size_t page) {
    const Place found = page < map.pages_.size() ? map.pages_[page].place : Place{};
    // Trees are numbered as they are met, which differs from map to map.
    return std::tuple{found.tree == kNoTree, found.parent, found.is_overflow};
  };
  for (std::size_t page = 1; page < std::max(pages_.size(), other.pages_.size()); ++page) {
    if (place(*this, page) != place(other, page)) return false;
  }
  return true;
}

}  // namespace trailspan::sqlite
