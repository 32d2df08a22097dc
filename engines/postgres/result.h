// What a statement returned, and what its failure means for us.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "common/base/error.h"
#include "common/model/row.h"

struct pg_result;

namespace trailspan::postgres {

namespace sqlstate {
inline constexpr std::string_view kInsufficientPrivilege = "42501";
inline constexpr std::string_view kLockNotAvailable = "55P03";
inline constexpr std::string_view kUndefinedTable = "42P01";
inline constexpr std::string_view kNotSupported = "0A000";
}  // namespace sqlstate

class DatabaseError : public Error {
 public:
  // `remedy` is used if nothing more fitting is known for the state.
  DatabaseError(std::string failed, std::string_view state, std::string message,
                std::string remedy = {});
  [[nodiscard]] const std::string& state() const { return state_; }

 private:
  std::string state_;
};

class Result {
 public:
  explicit Result(pg_result* result) : result_{result} {}

  [[nodiscard]] bool exists() const { return result_ != nullptr; }
  [[nodiscard]] int status() const;
  [[nodiscard]] bool failed() const;
  // Of a failed one. `failed` says what could not be done.
  [[nodiscard]] DatabaseError error(std::string failed) const;

  [[nodiscard]] int rows() const;
  [[nodiscard]] std::uint64_t affected() const;
  // NULL reads as empty, zero and false.
  [[nodiscard]] std::string text(int row = 0, int column = 0) const;
  [[nodiscard]] Cell cell(int row, int column) const;
  [[nodiscard]] std::int64_t integer(int row = 0, int column = 0) const;
  [[nodiscard]] bool flag(int row = 0, int column = 0) const { return text(row, column) == "t"; }

 private:
  struct Clear {
    void operator()(pg_result* result) const noexcept;
  };
  std::unique_ptr<pg_result, Clear> result_;
};

// libpq's messages run over several lines.
std::string first_line(const char* message);

}  // namespace trailspan::postgres
