// Our own copy of the source's pages, against which each commit is compared.
//
// Invariant: after any crash it can be brought to the batch that the trail's last commit names.
// New pages are first staged. prepare() makes them durable in a redo file before the trail may name
// their batch, and install() writes them over the copy only once the trail has durably done so.
#pragma once

#include <memory>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "common/base/files.h"
#include "engines/sqlite/pages.h"

namespace trailspan::sqlite {

struct BatchId {
  std::uint64_t shadow = 0;  // drawn at random when the copy is made
  std::uint64_t number = 0;

  bool operator==(const BatchId&) const = default;
};

// As Pages, it shows the copy with all the steps that were accepted.
class Shadow final : public Pages {
 public:
  using Slot = std::uint32_t;

  // The staged pages that lead from one state of the source to the next.
  struct Step {
    boost::unordered_flat_map<PageNumber, Slot> pages{};
    PageNumber page_count = 0;
    std::size_t page_size = 0;
  };

  // The state after a step that has yet to be accepted.
  class Preview final : public Pages {
   public:
    Preview(const Shadow& shadow, const Step& step) : shadow_{shadow}, step_{step} {}
    [[nodiscard]] std::size_t page_size() const override { return step_.page_size; }
    [[nodiscard]] PageNumber page_count() const override { return step_.page_count; }
    std::string_view read(PageNumber page, std::string& buffer) const override;

   private:
    const Shadow& shadow_;
    const Step& step_;
  };

  // Batch 0 makes a new, empty copy. Any other is recovered, or this throws.
  Shadow(FileSystem& files, const Path& prefix, BatchId batch);
  // False if there was none.
  static bool remove(FileSystem& files, const Path& prefix);

  [[nodiscard]] std::size_t page_size() const override { return accepted_.page_size; }
  [[nodiscard]] PageNumber page_count() const override { return accepted_.page_count; }
  std::string_view read(PageNumber page, std::string& buffer) const override;

  // Within one batch, pages have one size.
  Slot stage(std::string_view page);
  void accept(const Step& step);

  // Returns the batch that the accepted steps make.
  BatchId prepare();
  // Between batches: gives back the memory that staging took.
  void shrink();
  // Does nothing unless a batch is prepared.
  void install();

 private:
  struct Header {
    BatchId batch{};
    std::size_t page_size = 0;
    PageNumber page_count = 0;
  };

  std::string_view read_staged(Slot slot, std::size_t size, std::string& buffer) const;
  bool load_redo(BatchId batch);

  Path path_;
  std::unique_ptr<File> copy_;
  std::unique_ptr<File> redo_;
  Header installed_;
  Step accepted_;
  bool prepared_ = false;

  // The first slots are in memory, and the rest at their places in the redo file.
  std::string in_memory_;
  Slot slots_ = 0;
};

}  // namespace trailspan::sqlite
